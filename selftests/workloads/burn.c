// SPDX-License-Identifier: GPL-2.0
/*
 * Spends known amounts of CPU time, or of page faults, in known places. Its arguments are steps:
 *
 *   alpha MS, beta MS  in burn_alpha() or burn_beta(), called by via_alpha() or via_beta()
 *   vdso MS, kernel MS in clock_getres(), or reading /dev/zero
 *   faults N           N page faults in touch_pages(), called by via_faults()
 *   borrow FILE N      the same in the touch_pages() of a copy of this program, at one address
 *   jit NAME N         the same in generated code, which /tmp/perf-PID.map calls NAME
 *   fork               the child takes the remaining steps
 *   name COMM, cpu N, cgroup DIRECTORY
 *   wait               prints its pid, and waits for a line
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS		200000
#define CODE_SIZE	256
#define CODE_PROT	(PROT_READ | PROT_EXEC)

#define __distinct __attribute__((noipa))

/* Using its frame address forces a leaf function to have a frame, for the unwinder. */
#define KEEP_FRAME() asm volatile("" : : "r"(__builtin_frame_address(0)))

#define SPIN(step) do {							\
	KEEP_FRAME();							\
	for (volatile long i = 0; i < (step) * ROUNDS; i += (step))	\
		;							\
} while (0)

static __distinct void burn_alpha(void)
{
	SPIN(1L);
}

static __distinct void burn_beta(void)
{
	SPIN(2L);
}

static long cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

#define for_ms(ms) for (long end = cpu_us() + atol(ms) * 1000; cpu_us() < end;)

static __distinct void via_alpha(const char *ms)
{
	for_ms(ms)
		burn_alpha();
}

static __distinct void via_beta(const char *ms)
{
	for_ms(ms)
		burn_beta();
}

static char *must_map(void *addr, size_t size, int prot, int flags, int fd)
{
	char *map = mmap(addr, size, prot, MAP_PRIVATE | flags, fd, 0);

	if (map == MAP_FAILED)
		err(1, "mmap");
	return map;
}

/* It refers to nothing outside itself, so it runs at any address. */
static __distinct void touch_pages(volatile char *pages, size_t size, size_t step)
{
	KEEP_FRAME();
	for (size_t at = 0; at < size; at += step)
		pages[at] = 1;
}

static __distinct void via_faults(typeof(touch_pages) touch, const char *nr)
{
	size_t size = atol(nr) * getpagesize();
	char *pages = must_map(NULL, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS, -1);

	/* Read the code first, so that running it causes no extra page fault. */
	for (int i = 0; i < CODE_SIZE; i++)
		(void)((volatile char *)touch)[i];
	madvise(pages, size, MADV_NOHUGEPAGE);
	touch(pages, size, getpagesize());
	munmap(pages, size);
}

static void borrow(const char *path, const char *nr)
{
	int fd = open(path, O_RDONLY);
	static char *base;
	struct stat st;
	Dl_info self;

	if (fd < 0 || fstat(fd, &st))
		err(1, "%s", path);
	base = must_map(base, st.st_size, CODE_PROT, base ? MAP_FIXED : 0, fd);
	close(fd);
	dladdr(touch_pages, &self);
	via_faults((void *)(base + ((char *)touch_pages - (char *)self.dli_fbase)), nr);
}

static void jit(const char *name, const char *nr)
{
	char *code = must_map(NULL, CODE_SIZE, CODE_PROT | PROT_WRITE, MAP_ANONYMOUS, -1);
	char path[64];
	FILE *map;

	memcpy(code, touch_pages, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "a");
	if (!map || fprintf(map, "%lx %x %s\n", (long)code, CODE_SIZE, name) < 0 || fclose(map))
		err(1, "%s", path);
	via_faults((void *)code, nr);
}

static void in_vdso(const char *ms)
{
	struct timespec resolution;

	for_ms(ms)
		for (int i = 0; i < ROUNDS / 10; i++)
			clock_getres(CLOCK_MONOTONIC, &resolution);
}

static __distinct void in_kernel(const char *ms)
{
	static char buffer[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	for_ms(ms)
		if (read(fd, buffer, sizeof(buffer)) < 0)
			err(1, "/dev/zero");
	close(fd);
}

static void hand_over(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		return;
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(1, "fork");
	exit(!!status);
}

static void move_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static void move_to_cgroup(const char *directory)
{
	int fd = openat(open(directory, O_PATH), "cgroup.procs", O_WRONLY);

	if (write(fd, "0", 1) < 0)
		err(1, "%s", directory);
}

static void await_line(void)
{
	printf("%d\n", getpid());
	fflush(stdout);
	getchar();
}

/* Takes the next words, if they are the step @name with its @nr arguments. */
static bool take(char ***words, const char *name, int nr)
{
	for (int i = 1; i <= nr; i++)
		if (!(*words)[i])
			return false;
	if (strcmp(**words, name) != 0)
		return false;
	*words += 1 + nr;
	return true;
}

int main(int argc, char **argv)
{
	for (char **words = argv + 1; *words;) {
		char **arg = words + 1;

		if (take(&words, "alpha", 1))
			via_alpha(arg[0]);
		else if (take(&words, "beta", 1))
			via_beta(arg[0]);
		else if (take(&words, "borrow", 2))
			borrow(arg[0], arg[1]);
		else if (take(&words, "jit", 2))
			jit(arg[0], arg[1]);
		else if (take(&words, "vdso", 1))
			in_vdso(arg[0]);
		else if (take(&words, "kernel", 1))
			in_kernel(arg[0]);
		else if (take(&words, "faults", 1))
			via_faults(touch_pages, arg[0]);
		else if (take(&words, "fork", 0))
			hand_over();
		else if (take(&words, "name", 1))
			prctl(PR_SET_NAME, arg[0]);
		else if (take(&words, "cpu", 1))
			move_to_cpu(atoi(arg[0]));
		else if (take(&words, "cgroup", 1))
			move_to_cgroup(arg[0]);
		else if (take(&words, "wait", 0))
			await_line();
		else
			errx(2, "bad step: %s", *words);
	}
	return 0;
}
