/* SPDX-License-Identifier: GPL-2.0 */
/* What the verbs that read recordings share. */
#ifndef PL_CLI_READING_H
#define PL_CLI_READING_H

#include "cli/options.h"
#include "views/report/report.h"

/* --pid, --tid and --comm. */
void options__thread_filter(struct options *opts, struct filter *filter);

/* --cgroup. */
void options__cgroup_filter(struct options *opts, struct filter *filter);

/* --time A,B, as nanoseconds from the start. An end that is left out stays 0. */
void options__time_range(struct options *opts, struct report_options *report);

/* --by, --sort, --reverse, --format, --limit and --strict: none clashes with recording's. */
void options__report(struct options *opts, struct report_options *report);

/* Parses a verb's options. Returns its operands and perf's -i, in an array for g_free(). */
char **options__parse_paths(struct options *opts, const char *help, int argc, char **argv,
			    GError **err);

/* The same, and opens the recording that they name. */
struct recording *options__parse_recording(struct options *opts, int argc, char **argv,
					   GError **err);

#endif
