/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the events of a source into a recording. Each event updates the machine, and what the run
 * follows is summed or written. The caller decides when intervals end, so it can be the live main
 * loop or a test that replays a file.
 */
#ifndef PL_RECORD_RECORDER_H
#define PL_RECORD_RECORDER_H

#include "record/counts.h"
#include "record/db_export.h"
#include "record/idle_threads.h"
#include "record/irq_rows.h"
#include "record/profile_builder.h"
#include "record/throttling.h"
#include "record/wait_causes.h"

struct recorder_config {
	struct machine_config machine;
	struct outfile_config outfile;
	const struct counter *counters;
	unsigned int nr_counters;
	bool cgroups_only;
	bool names_are_urgent;		/* samples are shown while the run goes on */
	bool per_cpu;		/* keep the counts of threads and cgroups apart for each CPU */
	const GArray *cpus;	/* the only ones to count; NULL for all */
	bool throttling, wait_stacks;

	/* Called after a read for each CPU that is online without counters; may be NULL. */
	void (*attach_cpu)(void *arg, int cpu);
	void *arg;
};

struct recorder {
	struct db_export db;
	struct machine machine;
	struct outfile outfile;
	uint64_t interval_start;
	uint64_t nr_mappings, nr_samples;

	/* private */
	struct recorder_config config;
	struct source *source;
	struct counts *counts;
	struct irq_rows *irqs;
	struct throttling *throttling;	/* or NULL */
	struct idle_threads *idle;
	struct wait_causes *causes;
	GArray *detached_cpus;		/* int */
	uint64_t last_resync;
	uint64_t idle_time;		/* of all CPUs, in this interval */
	unsigned int kernel_maps_part;	/* the last part that has the kernel's maps */

	/* private, and only while sampling */
	struct symbolizer *symbolizer;
	struct profile_builder *profile;	/* of the current part */
	struct unwinder *unwinder;
	GQueue deferred;		/* samples that wait for their process's mappings */
	size_t deferred_bytes;
	bool warned_of_cgroups;
};

/* Prepares the first file without giving it its name yet, and becomes the handler of @source. */
int recorder__open(struct recorder *recorder, const struct recorder_config *config,
		   struct source *source, GError **err);

/* Dumps what exists, and takes the snapshot from which the run counts. */
int recorder__start(struct recorder *recorder, GError **err);

/* Reads from the source if it has asked for that. */
int recorder__handle_wakeups(struct recorder *recorder, GError **err);

/* Dumps what lost events would have told us, and the mappings of newly followed processes. */
int recorder__resync(struct recorder *recorder, GError **err);

/* Takes a snapshot and commits the interval. */
int recorder__end_interval(struct recorder *recorder, GError **err);

/* Starts the next part. Call it right after the end of an interval. */
int recorder__rotate(struct recorder *recorder, GError **err);

/* Ends the last interval. The source is not used again. */
int recorder__stop(struct recorder *recorder, GError **err);

/*
 * Runs the main loop until the helpers have identified every file and named every sample.
 * If naming takes long, it gives up when the main loop sets *@signal.
 */
int recorder__finish(struct recorder *recorder, int *signal, GError **err);

/* Works on a zeroed recorder too. The totals, and the outfile's path and losses, stay valid. */
int recorder__close(struct recorder *recorder, GError **err);

/* Private to record/: these are in handler.c. */
void recorder__process_event(void *recorder, const struct source_event *event);
void recorder__process_deferred(struct recorder *recorder);

#endif
