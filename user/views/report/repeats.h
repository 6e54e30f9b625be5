/* SPDX-License-Identifier: GPL-2.0 */
/* The totals of several runs of stat, with their mean and spread. */
#ifndef PL_VIEWS_REPORT_REPEATS_H
#define PL_VIEWS_REPORT_REPEATS_H

#include "views/report/report.h"

struct repeats;

struct repeats *repeats__new(const struct report_options *opts);
void repeats__free(struct repeats *repeats);

/* For writer__on_commit(). It takes the totals of a run when that ends. */
void repeats__on_commit(struct recording *rec, uint64_t interval, bool last, void *repeats);

/* Says whether the run that has just ended counts. It fails if that run could not be read. */
int repeats__end_run(struct repeats *repeats, bool keep, GError **err);

/* Prints nothing if no run was kept. With --strict it then fails if any of them lost something. */
int repeats__print(const struct repeats *repeats, FILE *out, GError **err);

#endif
