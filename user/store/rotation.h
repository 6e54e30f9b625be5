/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts that --rotate writes for one output: their names, their order, and which of them
 * --keep removes. The parts of earlier runs count too, so that a service that restarts stays
 * within its limit.
 */
#ifndef PL_STORE_ROTATION_H
#define PL_STORE_ROTATION_H

#include <glib.h>
#include <stdint.h>

/* The key in meta for rotation__run_order(). */
#define META_RUN_ORDER "run_order"

struct rotation;

/* Finds the parts that earlier runs left for @output. @keep is 0 to keep all. */
struct rotation *rotation__new(const char *output, unsigned int keep, GError **err);
void rotation__free(struct rotation *rotation);

/* Higher than that of every earlier run, even if the clock was set back. Store it in each part. */
uint64_t rotation__run_order(const struct rotation *rotation);

/* An unused name, with the current time in it. Free it with g_free(). */
char *rotation__next_path(const struct rotation *rotation);

/* Adds a part that has just been published, and removes the oldest ones beyond the limit. */
int rotation__add(struct rotation *rotation, const char *path, GError **err);

/* Appends the paths that are named like parts of @output, sorted. Free them with g_free(). */
void rotation__list(const char *output, GPtrArray *paths);

/* The time in a part's name, in nanoseconds since the epoch; 0 for any other name. */
int64_t rotated_path__time(const char *path);

/* Returns "run.db" for a part of that output, or NULL for any other name. Use g_free(). */
char *rotated_path__output(const char *path);

/* Returns "run-TAG.db" for "run.db" or "run". Free it with g_free(). */
char *output__tagged_path(const char *output, const char *tag);

#endif
