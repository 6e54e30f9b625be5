/* SPDX-License-Identifier: GPL-2.0 */
/* The options of record and stat that turn sampling on. */
#ifndef PL_CLI_SAMPLE_OPTIONS_H
#define PL_CLI_SAMPLE_OPTIONS_H

#include "cli/options.h"
#include "source/ring.h"

void sample_options__declare(struct options *opts, struct sampling *sampling);

/* Fills in the defaults if any of them was given, or if @implied. @counted has the words of -e. */
int sample_options__complete(struct sampling *sampling, const GPtrArray *counted, bool implied,
			     GError **err);

#endif
