// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "output/progress.h"

#define WORTH_SHOWING	500000
#define DEFAULT_WIDTH	80
#define ECHO_WIDTH	2	/* of the ^C that may follow the line */

/* The width of the line on the screen. It is atomic, since any thread may print a notice. */
static int shown_width;

/* The foreground matters only on our controlling terminal. */
static bool can_draw(struct winsize *size)
{
	struct pollfd terminal = { .fd = STDERR_FILENO, .events = POLLOUT };
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return !ioctl(STDERR_FILENO, TIOCGWINSZ, size) && (foreground < 0 || foreground == getpgrp()) &&
	       poll(&terminal, 1, 0) == 1;
}

void status_line__show(const char *fmt, ...)
{
	g_autofree char *line = NULL;
	struct winsize size;
	va_list args;
	int width;

	if (!can_draw(&size))
		return;
	va_start(args, fmt);
	line = g_strdup_vprintf(fmt, args);
	va_end(args);

	/* The line overwrites the previous one. It must not wrap, or the next could not overwrite it. */
	width = MAX((int)strlen(line), g_atomic_int_get(&shown_width));
	width = MIN(width, MAX((size.ws_col ?: DEFAULT_WIDTH) - ECHO_WIDTH - 1, 0));
	fprintf(stderr, "\r%-*.*s", width, width, line);
	g_atomic_int_set(&shown_width, width);
}

void status_line__clear(void)
{
	int width = g_atomic_int_exchange(&shown_width, 0);

	if (width)
		fprintf(stderr, "\r%*s\r", width + ECHO_WIDTH, "");
}

void progress__show(uint64_t done, uint64_t total, void *what)
{
	if (done >= total)
		status_line__clear();
	else if (total >= WORTH_SHOWING)
		status_line__show("%s: %d%%", (const char *)what, (int)(100.0 * done / total));
}
