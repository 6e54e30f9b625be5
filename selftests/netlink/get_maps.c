// SPDX-License-Identifier: GPL-2.0
/* GET_MAPS, against /proc/PID/maps. */
#include <pthread.h>

#include "lib/elf_image.h"
#include "lib/harness.h"
#include "lib/mapping.h"

/* Enough mappings for many datagrams; neighbours differ, so none merge. */
static void map_in_all_ways(void)
{
	int fd = elf_image__save(ELF(.id = "abcd", .id_len = 4), "file");

	for (int i = 0; i < 600; i++)
		map_fd(fd, PAGE, i % 2 ? PROT_RX : PROT_READ, i % 3 ? MAP_PRIVATE : MAP_SHARED,
		       i * PAGE);
}

/* The line that /proc would have for it, with one space before the path. */
static char *describe(const struct record *map)
{
	return text("%08lx-%08lx %c%c%c%c %08lx %02lx:%02lx %ld %s", map->addr, map->addr + map->len,
		    map->prot & PROT_READ ? 'r' : '-', map->prot & PROT_WRITE ? 'w' : '-',
		    map->prot & PROT_EXEC ? 'x' : '-',
		    map->map_flags & PERFLEDGER_MAP_SHARED ? 's' : 'p', map->offset, map->dev_major,
		    map->dev_minor, map->inode, map->path ?: "");
}

static void squeeze_spaces(char *line)
{
	char *to = line;

	for (; *line; line++)
		if (line[0] != ' ' || line[1] != ' ')
			*to++ = *line;
	*to = '\0';
}

FIXTURE(dump) {};

FIXTURE_VARIANT(dump) {
	int flags;
};

FIXTURE_VARIANT_ADD(dump, only_code) { EXEC_MAPS };
FIXTURE_VARIANT_ADD(dump, only_data) { DATA_MAPS };
FIXTURE_VARIANT_ADD(dump, both) { EXEC_MAPS | DATA_MAPS };

FIXTURE_SETUP(dump)
{
	enter_scratch_dir();
}

FIXTURE_TEARDOWN(dump)
{
}

TEST_F(dump, equals_proc)
{
	pid_t child = CHILD(map_in_all_ways(); raise(SIGSTOP));
	struct session *session = session__new(OPTIONS(.flags = variant->flags));
	int next = 0;
	char *lines;

	child__wait_stopped(child);
	lines = read_text(text("/proc/%d/maps", child));
	ASSERT_EQ(0, session__get_maps(session, child));
	for (char *line = strtok(lines, "\n"); line; line = strtok(NULL, "\n")) {
		int kind = strchr(line, ' ')[3] == 'x' ? EXEC_MAPS : DATA_MAPS;
		struct record *map;

		/* The vsyscall page is listed, but is no mapping of the process. */
		if (!(variant->flags & kind) || strstr(line, "[vsyscall]"))
			continue;
		ASSERT_LT(next, session->records->nr);
		map = session->records->at[next++];
		squeeze_spaces(line);
		EXPECT_STREQ(line, describe(map));
		EXPECT_EQ(child, map->pid);
		if (strstr(line, "/tmp/file"))
			EXPECT_EQ(4, map->build_id_len);
	}
	EXPECT_EQ(next, session->records->nr);
	EXPECT_LE(300, next);
}

TEST(process_that_is_gone)
{
	struct session *session = session__new(OPTIONS(.flags = EXEC_MAPS));
	pid_t child = CHILD();

	child__reap(child);
	EXPECT_REFUSED(ESRCH, session, session__get_maps(session, child));
}

static void *stop_after_leader(void *leader)
{
	MUST(!pthread_join(*(pthread_t *)leader, NULL));
	WAIT_UNTIL(strstr(read_text(text("/proc/%d/status", getpid())), "zombie"));
	raise(SIGSTOP);
	return NULL;
}

TEST(process_whose_leader_has_exited)
{
	struct session *session = session__new(OPTIONS(.flags = EXEC_MAPS));
	pthread_t leader = pthread_self(), thread;
	pid_t child = CHILD(MUST(!pthread_create(&thread, NULL, stop_after_leader, &leader));
			    syscall(SYS_exit, 0));

	child__wait_stopped(child);
	EXPECT_EQ(0, session__get_maps(session, child));
	EXPECT_EQ(1, COUNT(session->records, MMAP, .pid = child, .path = "[vdso]"));
	child__kill(child);
}

static void expect_line(FILE *stream, const char *expected)
{
	char line[32];

	MUST(fgets(line, sizeof(line), stream) && !strcmp(line, expected));
}

static bool is_blocked(pid_t pid)
{
	return strstr(read_text(text("/proc/%d/status", pid)), "disk sleep");
}

/*
 * A read of /proc/PID/mem keeps the address space locked while it waits for a
 * page, and a writer that queues behind it shuts later readers out.
 */
TEST(process_whose_address_space_stays_locked)
{
	struct session *session = session__new(OPTIONS(.flags = EXEC_MAPS));
	pid_t server, victim, reader;
	int output[2];
	FILE *stream;
	int64_t addr;
	char byte;

	enter_scratch_dir();
	TRY(mkdir("hung", 0755));
	TRY(pipe(output));
	stream = fdopen(output[0], "r");
	server = CHILD(dup2(output[1], STDOUT_FILENO); TRY(execlp("pl-hungfs", "x", "hung", NULL)));
	expect_line(stream, "mounted\n");
	addr = map_code(TRY(open("hung/file", O_RDONLY)));

	victim = CHILD(raise(SIGSTOP); map_anonymous(PAGE, PROT_NONE); pause());
	child__wait_stopped(victim);
	reader = CHILD(_exit(pread(open(text("/proc/%d/mem", victim), O_RDONLY), &byte, 1, addr)));
	expect_line(stream, "read\n");
	TRY(kill(victim, SIGCONT));
	WAIT_UNTIL(is_blocked(victim));

	EXPECT_REFUSED(EBUSY, session, session__get_maps(session, victim));
	child__kill(server);
	child__kill(reader);
	WAIT_UNTIL(!session__get_maps(session, victim));
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
