/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_MACHINE_H
#define PL_METRICS_MACHINE_H

#include <json.h>
#include <stdbool.h>

#include "events/catalog.h"

/* What expressions can ask about the machine that records. It is saved with the recording. */
struct machine;

/* Reads /sys and /proc under @root. @catalog must outlive the machine. */
struct machine *machine__read(const char *root, struct catalog *catalog);

/* A machine as machine__save() left it. Nothing is known of it if @saved is NULL. */
struct machine *machine__load(struct json_object *saved);
struct json_object *machine__save(const struct machine *machine);
void machine__free(struct machine *machine);

/* These give NaN for what is not known. @name is in lower case, with its '#'. */
double machine__literal(const struct machine *machine, const char *name);
double machine__matches_cpuid(const struct machine *machine, const char *pattern);

/* False only if it is known to be missing, so that an event left unrecorded is not taken for 0. */
bool machine__has_event(struct machine *machine, const char *name);

/* Notes that the event @name is counted as @counter, which programs the same thing. */
void machine__add_synonym(struct machine *machine, const char *name, const char *counter);

/* The event_name__key() under which @name is counted. */
char *machine__event_key(const struct machine *machine, const char *name);

#endif
