// SPDX-License-Identifier: GPL-2.0
/* MMAP records of new mappings. */
#include <limits.h>
#include <pthread.h>
#include <sys/sysmacros.h>

#include "lib/elf_image.h"
#include "lib/harness.h"
#include "lib/mapping.h"

FIXTURE(mmap) {
	struct session *session;
	int fd;
};

FIXTURE_SETUP(mmap)
{
	enter_scratch_dir();
	self->fd = elf_image__save(ELF(.id = "abcd", .id_len = 4), "file");
	self->session = session__new(OPTIONS(.flags = EXEC_MAPS));
}

FIXTURE_TEARDOWN(mmap)
{
}

static struct record *record_at(struct session *session, void *addr)
{
	return ONLY(session__read(session), MMAP, .pid = getpid(), .addr = (long)addr);
}

TEST_F(mmap, of_a_file)
{
	struct stat status = stat_of("file");
	int64_t before = now();
	void *addr = map_fd(self->fd, 3 * PAGE, PROT_RX, MAP_PRIVATE, 5 * PAGE);
	int64_t after = now();
	struct record *map = record_at(self->session, addr);

	EXPECT_WITHIN(before, after, map->time);
	EXPECT_EQ(gettid(), map->tid);
	EXPECT_EQ(inode_of(CGROUP_ROOT), map->cgroup);
	EXPECT_EQ(3 * PAGE, map->len);
	EXPECT_EQ(5 * PAGE, map->offset);
	EXPECT_EQ(PROT_RX, map->prot);
	EXPECT_EQ(0, map->map_flags);
	EXPECT_STREQ("/tmp/file", map->path);
	EXPECT_EQ(major(status.st_dev), map->dev_major);
	EXPECT_EQ(minor(status.st_dev), map->dev_minor);
	EXPECT_EQ(inode_of("file"), map->inode);
	ASSERT_EQ(4, map->build_id_len);
	EXPECT_EQ(0, memcmp("abcd", map->build_id, 4));
	EXPECT_FALSE(HAS(map, FILE));
}

TEST_F(mmap, shared_whether_or_not_it_can_be_written)
{
	int writable = TRY(open("file", O_RDWR));
	struct record *map;

	map = record_at(self->session, map_fd(writable, PAGE, PROT_RX | PROT_WRITE, MAP_SHARED, 0));
	EXPECT_EQ(PERFLEDGER_MAP_SHARED, map->map_flags);
	EXPECT_EQ(PROT_RX | PROT_WRITE, map->prot);
	map = record_at(self->session, map_fd(self->fd, PAGE, PROT_RX, MAP_SHARED, 0));
	EXPECT_EQ(PERFLEDGER_MAP_SHARED, map->map_flags);
}

TEST_F(mmap, anonymous)
{
	struct record *map = record_at(self->session, map_anonymous(2 * PAGE, PROT_RX));

	EXPECT_EQ(2 * PAGE, map->len);
	EXPECT_EQ(PERFLEDGER_BUILD_ID_NO_FILE, map->build_id_status);
	EXPECT_FALSE(HAS(map, PATH));
	EXPECT_FALSE(HAS(map, INODE));
	EXPECT_FALSE(HAS(map, FILE));
}

static void *map_huge_code(void)
{
	return map_fd(-1, 2 << 20, PROT_RX, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_NORESERVE, 0);
}

TEST_F(mmap, of_huge_pages_has_no_earlier_mappings_build_id)
{
	struct record *map;

	/* Each CPU builds its records in a buffer of its own. */
	pin_to(0);
	map_code(self->fd);
	map = record_at(self->session, map_huge_code());
	EXPECT_FALSE(HAS(map, BUILD_ID));
	EXPECT_EQ(PERFLEDGER_BUILD_ID_NOT_CACHED, map->build_id_status);
}

/* As the lowest mapping it is the first to use the dump's buffer, which the debug kernel poisons. */
TEST_F(mmap, of_huge_pages_has_no_build_id_in_a_dump)
{
	void *low = (void *)(2L << 20);

	ASSERT_EQ(low, mmap(low, 2 << 20, PROT_RX, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB |
			    MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0));
	map_huge_code();
	ASSERT_EQ(0, session__get_maps(self->session, getpid()));
	EXPECT_EQ((long)low, self->session->records->at[0]->addr);
	EXPECT_EQ(2, COUNT(self->session->records, MMAP, .path = "/anon_hugepage (deleted)"));
	for_each_record(map, SELECT(self->session->records, MMAP, .path = "/anon_hugepage (deleted)"))
		EXPECT_FALSE(HAS(map, BUILD_ID));
}

TEST_F(mmap, every_hook_is_there)
{
	EXPECT_EQ(-1, self->session->reply[PERFLEDGER_A_MISSING_HOOKS]);
}

static void *map_in_thread(void *tid)
{
	*(pid_t *)tid = gettid();
	return map_anonymous(PAGE, PROT_RX);
}

TEST_F(mmap, names_the_thread_that_made_it)
{
	pthread_t thread;
	void *addr;
	pid_t tid;

	ASSERT_EQ(0, pthread_create(&thread, NULL, map_in_thread, &tid));
	ASSERT_EQ(0, pthread_join(thread, &addr));
	EXPECT_EQ(tid, record_at(self->session, addr)->tid);
}

TEST_F(mmap, flags_select_code_or_data)
{
	struct session *data = session__new(OPTIONS(.flags = DATA_MAPS));
	struct session *both = session__new(OPTIONS(.flags = EXEC_MAPS | DATA_MAPS));
	struct session *neither = session__new(OPTIONS(.flags = THREADS));
	int64_t inode = inode_of("file");

	map_code(self->fd);
	map_fd(self->fd, PAGE, PROT_READ, MAP_PRIVATE, 0);
	EXPECT_EQ(PROT_RX, ONLY(session__read(self->session), MMAP, .inode = inode)->prot);
	EXPECT_EQ(PROT_READ, ONLY(session__read(data), MMAP, .inode = inode)->prot);
	EXPECT_EQ(2, COUNT(session__read(both), MMAP, .inode = inode));
	EXPECT_EQ(0, COUNT(session__read(neither), MMAP));
}

TEST_F(mmap, made_executable_by_mprotect)
{
	char *addr = map_fd(self->fd, 4 * PAGE, PROT_READ, MAP_PRIVATE, 0);
	struct record *map;

	TRY(mprotect(addr + PAGE, 2 * PAGE, PROT_RX));
	map = record_at(self->session, addr + PAGE);
	EXPECT_EQ(2 * PAGE, map->len);
	EXPECT_EQ(PAGE, map->offset);
	EXPECT_EQ(4, map->build_id_len);
}

TEST_F(mmap, moved_by_mremap)
{
	void *old = map_fd(self->fd, PAGE, PROT_RX, MAP_PRIVATE, PAGE);
	void *new = map_anonymous(2 * PAGE, PROT_NONE);
	struct record *map;

	ASSERT_EQ(new, mremap(old, PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, new));
	map = record_at(self->session, new);
	EXPECT_EQ(2 * PAGE, map->len);
	EXPECT_EQ(PAGE, map->offset);
	EXPECT_EQ(4, map->build_id_len);
}

TEST_F(mmap, grown_in_place_by_mremap)
{
	char *addr = map_fd(self->fd, 3 * PAGE, PROT_RX, MAP_PRIVATE, 0);

	TRY(munmap(addr + PAGE, 2 * PAGE));
	session__read(self->session);
	ASSERT_EQ(addr, mremap(addr, PAGE, 2 * PAGE, 0));
	EXPECT_EQ(2 * PAGE, record_at(self->session, addr)->len);
}

TEST_F(mmap, not_grown_by_mremap_without_room)
{
	char *addr = map_fd(self->fd, 2 * PAGE, PROT_RX, MAP_PRIVATE, 0);

	TRY(mprotect(addr + PAGE, PAGE, PROT_NONE));
	session__read(self->session);
	ASSERT_EQ(MAP_FAILED, mremap(addr, PAGE, 2 * PAGE, 0));
	EXPECT_EQ(0, COUNT(session__read(self->session), MMAP, .pid = getpid()));
}

TEST_F(mmap, not_repeated_by_fork)
{
	pid_t child = CHILD();

	child__reap(child);
	EXPECT_EQ(0, COUNT(session__read(self->session), MMAP, .pid = child));
}

TEST_F(mmap, path_is_any_bytes)
{
	TRY(rename("file", "\xff\n\\ \"x"));
	EXPECT_STREQ("/tmp/\xff\n\\ \"x", record_of_mapping(self->session, self->fd)->path);
}

TEST_F(mmap, path_is_whole_up_to_path_max)
{
	char *dir = text("%0250d", 0), *path = "/tmp";
	struct record *map;

	for (int depth = 1; depth <= 17; depth++) {
		TRY(mkdir(dir, 0755));
		TRY(rename("file", text("%s/file", dir)));
		TRY(chdir(dir));
		path = text("%s/%s", path, dir);
		map = record_of_mapping(self->session, self->fd);
		if (depth <= 16)
			ASSERT_STREQ(text("%s/file", path), map->path);
	}
	ASSERT_LT(PATH_MAX, (int)strlen(path));
	EXPECT_EQ(PERFLEDGER_MAP_LONG_PATH, map->map_flags);
	EXPECT_EQ(4, map->build_id_len);
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
