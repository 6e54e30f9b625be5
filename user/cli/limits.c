// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/limits.h"

#define NO_MEMORY "perfledger: out of memory; raise 'ulimit -v' and 'ulimit -d', or free some\n"

static bool exits_without_memory;

void limits__exit_without_memory(void)
{
	exits_without_memory = true;
}

/*
 * When an allocation fails, GLib aborts and json-c drops values from the output. Wrapping glibc's
 * allocator handles every library in one place. The wrappers are weak because a static link brings
 * in glibc's own malloc() and realloc(), which then win. AddressSanitizer has its own allocator.
 */
#ifndef __SANITIZE_ADDRESS__
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nr, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static void *checked(void *memory, size_t size)
{
	if (G_UNLIKELY(!memory) && size && exits_without_memory) {
		fputs(NO_MEMORY, stderr);
		_exit(1);
	}
	return memory;
}

__attribute__((weak)) void *malloc(size_t size)
{
	return checked(__libc_malloc(size), size);
}

__attribute__((weak)) void *calloc(size_t nr, size_t size)
{
	return checked(__libc_calloc(nr, size), size);
}

__attribute__((weak)) void *realloc(void *old, size_t size)
{
	return checked(__libc_realloc(old, size), size);
}

__attribute__((weak)) int posix_memalign(void **memory, size_t alignment, size_t size)
{
	*memory = checked(__libc_memalign(alignment, size), size);
	return *memory ? 0 : ENOMEM;
}
#endif

/* GLib would raise SIGTRAP next. It gives up in this way when it cannot get a descriptor. */
static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message, void *arg)
{
	fprintf(stderr, "perfledger: %s\n", message);
	_exit(1);
}

static void on_file_too_large(int number)
{
}

/* A closed descriptor's number would go to the next file opened, and our messages with it. */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

void limits__init(void)
{
	fill_standard_descriptors();
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);

	/* A write past "ulimit -f" then fails with EFBIG. Unlike SIG_IGN, a handler ends at exec. */
	if (signal(SIGXFSZ, on_file_too_large) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}
