/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_SELECTION_H
#define PL_METRICS_SELECTION_H

#include "metrics/metric_env.h"
#include "metrics/metric_table.h"

/* The key in a recording's meta table of what selection__save() returns. */
#define META_METRICS "metrics"

/* The arguments of -M, --metric and --metrics-file. */
struct metric_options {
	GPtrArray *names, *definitions, *files;
};

struct choice {
	const struct metric *metric;
	bool named;	/* by itself, not through a group or a file: it is an error if it cannot run */
};

/* The metrics that the user wants, with all that it takes to compute them. */
struct selection {
	struct metric_table *table;
	struct metric_env *env;	/* NULL on paper */
	GArray *choices;
};

#define selection__choice(selection, i) (&g_array_index((selection)->choices, struct choice, i))

/* For this machine, whose @catalog gets the files' events; or, if that is NULL, on paper. */
struct selection *selection__new(const struct metric_options *options, struct catalog *catalog,
				 GError **err);

/* For a recording. @saved and @options may be NULL. -M replaces the choice that was saved. */
struct selection *selection__restore(const char *saved, const struct metric_options *options,
				     GError **err);

char *selection__save(const struct selection *selection);
void selection__free(struct selection *selection);

#define __free_selection __attribute__((cleanup(selection__cleanup)))
static inline void selection__cleanup(struct selection **selection)
{
	selection__free(*selection);
}

/* Does nothing for one that is chosen already, but to note that it was @named. */
void selection__choose(struct selection *selection, const struct metric *metric, bool named);

#endif
