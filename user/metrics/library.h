/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_LIBRARY_H
#define PL_METRICS_LIBRARY_H

#include <json.h>
#include <stdbool.h>

#include "events/catalog.h"

#define LIBRARY_METRICS_MAX 20000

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
struct library;

/* Starts with the built-in metrics. */
struct library *library__new(void);
void library__free(struct library *library);

/* Adds one object of a pmu-events file. */
struct metric *library__add(struct library *library, struct json_object *json,
			    enum metric_origin origin, GError **err);

/* Adds "name=expression". */
struct metric *library__define(struct library *library, const char *definition, GError **err);

/* Adds a pmu-events file or directory. Its events go to @catalog, unless that is NULL. */
int library__load(struct library *library, const char *path, struct catalog *catalog,
		  GError **err);

/* Each struct metric, in the order defined. */
const GPtrArray *library__metrics(const struct library *library);

/* @core_type is NULL unless it is a metric for one. */
const struct metric *library__find(const struct library *library, const char *name,
				   const char *core_type);

/* The metric that @name means in an expression of @user. NULL if it is an event. */
const struct metric *library__resolve(const struct library *library, const struct metric *user,
				      const char *name);

bool metric__is_for_core_type(const struct metric *metric);

/* In builtin.c. */
void library__add_built_ins(struct library *library);

/* Adds EVENT_per_sec. NULL if that name is taken. */
struct metric *library__add_rate(struct library *library, const char *event);

#endif
