// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>

#include "base/error.h"
#include "base/text.h"
#include "output/progress.h"
#include "output/stream.h"

int stream__flush(FILE *out, GError **err)
{
	if (fflush(out) || ferror(out))
		return fail(err, "cannot write the output: %s", g_strerror(errno ?: EIO));
	return 0;
}

/* Nobody reading our messages is no reason to give up the recording or the report. */
static void print_message(const char *line)
{
	sigset_t broken_pipe, old;

	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, &old);
	if (fprintf(stderr, "%s\n", line) < 0)
		sigtimedwait(&broken_pipe, NULL, &(struct timespec){});
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void stream__line(FILE *out, const char *fmt, ...)
{
	g_autofree char *line = NULL, *safe = NULL;
	va_list args;

	va_start(args, fmt);
	line = g_strdup_vprintf(fmt, args);
	va_end(args);
	safe = text__printable(line);
	status_line__clear();
	if (out == stderr)
		print_message(safe);
	else
		fprintf(out, "%s\n", safe);
}
