/* SPDX-License-Identifier: GPL-2.0 */
/* Private to diff/: the steps of diff__new(), in order, and what they share. */
#ifndef PL_VIEWS_DIFF_INTERNAL_H
#define PL_VIEWS_DIFF_INTERNAL_H

#include "views/diff/diff.h"

/* Adds a measure for each event and metric that all runs have. */
int diff__add_counts(struct diff *diff, GError **err);
int diff__add_samples(struct diff *diff, GError **err);
int diff__check_samples(struct diff *diff, GError **err);
/* Computes the means, changes and verdicts from the values of each run. */
void diff_measure__compare(struct diff_measure *measure, const struct runs *runs);
int diff__note_conditions(struct diff *diff, GError **err);
int diff__apply_limit(struct diff *diff, GError **err);

/* Whether the options ask for this measure, by name or by naming none. */
bool diff__wants(const struct diff *diff, const char *name);
bool diff__has_measure(const struct diff *diff, const char *name);
struct diff_measure *diff__add_measure(struct diff *diff, enum measure_kind kind, const char *name);

/* The row of @key, made if need be. A NULL @key is the total's. */
struct diff_row *diff__row(const struct diff *diff, struct diff_measure *measure,
			   const struct diff_key *key);

/* Equal texts get one address, which lasts as long as @diff. NULL stays NULL. */
const char *diff__intern(struct diff *diff, const char *text);

/* The key of a row, with whichever of these the comparison is by. @code may be NULL. */
const struct diff_key *diff__key(struct diff *diff, const struct cgroup *cgroup, const char *comm,
				 const struct diff_key *code);

#define add_sentence(list, ...) g_ptr_array_add(list, g_strdup_printf(__VA_ARGS__))

#endif
