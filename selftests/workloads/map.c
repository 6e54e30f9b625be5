// SPDX-License-Identifier: GPL-2.0
/*
 * pl-map [HOW] PATH...: maps each file, without touching the mapping, and prints
 * the address at which it became executable. HOW holds until the next one:
 *
 *   --code      mmap() it executable (the default)
 *   --data      mmap() it for reading only
 *   --mprotect  mmap() it for reading, then make that executable
 *   --mremap    mmap() it executable, then move it
 *   --grow      mmap() one page executable, then make it two where it is
 *   --dlopen    load and unload it, and print the address of its main()
 *   --memfd     map a copy in a memfd named as the file is
 *   --unlink    remove the file, then map it
 */
#include <dlfcn.h>
#include <sys/sendfile.h>

#include "lib/work.h"

static void *map_code(int fd)
{
	return map_fd(fd, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, 0);
}

static void *make_executable(void *addr)
{
	TRY(mprotect(addr, PAGE, PROT_READ | PROT_EXEC));
	return addr;
}

static void *move(void *addr)
{
	void *target = map_anonymous(PAGE, PROT_NONE);

	MUST(mremap(addr, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
	return target;
}

static void *grow(int fd)
{
	char *addr = map_anonymous(2 * PAGE, PROT_NONE);

	MUST(mmap(addr, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0) == addr);
	TRY(munmap(addr + PAGE, PAGE));
	MUST(mremap(addr, PAGE, 2 * PAGE, 0) == addr);
	return addr;
}

static void *load_and_unload(const char *path)
{
	void *library = dlopen(path, RTLD_NOW), *addr;

	MUST_BE(library, "%s", dlerror());
	addr = dlsym(library, "main");
	MUST(!dlclose(library));
	return addr;
}

static int copy_to_memfd(int fd, const char *path)
{
	int copy = TRY(memfd_create(basename(path), 0));

	while (TRY(sendfile(copy, fd, NULL, 1 << 20)))
		;
	return copy;
}

static void *map(const char *how, const char *path, int fd)
{
	if (!strcmp(how, "--data"))
		return map_fd(fd, PAGE, PROT_READ, MAP_PRIVATE, 0);
	if (!strcmp(how, "--mprotect"))
		return make_executable(map("--data", path, fd));
	if (!strcmp(how, "--mremap"))
		return move(map_code(fd));
	if (!strcmp(how, "--grow"))
		return grow(fd);
	if (!strcmp(how, "--dlopen"))
		return load_and_unload(path);
	if (!strcmp(how, "--memfd"))
		return map_code(copy_to_memfd(fd, path));
	if (!strcmp(how, "--unlink"))
		TRY(unlink(path));
	else
		MUST(!strcmp(how, "--code"));
	return map_code(fd);
}

int main(int argc, char **argv)
{
	const char *how = "--code";

	while (*++argv) {
		int fd;

		if (!strncmp(*argv, "--", 2)) {
			how = *argv;
			continue;
		}
		fd = TRY(open(*argv, O_RDONLY));
		printf("%lu\n", (unsigned long)map(how, *argv, fd));
		close(fd);
	}
	return 0;
}
