// SPDX-License-Identifier: GPL-2.0
/* Held files and TAKE_FILE. */
#include <sys/file.h>
#include <sys/mount.h>

#include "lib/elf_image.h"
#include "lib/harness.h"
#include "lib/mapping.h"

FIXTURE(files) {
	struct session *session;
	int fd;
};

FIXTURE_SETUP(files)
{
	enter_scratch_dir();
	self->fd = create_file("plain", "contents", 8);
	self->session = session__new(OPTIONS(.flags = EXEC_MAPS));
}

FIXTURE_TEARDOWN(files)
{
}

static int take(struct session *session, const struct record *map)
{
	MUST(!session__take_file(session, map->file));
	return session->reply[PERFLEDGER_A_FD];
}

static char *contents_of(int handle)
{
	return read_text(text("/proc/self/fd/%d", handle));
}

/* Leaves the session as the only user of the mount "busy". */
static struct record *hold_a_mount(struct session *session)
{
	struct record *map;
	int fd;

	TRY(mkdir("busy", 0755));
	TRY(mount("busy", "busy", "tmpfs", 0, NULL));
	fd = create_file("busy/file", "x", 1);
	map = record_of_mapping(session, fd);
	close(fd);
	return map;
}

TEST_F(files, without_an_id_are_held)
{
	struct record *map = record_of_mapping(self->session, self->fd);
	struct timespec mtime = stat_of("plain").st_mtim;

	EXPECT_EQ(PERFLEDGER_MAP_HELD, map->map_flags);
	EXPECT_EQ(8, map->size);
	EXPECT_EQ(mtime.tv_sec * SEC + mtime.tv_nsec, map->mtime);
}

TEST_F(files, without_an_id_have_a_digest)
{
	struct record *map = record_of_mapping(self->session, create_file("known", "foobar", 6));

	/* One of FNV's published test vectors. */
	EXPECT_EQ((int64_t)0x85944171f73967e8, map->digest);
}

TEST_F(files, with_an_id_are_held_only_on_request)
{
	struct session *all = session__new(OPTIONS(.flags = EXEC_MAPS | ALL_FILES));
	int fd = elf_image__save(ELF(.id = "abcd", .id_len = 4), "elf");
	struct record *map;

	EXPECT_FALSE(HAS(record_of_mapping(self->session, fd), FILE));
	map = ONLY(session__read(all), MMAP, .path = "/tmp/elf");
	EXPECT_EQ(4, map->build_id_len);
	EXPECT_EQ(inode_of("elf"), inode_of(text("/proc/self/fd/%d", take(all, map))));
}

TEST_F(files, mapped_as_data_are_not_held)
{
	struct session *data = session__new(OPTIONS(.flags = DATA_MAPS | ALL_FILES));

	map_fd(self->fd, PAGE, PROT_READ, MAP_PRIVATE, 0);
	EXPECT_FALSE(HAS(ONLY(session__read(data), MMAP, .path = "/tmp/plain"), FILE));
}

TEST_F(files, can_be_taken_once_after_their_name_is_gone)
{
	struct record *map = record_of_mapping(self->session, self->fd);

	close(self->fd);
	TRY(unlink("plain"));
	EXPECT_STREQ("contents", contents_of(take(self->session, map)));
	EXPECT_REFUSED(ESTALE, self->session, session__take_file(self->session, map->file));
}

TEST_F(files, of_a_dump_can_be_taken)
{
	int64_t addr = (long)map_fd(self->fd, PAGE, PROT_RX, MAP_PRIVATE, 0);
	struct session *late = session__new(OPTIONS(.flags = EXEC_MAPS));

	ASSERT_EQ(0, session__get_maps(late, getpid()));
	EXPECT_STREQ("contents", contents_of(take(late, ONLY(late->records, MMAP, .addr = addr))));
}

TEST_F(files, come_as_handles_that_neither_read_nor_write)
{
	int writable = TRY(open("plain", O_RDWR));
	int handle = take(self->session, record_of_mapping(self->session, writable));
	char byte = 0;

	EXPECT_EQ(O_PATH, fcntl(handle, F_GETFL) & (O_PATH | O_ACCMODE));
	EXPECT_EQ(FD_CLOEXEC, fcntl(handle, F_GETFD));
	EXPECT_TRUE(read(handle, &byte, 1) < 0 && errno == EBADF);
	EXPECT_TRUE(write(handle, &byte, 1) < 0 && errno == EBADF);
	EXPECT_TRUE(ftruncate(handle, 0) < 0 && errno == EBADF);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, handle, 0));
	EXPECT_STREQ("contents", read_text("plain"));
}

TEST_F(files, keep_their_read_only_mount)
{
	int handle;

	TRY(mkdir("view", 0755));
	TRY(mount("/tmp", "view", NULL, MS_BIND, NULL));
	TRY(mount(NULL, "view", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL));
	handle = take(self->session,
		      record_of_mapping(self->session, TRY(open("view/plain", O_RDONLY))));
	EXPECT_TRUE(open(text("/proc/self/fd/%d", handle), O_WRONLY) < 0 && errno == EROFS);
}

TEST_F(files, being_held_keeps_no_lock_or_write_access)
{
	int fd = TRY(open("plain", O_RDWR));

	TRY(flock(fd, LOCK_EX));
	record_of_mapping(self->session, fd);
	close(fd);
	EXPECT_EQ(0, flock(self->fd, LOCK_EX | LOCK_NB));
	EXPECT_TRUE(execl("plain", "plain", NULL) < 0 && errno == ENOEXEC);
}

TEST_F(files, with_other_contents_have_another_value)
{
	struct records *maps;

	map_code(self->fd);
	map_code(create_file("plain", "CONTENTS", 8));
	map_code(create_file("other", "contents", 8));
	maps = SELECT(session__read(self->session), MMAP, .pid = getpid());
	ASSERT_EQ(3, maps->nr);
	for (int i = 0; i < 3; i++)
		EXPECT_NE(maps->at[i]->file, maps->at[(i + 1) % 3]->file);
}

TEST_F(files, belong_to_their_session)
{
	struct record *map = record_of_mapping(self->session, self->fd);
	struct session *other = session__new(OPTIONS(.flags = EXEC_MAPS));

	EXPECT_REFUSED(ESTALE, other, session__take_file(other, map->file));
	EXPECT_EQ(0, session__take_file(self->session, map->file));
}

TEST_F(files, are_let_go_at_the_next_read)
{
	struct record *map = hold_a_mount(self->session);

	EXPECT_TRUE(umount("busy") && errno == EBUSY);
	session__read(self->session);
	EXPECT_EQ(ESTALE, session__take_file(self->session, map->file));
	WAIT_UNTIL(!umount("busy"));
}

TEST_F(files, are_let_go_with_the_session)
{
	hold_a_mount(self->session);
	close(self->session->fd);
	WAIT_UNTIL(!umount("busy"));
}

TEST_F(files, are_let_go_when_nobody_reads)
{
	struct record *map = hold_a_mount(self->session);

	while (umount("busy") && now() < map->time + PATIENCE)
		usleep(100000);
	TH_LOG("held for %.1f s", (double)(now() - map->time) / SEC);
	EXPECT_NE(0, access("busy/file", F_OK));
	EXPECT_EQ(ESTALE, session__take_file(self->session, map->file));
}

TEST_F(files, are_held_up_to_the_limit)
{
	struct records *maps;
	int held = 0;

	for (int i = 0; i < PERFLEDGER_MAX_HELD_FILES + 10; i++) {
		int fd = TRY(memfd_create("many", 0));

		map_code(fd);
		close(fd);
	}
	maps = SELECT(session__read(self->session), MMAP, .pid = getpid());
	EXPECT_EQ(PERFLEDGER_MAX_HELD_FILES + 10, maps->nr);
	for_each_record(map, maps)
		held += HAS(map, FILE);
	EXPECT_EQ(PERFLEDGER_MAX_HELD_FILES, held);

	session__read(self->session);
	EXPECT_TRUE(HAS(record_of_mapping(self->session, self->fd), FILE));
}

/* A file that was taken is found without the lock, which must still count as a use of it. */
TEST_F(files, keep_their_token_while_in_use)
{
	struct session *session = session__new(OPTIONS(.flags = EXEC_MAPS | ALL_FILES));
	int own = TRY(open("/proc/self/exe", O_RDONLY));
	int64_t token = record_of_mapping(session, own)->file;

	ASSERT_EQ(0, session__take_file(session, token));
	for (int i = 0; i < PERFLEDGER_MAX_HELD_FILES + 100; i++) {
		int fd = TRY(memfd_create("many", 0));

		ASSERT_EQ(0, session__take_file(session, record_of_mapping(session, fd)->file));
		close(session->reply[PERFLEDGER_A_FD]);
		close(fd);
		if (i % 100 == 0) {
			struct record *map = record_of_mapping(session, own);

			ASSERT_EQ(token, map->file);
			ASSERT_EQ(0, map->map_flags & PERFLEDGER_MAP_HELD);
		}
	}
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
