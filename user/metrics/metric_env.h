/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_METRIC_ENV_H
#define PL_METRICS_METRIC_ENV_H

#include <json.h>
#include <stdbool.h>

#include "events/catalog.h"

/* What expressions can ask about the machine that records. It is saved with the recording. */
struct metric_env;

/* Reads /sys and /proc under @root. @catalog must outlive the machine. */
struct metric_env *metric_env__read(const char *root, struct catalog *catalog);

/* A machine as metric_env__save() left it. Nothing is known of it if @saved is NULL. */
struct metric_env *metric_env__load(struct json_object *saved);
struct json_object *metric_env__save(const struct metric_env *env);
void metric_env__free(struct metric_env *env);

/* These give NaN for what is not known. @name is in lower case, with its '#'. */
double metric_env__literal(const struct metric_env *env, const char *name);
double metric_env__matches_cpuid(const struct metric_env *env, const char *pattern);

/* False only if it is known to be missing, so that an event left unrecorded is not taken for 0. */
bool metric_env__has_event(struct metric_env *env, const char *name);

/* Notes that the event @name is counted as @counter, which programs the same thing. */
void metric_env__add_synonym(struct metric_env *env, const char *name, const char *counter);

/* The event_name__key() under which @name is counted. */
char *metric_env__event_key(const struct metric_env *env, const char *name);

#endif
