// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a copy of one of its own functions for some CPU time: pl-jit MODE MILLISECONDS [COUNT]
 *
 *   map       in anonymous memory; at exit it writes a perf map, with COUNT more lines
 *   memfd     the same in a sparse memfd of 1 TiB, as .NET does
 *   dump      in anonymous memory, as two functions in turn, which a jitdump names
 *   moved     in place of the original, as loaders for huge pages do
 *   altered   the same, but with one byte of the page changed
 *   mappings  as "map", after making COUNT executable mappings
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE		4096
#define CODE		(PROT_READ | PROT_EXEC)
#define OWN_PAGE	__attribute__((noinline, used, aligned(PAGE), section("copied")))

typedef void (*spin_fn)(void);

OWN_PAGE static void spin(void)
{
	for (int i = 0; i < 100000; i++)
		__asm__ volatile("");
}

OWN_PAGE static void next_page(void)
{
}

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void run(spin_fn volatile code, long ms)
{
	uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		code();
}

static void *map(int prot, int flags, int fd)
{
	void *page = mmap(NULL, PAGE, prot, flags, fd, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	return page;
}

static void *anonymous_copy(int altered)
{
	char *page = memcpy(map(PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1), spin, PAGE);

	page[PAGE - 1] ^= altered;
	mprotect(page, PAGE, CODE);
	return page;
}

static void *memfd_copy(void)
{
	int fd = memfd_create("doublemapper", 0);

	if (ftruncate(fd, 1L << 40) || write(fd, spin, PAGE) != PAGE)
		err(1, "memfd");
	return map(CODE, MAP_SHARED, fd);
}

static void write_map(void *code, long more)
{
	char path[32];
	FILE *file;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	file = fopen(path, "w");
	if (!file)
		err(1, "%s", path);
	for (long i = 0; i < more; i++)
		fprintf(file, "%" PRIx64 " 10 unused_%ld\n", (uint64_t)(uint32_t)(i * 2654435761U) << 4, i);
	fprintf(file, "%" PRIxPTR " %x generated\n", (uintptr_t)code, PAGE);
	fclose(file);
}

static void run_with_dump(void *code, long ms)
{
	struct {
		uint32_t magic, version, size, machine, padding, pid;
		uint64_t time, flags;
	} header = { .magic = 0x4a695444, .version = 1, .size = sizeof(header) };
	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t vma, addr, code_size, index;
		char name[8];
	} load = { .size = sizeof(load), .addr = (uintptr_t)code, .code_size = PAGE };
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	fd = open(path, O_CREAT | O_RDWR, 0600);
	map(CODE, MAP_PRIVATE, fd);
	if (unlink(path) || write(fd, &header, sizeof(header)) < 0)
		err(1, "%s", path);
	for (int i = 0; i < 2; i++) {
		load.time = now(CLOCK_MONOTONIC);
		strcpy(load.name, i ? "second" : "first");
		if (write(fd, &load, sizeof(load)) < 0)
			err(1, "%s", path);
		run(code, ms / 2);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[1] : "";
	long ms = argc > 2 ? atol(argv[2]) : 0, count = argc > 3 ? atol(argv[3]) : 0;
	void *code;

	if (!strcmp(mode, "mappings")) {
		/* Neighbours differ, so that the kernel does not merge them. */
		for (; count; count--)
			map(count % 2 ? CODE : CODE | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
		mode = "map";
	}
	code = strcmp(mode, "memfd") ? anonymous_copy(!strcmp(mode, "altered")) : memfd_copy();

	if (!strcmp(mode, "map") || !strcmp(mode, "memfd")) {
		run(code, ms);
		write_map(code, count);
	} else if (!strcmp(mode, "dump")) {
		run_with_dump(code, ms);
	} else if (!strcmp(mode, "moved") || !strcmp(mode, "altered")) {
		run(mremap(code, PAGE, PAGE, MREMAP_FIXED | MREMAP_MAYMOVE, spin), ms);
	} else {
		errx(2, "usage: pl-jit MODE MILLISECONDS [COUNT]");
	}
	return 0;
}
