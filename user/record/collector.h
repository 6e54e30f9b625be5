/* SPDX-License-Identifier: GPL-2.0 */
/* One live run, from starting the command to closing the recording. It uses GLib's default main context. */
#ifndef PL_RECORD_COLLECTOR_H
#define PL_RECORD_COLLECTOR_H

#include "machine/target.h"
#include "record/outfile.h"
#include "source/ring.h"

enum maps_mode { MAPS_NONE, MAPS_EXEC, MAPS_ALL };

struct collect_status {
	uint64_t elapsed;
	uint64_t nr_threads, nr_mappings, nr_samples;
	uint64_t losses[NR_LOSS_KINDS];
	unsigned int nr_parts;
	char *path;		/* of the last part; the caller frees it */
	int exit_status;	/* the command's; 0 without one, or if the duration ended it */
	bool interrupted;	/* a signal ended the run */
};

struct collect_config {
	struct target target;
	char **command;		/* NULL for none */
	GPtrArray *groups;	/* as from event_groups__parse() */
	bool default_events;	/* appended to groups once we know that we may count */
	char *metrics;		/* from selection__save(), or NULL */
	GPtrArray *warnings;	/* sentences about the events, for the recording to keep */
	uint64_t interval;
	uint64_t duration;	/* 0 for no end */
	bool cgroups_only;
	bool per_cpu;
	GArray *cpus;		/* the only ones to count and sample; NULL for all */
	unsigned int stat_groups;	/* a bit for each enum stat_group to record */
	bool no_argv;
	enum maps_mode maps;
	uint32_t queue_size, table_size;	/* 0 for the module's defaults */
	struct sampling sampling;
	bool names_are_urgent;	/* as in struct recorder_config */
	struct outfile_config outfile;

	/* Called once the counters are known, before anything is started; may be NULL. */
	int (*on_counters)(const struct counter *counters, unsigned int nr, void *arg, GError **err);
	/* Called at the start with each of the recording's warnings; may be NULL. */
	void (*on_warning)(const char *warning);
	/* Called after each interval but the last; may be NULL. Returns whether to go on. */
	bool (*on_interval)(const struct collect_status *status, void *arg);
	void *arg;
};

/* Fills in @status even if it fails. */
int collector__run(struct collect_config *config, struct collect_status *status, GError **err);

bool collect_status__has_losses(const struct collect_status *status);

#endif
