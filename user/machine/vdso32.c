// SPDX-License-Identifier: GPL-2.0
/*
 * A 32-bit program may be gone before its vDSO could be read. But an x86-64
 * kernel with CONFIG_CHECKPOINT_RESTORE gives that vDSO to any process that has
 * unmapped its own, so a child makes the exchange.
 */
#include "machine/vdso32.h"

#ifdef __x86_64__
#include <asm/prctl.h>
#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child may be recorded too. At this address its vDSO is not taken for a 64-bit one. */
#define LOW_ADDRESS 0x10000000UL

/* Our first mapping whose name has @prefix. It avoids GLib, whose locks a fork may leave held. */
static char *find_mapping(const char *prefix, size_t *size)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	void *start = NULL, *end = NULL;
	char line[128], name[16];
	bool found = false;

	if (!maps)
		return NULL;
	while (!found && fgets(line, sizeof(line), maps))
		found = sscanf(line, "%p-%p %*s %*s %*s %*s %15s", &start, &end, name) == 3 &&
			!strncmp(name, prefix, strlen(prefix));
	fclose(maps);
	*size = (char *)end - (char *)start;
	return found ? start : NULL;
}

static int unmap_all(const char *prefix)
{
	size_t size;
	char *start;

	while ((start = find_mapping(prefix, &size)))
		if (munmap(start, size))
			return -1;
	return 0;
}

static void exchange_and_read(struct identity *identity)
{
	const void *bytes;
	size_t size;
	ssize_t len;
	char *image;

	/* x32 programs have a third vDSO, and a record does not tell them from i386 ones. */
	if (syscall(__X32_SYSCALL_BIT | SYS_getpid) > 0)
		return;
	if (unmap_all("[vdso]") || unmap_all("[vvar") ||
	    syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, LOW_ADDRESS) < 0)
		return;

	/* libelf wants an image that it may write to. */
	image = find_mapping("[vdso]", &size);
	if (!image || mprotect(image, size, PROT_READ | PROT_WRITE))
		return;
	elf_version(EV_CURRENT);
	len = dwelf_elf_gnu_build_id(elf_memory(image, size), &bytes);
	if (len > 0)
		identity__set_build_id(identity, bytes, len);
}

const struct identity *vdso32__identity(void)
{
	static struct identity identity = { .status = FILE_NOT_READ };
	static bool tried;
	struct identity *shared;
	pid_t child;

	if (tried)
		return &identity;
	tried = true;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (shared == MAP_FAILED)
		return &identity;
	child = fork();
	if (!child) {
		exchange_and_read(shared);
		_exit(0);
	}
	if (child > 0 && waitpid(child, NULL, 0) > 0 && shared->build_id.len)
		identity = *shared;
	munmap(shared, sizeof(*shared));
	return &identity;
}
#else
const struct identity *vdso32__identity(void)
{
	static const struct identity identity = { .status = FILE_NOT_READ };

	return &identity;
}
#endif
