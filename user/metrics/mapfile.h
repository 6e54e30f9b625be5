/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_MAPFILE_H
#define PL_METRICS_MAPFILE_H

#include "metrics/metric_env.h"

/* An architecture's directory of pmu-events has a mapfile.csv, which says whose each CPU's is. */

/* The architecture's directory above @path, such as arch/arm64; or NULL. */
char *mapfile__architecture(const char *path);

/* If @arch is an architecture's directory, that of @machine's CPU within it; else NULL. */
char *mapfile__native(const char *arch, const struct metric_env *env);

/*
 * Says on stderr if @path is within the directory of another CPU than @machine's. The same code
 * counts something else on another model, and nothing would fail.
 */
void mapfile__warn_if_foreign(const char *path, const struct metric_env *env);

#endif
