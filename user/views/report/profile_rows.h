/* SPDX-License-Identifier: GPL-2.0 */
/* Private to report/: the rows and closing lines of a report of samples. */
#ifndef PL_VIEWS_REPORT_PROFILE_ROWS_H
#define PL_VIEWS_REPORT_PROFILE_ROWS_H

#include "views/report/columns.h"

struct profile_rows;

/* Fails if the recording has no samples. */
struct profile_rows *profile_rows__new(const struct query *query, const struct report_options *opts,
				       FILE *out, GError **err);
void profile_rows__free(struct profile_rows *rows);

/* The caller must finish or abandon it. */
struct listing *profile_rows__listing(const struct profile_rows *rows);

/* Forgets the symbols read so far, for when the recording has grown. */
int profile_rows__reload(struct profile_rows *rows, GError **err);
int profile_rows__print(struct profile_rows *rows, struct span span, const struct moment *moment,
			GError **err);

/* Says how many samples there were, and why some have no symbol. */
void profile_rows__summarize(struct profile_rows *rows);

#endif
