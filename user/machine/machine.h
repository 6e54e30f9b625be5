/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model of the machine: its threads, address spaces, dsos and cgroups, and which of them the
 * run follows. Events update it. It knows neither where they come from nor how a run is stored.
 */
#ifndef PL_MACHINE_MACHINE_H
#define PL_MACHINE_MACHINE_H

#include "machine/cgroups.h"
#include "machine/dsos.h"
#include "machine/moved_text.h"
#include "machine/target.h"
#include "machine/threads.h"

struct machine_config {
	const struct target *target;
	bool maps;		/* the source delivers mappings */
	bool samples;		/* and samples, so address spaces and copies of binaries are kept */
};

struct machine {
	struct threads *threads;
	struct cgroups *cgroups;
	struct dsos *dsos;
	struct files *files;
	uint64_t start;		/* of the run; 0 until the caller sets it */
	uint64_t time;		/* of the last EVENT_STATUS */

	/* These exist only while sampling. */
	struct copies *copies;
	struct moved_text *moved_text;
	struct dso *kernel, *unknown, *guest;
	bool sample_cgroups_lag;	/* a sample has had to take its thread's last known cgroup */

	/* uint32_t: followed processes whose mappings the caller must dump. It then empties this. */
	GArray *unmapped_pids;

	/* private */
	struct machine_config config;
	bool lost_tasks, lost_maps, lost_cgroups;
	bool perf_knows_cgroups;
};

/* What an event turned out to be about. What does not apply is zero. */
struct event_context {
	/* For a mapping, the leader. A mapping or sample may be followed though this is unknown. */
	struct thread *thread;
	struct thread *parent;	/* EVENT_FORK, EVENT_EXEC: the leader that is thread->parent_id */
	struct dso *dso;	/* a followed mapping's; borrowed until the next event */
	uint64_t cgroup;	/* EVENT_SAMPLE: the best that is known */
	bool followed;		/* it belongs in the recording */
	bool renamed_again;	/* EVENT_COMM: first_comm was taken, so the old name is here */
	char old_comm[COMM_SIZE];
};

int machine__init(struct machine *machine, const struct machine_config *config,
		  struct machine_listener *listener, GError **err);

/* Works on a zeroed machine too. Put all references to dsos first. */
void machine__exit(struct machine *machine);

void machine__process_event(struct machine *machine, const struct source_event *event,
			    struct event_context *context);

/* Call this after a snapshot. It frees the threads and cgroups that can get no more counts. */
void machine__retire(struct machine *machine);

/* Whether events were lost since the last machine__resync(). */
static inline bool machine__is_stale(const struct machine *machine)
{
	return machine->lost_tasks || machine->lost_maps || machine->lost_cgroups;
}

/* Dumps the threads and cgroups if their events were lost, and queues the dumps of mappings. */
int machine__resync(struct machine *machine, struct source *source, GError **err);

/* Queues a dump of the mappings of every followed process. */
void machine__request_all_maps(struct machine *machine);

#endif
