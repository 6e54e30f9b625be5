// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "output/progress.h"

#define WORTH_SHOWING	500000
#define LINE_WIDTH	40

void progress__show(uint64_t done, uint64_t total, void *what)
{
	if (total < WORTH_SHOWING || !isatty(STDERR_FILENO))
		return;
	if (done < total)
		fprintf(stderr, "\r%s: %d%%", (const char *)what, (int)(100.0 * done / total));
	else
		fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
}
