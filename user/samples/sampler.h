/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Merges perf's samples with the module's records by time, so that each address meets the
 * mappings as they stood. It stands between the session and the tracker of a run that samples.
 */
#ifndef PL_SAMPLES_SAMPLER_H
#define PL_SAMPLES_SAMPLER_H

#include "collect/tracker.h"
#include "samples/ring.h"

struct sampler;

/* Chooses the event if @sampling has none. */
struct sampler *sampler__new(struct sampling *sampling, struct tracker *tracker,
			     struct journal *journal, GError **err);
void sampler__free(struct sampler *sampler);

/* A struct record_handler's function. It passes each record on to the tracker. */
void sampler__handle(void *data, const struct record *rec);

/* Once the CPUs have their counters and the run its start. */
int sampler__start(struct sampler *sampler, GError **err);
/* Before the last read. */
void sampler__stop(struct sampler *sampler);
int sampler__attach(struct sampler *sampler, int cpu);

/* Samples wait for the records before them, so a filling ring calls for a read. */
bool sampler__wishes_read(const struct sampler *sampler);

/* session__read(), with the samples up to then. */
int sampler__read(struct sampler *sampler, struct session *session, bool snapshot, GError **err);

/* After each request that gave MMAP records, and before files__take_held(). */
void sampler__take_held(struct sampler *sampler, struct session *session);

/* When every mapping that the tracker asked for has been dumped. */
void sampler__maps_dumped(struct sampler *sampler);

/* Before each commit. */
int sampler__close_interval(struct sampler *sampler, bool new_modules, GError **err);

/* journal__rotate(), but the old file stays open until its samples have their names. */
int sampler__rotate(struct sampler *sampler, uint64_t now, GError **err);

/* Runs the main loop until every sample has its names, or a long wait sees *@signal set. */
int sampler__finish(struct sampler *sampler, int *signal, GError **err);

uint64_t sampler__nr_samples(const struct sampler *sampler);

#endif
