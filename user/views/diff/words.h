/* SPDX-License-Identifier: GPL-2.0 */
/* What every form of output calls the parts of a comparison. */
#ifndef PL_VIEWS_DIFF_WORDS_H
#define PL_VIEWS_DIFF_WORDS_H

#include "views/diff/diff.h"

extern const char *const diff_by_names[];
extern const char *const measure_kind_names[];
/* These two have NULL for VERDICT_NONE and CODE_NOT_COMPARED. */
extern const char *const verdict_names[];
extern const char *const code_fate_names[];

/* "new", "vanished" or "both". */
const char *diff_row__status(const struct diff_row *row);

/* Free each of the rest with g_free(). */
char *diff_measure__title(const struct diff_measure *measure);

/* All that is special about a row, for people; empty if nothing is. */
char *diff_row__marks(const struct diff_row *row, enum diff_by by);

/* "file.c:12", or NULL. */
char *diff_key__source(const struct diff_key *key);

/* Appends sentences on what was compared, and on how far to trust it. */
void diff__explain(const struct diff *diff, GPtrArray *lines);

#endif
