/* SPDX-License-Identifier: GPL-2.0 */
/* Work whose counts are known, and perf's own count of it. Shared with the workloads. */
#ifndef SELFTESTS_WORK_H
#define SELFTESTS_WORK_H

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "must.h"

#define PAGE 4096L

static inline void *map_fd(int fd, long len, int prot, int flags, long offset)
{
	void *addr = mmap(NULL, len, prot, flags, fd, offset);

	MUST(addr != MAP_FAILED);
	return addr;
}

static inline void *map_anonymous(long len, int prot)
{
	return map_fd(-1, len, prot, MAP_PRIVATE | MAP_ANONYMOUS, 0);
}

/* Memory that takes one fault a page. */
static inline char *fresh_pages(long pages)
{
	char *memory = map_anonymous(pages * PAGE, PROT_READ | PROT_WRITE);

	/* This fails only where there are no huge pages to avoid. */
	madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
	return memory;
}

static inline void touch(char *memory, long pages)
{
	for (long i = 0; i < pages; i++)
		__atomic_store_n(&memory[i * PAGE], 1, __ATOMIC_RELAXED);
}

static inline void touch_pages(long pages)
{
	char *memory = fresh_pages(pages);

	touch(memory, pages);
	TRY(munmap(memory, pages * PAGE));
}

static inline void loop(long turns)
{
	while (turns--)
		asm volatile("");
}

static inline void spin_for(int64_t cpu_time)
{
	int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + cpu_time;

	/* Reading a clock is very slow under emulation, so do it rarely. */
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		loop(100000);
}

static inline void spin_forever(void)
{
	for (;;)
		;
}

static inline void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	TRY(sched_setaffinity(0, sizeof(set), &set));
}

static inline void set_name(const char *name)
{
	TRY(prctl(PR_SET_NAME, name));
}

static inline void write_text(int dir, const char *path, const char *text)
{
	int fd = TRY(openat(dir, path, O_WRONLY));

	TRY(write(fd, text, strlen(text)));
	close(fd);
}

static inline int perf_open(struct perf_event_attr attr, pid_t tid, int cpu, int group, int flags)
{
	attr.size = sizeof(attr);
	return syscall(SYS_perf_event_open, &attr, tid, cpu, group, flags | PERF_FLAG_FD_CLOEXEC);
}

static inline struct perf_event_attr software_event(int config)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE, .config = config };
}

static inline int task_counter(pid_t tid, int config)
{
	return TRY(perf_open(software_event(config), tid, -1, -1, 0));
}

static inline int cpu_counter(int cpu, int config)
{
	return TRY(perf_open(software_event(config), -1, cpu, -1, 0));
}

static inline int64_t counter_value(int fd)
{
	int64_t value;

	MUST(read(fd, &value, sizeof(value)) == sizeof(value));
	return value;
}

#endif
