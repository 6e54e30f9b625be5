/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_FORMULA_H
#define PL_METRICS_FORMULA_H

#include <json.h>

#include "metrics/metric_env.h"
#include "metrics/metric_table.h"

#define FORMULA_DEPTH_MAX	64	/* of metrics that refer to metrics */
#define FORMULA_NODES_MAX	65536

/*
 * An expression ready to evaluate: other metrics expanded, each once, what the machine decides
 * folded away, and only the events left that can still matter.
 */
struct formula {
	GPtrArray *inputs;	/* names of events, tool events among them, each once */
	char *unknown;		/* something that it needs to know of the machine, or NULL */

	/* private */
	GArray *steps;
	double *scratch;
};

/* With no @machine, nothing is known of it and both sides of each condition are kept. */
struct formula *formula__of_metric(const struct metric_table *table, const struct metric *metric,
				   struct metric_env *env, GError **err);

/* The inputs of a threshold are not expanded, since each metric in it has a group of its own. */
struct formula *formula__of_threshold(const struct metric_table *table, const struct metric *metric,
				      struct metric_env *env, GError **err);

/* One input of the threshold of @metric, be it a metric or an event. */
struct formula *formula__of_name(const struct metric_table *table, const struct metric *metric,
				 const char *name, struct metric_env *env, GError **err);

void formula__free(struct formula *formula);

/* Its steps, each as [operator, ...]: a number, the place of an input, or those of earlier steps. */
struct json_object *formula__to_json(const struct formula *formula);

/* @inputs are in the order of formula->inputs. NaN is undefined, in and out. */
double formula__evaluate(struct formula *formula, const double *inputs);

#endif
