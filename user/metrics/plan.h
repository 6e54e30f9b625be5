/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_PLAN_H
#define PL_METRICS_PLAN_H

#include "events/probe.h"
#include "metrics/selection.h"

enum placement {
	PLACED_WHOLE,		/* in one group, or in need of none */
	PLACED_TOO_BIG,		/* split over groups; on paper, left out */
	PLACED_APART,		/* split, since its MetricConstraint forbids a group here */
	PLACED_NOWHERE,		/* it cannot run here */
};

struct planned {
	const struct metric *metric;
	bool named;
	enum placement placement;
	GPtrArray *events;	/* the names of its counters */
	GArray *groups;		/* of int: those that it reads */
	char *reason;		/* for PLACED_NOWHERE */
};

/* Groups are numbered with the user's own first. All events are names here. */
struct plan {
	GPtrArray *groups;	/* each a GPtrArray, its leader first */
	unsigned int nr_given;
	GPtrArray *absorbed;	/* the user's lone events that a planned group counts instead */
	GPtrArray *software;	/* what is to be added outside the groups */
	GPtrArray *metrics;	/* of struct planned, by label */
	GPtrArray *warnings;	/* a sentence for each of the user's groups that does not run */
	bool optimal;		/* proved to have the fewest groups, and then counters */
	GStringChunk *strings;
};

/* Every event takes one of @counters, and nothing is known of the machine. */
struct plan *plan__on_paper(struct selection *selection, unsigned int counters, GError **err);

struct plan_target {
	struct catalog *catalog;
	const GPtrArray *given;	/* groups of struct event that are counted anyway; or NULL */
	probe_fn probe;
	bool check_only;	/* only say which metrics can run */
};

/* Each group has passed @target->probe. The selection's machine learns of synonyms. */
struct plan *plan__for_target(struct selection *selection, const struct plan_target *target,
			      GError **err);

void plan__free(struct plan *plan);

#define __free_plan __attribute__((cleanup(plan__cleanup)))
static inline void plan__cleanup(struct plan **plan)
{
	plan__free(*plan);
}

/*
 * Appends the new events to @groups, as event_groups__parse() does. A metric that cannot run is
 * an error if it was named or none can; otherwise it leaves @selection, with a sentence in
 * @skipped.
 */
int plan__apply(const struct plan *plan, struct selection *selection, struct catalog *catalog,
		GPtrArray *groups, GPtrArray *skipped, GError **err);

#endif
