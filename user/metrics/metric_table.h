/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_METRIC_TABLE_H
#define PL_METRICS_METRIC_TABLE_H

#include <json.h>
#include <stdbool.h>

#include "events/catalog.h"

#define METRIC_TABLE_MAX 20000

enum metric_origin {
	METRIC_BUILT_IN,
	METRIC_FROM_FILE,
	METRIC_FROM_OPTION,
	METRIC_FROM_RECORDING,
};

struct metric {
	char *name;
	char *pmu;		/* the type of core or the uncore unit that it is for, or NULL */
	char *label;		/* the key in reports: the name, and "@pmu" for a type of core */
	char *expression;
	char *threshold;	/* this and the next two may be NULL */
	char *description;
	char *constraint;
	char **groups;
	double scale;
	char *unit;
	enum metric_origin origin;
	struct json_object *json;	/* the definition, in perf's form */
};

/* Definitions of metrics. A later one replaces an earlier one of its name, whatever the case. */
struct metric_table;

/* Starts with the built-in metrics. */
struct metric_table *metric_table__new(void);
void metric_table__free(struct metric_table *table);

/* Adds one object of a pmu-events file. */
struct metric *metric_table__add(struct metric_table *table, struct json_object *json,
				 enum metric_origin origin, GError **err);

/* Adds "name=expression". */
struct metric *metric_table__define(struct metric_table *table, const char *definition,
				    GError **err);

/* Adds a pmu-events file or directory. Its events go to @catalog, unless that is NULL. */
int metric_table__load(struct metric_table *table, const char *path, struct catalog *catalog,
		       GError **err);

/* Each struct metric, in the order defined. */
const GPtrArray *metric_table__metrics(const struct metric_table *table);

/* @core_type is NULL unless it is a metric for one. */
const struct metric *metric_table__find(const struct metric_table *table, const char *name,
					const char *core_type);

/* The metric that @name means in an expression of @user. NULL if it is an event. */
const struct metric *metric_table__resolve(const struct metric_table *table,
					   const struct metric *user, const char *name);

bool metric__is_for_core_type(const struct metric *metric);

/* In builtin.c. */
void metric_table__add_built_ins(struct metric_table *table);

/* Adds EVENT_per_sec. NULL if that name is taken. */
struct metric *metric_table__add_rate(struct metric_table *table, const char *event);

#endif
