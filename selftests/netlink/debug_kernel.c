// SPDX-License-Identifier: GPL-2.0
/* The debug kernel's silence means something only if its checkers are on. */
/* Kernels: debug */
#include "lib/harness.h"

static bool file_has(const char *path, const char *wanted)
{
	long size = stat_of(path).st_size;
	int fd = TRY(open(path, O_RDONLY));

	return memmem(map_fd(fd, size, PROT_READ, MAP_PRIVATE, 0), size, wanted, strlen(wanted));
}

TEST(module_calls_the_checkers)
{
	const char *module = getenv("PERFLEDGER_KO");

	ASSERT_NE(NULL, module);
	EXPECT_TRUE(file_has(module, "__asan_report_load8"));
	EXPECT_TRUE(file_has(module, "__ubsan_handle_"));
	EXPECT_TRUE(file_has(module, "lockdep_rcu_suspicious"));
	EXPECT_TRUE(file_has(module, "lock_acquire"));
}

TEST(checkers_have_not_given_up)
{
	const char *locks = strstr(read_text("/proc/lockdep_stats"), "debug_locks:");

	ASSERT_NE(NULL, locks);
	EXPECT_EQ(1, atoi(strchr(locks, ':') + 1));
	/* A disabled kmemleak refuses this. */
	write_text(AT_FDCWD, "/sys/kernel/debug/kmemleak", "stack=on");
}

TEST(new_memory_is_poisoned)
{
	EXPECT_STREQ("1\n", read_text("/sys/kernel/slab/kmalloc-4k/poison"));
	EXPECT_NE(NULL, strstr(read_text("/proc/cmdline"), "page_poison=1"));
	EXPECT_TRUE(file_has("/.host/kernel/build/.config", "CONFIG_PAGE_POISONING=y"));
	EXPECT_TRUE(file_has("/.host/kernel/build/.config", "CONFIG_INIT_STACK_ALL_PATTERN=y"));
}

TEST(mmap_hook_is_a_kprobe)
{
	session__new(OPTIONS(.flags = EXEC_MAPS));
	EXPECT_NE(NULL, strstr(read_text("/sys/kernel/debug/kprobes/list"), "perf_event_mmap"));
}

/* The file has a heading, then the controllers by id. On Debian's kernels it is the ninth. */
TEST(perf_event_is_the_second_controller)
{
	char name[32];

	ASSERT_EQ(1, sscanf(read_text("/proc/cgroups"), "%*[^\n] %*[^\n] %31s", name));
	EXPECT_STREQ("perf_event", name);
}

TEST_HARNESS_MAIN
