// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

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

void stream__line(FILE *out, const char *fmt, ...)
{
	g_autofree char *line = NULL, *safe = NULL;
	va_list args;

	va_start(args, fmt);
	line = g_strdup_vprintf(fmt, args);
	va_end(args);
	safe = text__printable(line);
	status_line__clear();
	fprintf(out, "%s\n", safe);
}
