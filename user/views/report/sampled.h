/* SPDX-License-Identifier: GPL-2.0 */
/* Private to report/: the rows and closing lines of a report by binary, symbol, symoff or line. */
#ifndef PL_VIEWS_REPORT_SAMPLED_H
#define PL_VIEWS_REPORT_SAMPLED_H

#include "views/report/columns.h"

struct sampled;

/* Fails if @rec has no samples. */
struct sampled *sampled__new(struct recording *rec, const struct report_options *opts, FILE *out,
			     GError **err);
void sampled__free(struct sampled *sampled);

/* The caller finishes it. */
struct listing *sampled__listing(const struct sampled *sampled);

/* For when the recording has grown. */
void sampled__refresh(struct sampled *sampled);
int sampled__print(struct sampled *sampled, struct span span, const struct moment *moment,
		   GError **err);

/* Says how many samples there were, and why some have no symbol. */
void sampled__summarize(struct sampled *sampled);

#endif
