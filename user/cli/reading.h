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

/* --cpu. */
void options__cpu_filter(struct options *opts, struct filter *filter);

/* --symbol and --binary. */
void options__code_filter(struct options *opts, struct filter *filter);
void options__inline(struct options *opts, struct filter *filter);
/* --waits, for the verbs that read a recording. */
void options__wait_profile(struct options *opts, struct filter *filter);

/* --time. */
void options__time_range(struct options *opts, struct filter *filter);

/* The options that report shares with stat. None clashes with an option for recording. */
void options__report(struct options *opts, struct report_options *report);
void options__no_argv(struct options *opts, struct report_options *report);

/* Parses a verb's options. Returns its operands and perf's -i, in an array for g_free(). */
char **options__parse_paths(struct options *opts, const char *help, int argc, char **argv,
			    GError **err);

/* The same, and opens the recording that they name, for use with the options' @filter. */
struct recording *options__parse_recording(struct options *opts, const struct filter *filter,
					   int argc, char **argv, GError **err);

#endif
