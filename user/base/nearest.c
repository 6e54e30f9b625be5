// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"

#define LENGTH_MAX 128

/* Edit distance, a swap of neighbours counting as one. Any result above @bound means "too far". */
static int distance(const char *a, const char *b, int bound)
{
	int rows[3][LENGTH_MAX + 1];
	int na = strlen(a), nb = strlen(b);

	if (nb > LENGTH_MAX || abs(na - nb) > bound)
		return bound + 1;
	for (int j = 0; j <= nb; j++)
		rows[0][j] = j;

	for (int i = 1; i <= na; i++) {
		int *row = rows[i % 3], *up = rows[(i + 2) % 3], *up2 = rows[(i + 1) % 3];
		int least = i;

		row[0] = i;
		for (int j = 1; j <= nb; j++) {
			int differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);

			row[j] = MIN(MIN(up[j], row[j - 1]) + 1, up[j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], up2[j - 2] + 1);
			least = MIN(least, row[j]);
		}
		if (least > bound)
			return least;
	}
	return rows[na % 3][nb];
}

const char *nearest(const char *typo, const GPtrArray *names)
{
	int bound = CLAMP(strlen(typo) / 3, 1, 5);
	const char *best = NULL;

	for (guint i = 0; i < names->len && bound >= 0; i++) {
		int d = distance(typo, names->pdata[i], bound);

		if (d <= bound) {
			best = names->pdata[i];
			bound = d - 1;
		}
	}
	return best;
}
