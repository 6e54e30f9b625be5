// SPDX-License-Identifier: GPL-2.0
#include "base/tuples.h"
#include "record/idle_threads.h"

/* Waits are on the scheduler's clock. NTP may slew that of the intervals by 1 part in 2,000. */
#define CLOCKS_DIFFER_BY 1000

struct sleeper {
	uint64_t thread, cgroup;
	uint64_t slept;			/* in this interval */
	enum wait_state state;
	enum wait_state stored;		/* what the file says; NOT_IDLE if nothing */
};

struct idle_threads {
	struct outfile *outfile;
	struct counts *counts;
	GHashTable *sleepers;
	unsigned int part;		/* the file that sleeper.stored is about */
	uint64_t duration;		/* of the interval that is ending */
};

struct idle_threads *idle_threads__new(struct outfile *outfile, struct counts *counts)
{
	struct idle_threads *idle = g_new(struct idle_threads, 1);

	*idle = (struct idle_threads){ .outfile = outfile, .counts = counts, .sleepers = tuples__new() };
	return idle;
}

void idle_threads__free(struct idle_threads *idle)
{
	g_hash_table_unref(idle->sleepers);
	g_free(idle);
}

static enum wait_state only_sleep(const struct count *waits)
{
	for (enum wait_state state = WAIT_SLEEPING; state < NR_WAIT_STATES; state++)
		if (waits[state].value && waits[state].value == waits[PERFLEDGER_WAIT_LIFETIME].value)
			return state;
	return NOT_IDLE;
}

bool idle_threads__take(struct idle_threads *idle, uint64_t thread, uint64_t cgroup,
			const struct amounts *amounts)
{
	const struct count *waits = amounts->stats[STATS_WAITS];
	enum wait_state state = thread && waits ? only_sleep(waits) : NOT_IDLE;
	struct sleeper *sleeper;

	if (state == NOT_IDLE)
		return false;
	sleeper = tuples__get(idle->sleepers, TUPLE(thread, cgroup), sizeof(*sleeper), NULL);
	if (sleeper->slept && sleeper->state != state)
		return false;
	sleeper->thread = thread;
	sleeper->cgroup = cgroup;
	sleeper->state = state;
	sleeper->slept += waits[state].value;
	return true;
}

static void add_to_counts(struct idle_threads *idle, const struct sleeper *sleeper)
{
	struct count waits[PERFLEDGER_WAITS_LEN] = {};

	waits[sleeper->state].value = sleeper->slept;
	waits[PERFLEDGER_WAIT_LIFETIME].value = sleeper->slept;
	counts__add(idle->counts, sleeper->thread, sleeper->cgroup, NO_CPU,
		    &(struct amounts){ .stats[STATS_WAITS] = waits });
}

/* Returns whether to forget the sleeper. */
static gboolean end_interval(void *key, void *value, void *arg)
{
	struct idle_threads *idle = arg;
	struct sleeper *sleeper = value;
	uint64_t gap = MAX(sleeper->slept, idle->duration) - MIN(sleeper->slept, idle->duration);
	enum wait_state state = sleeper->slept && gap <= idle->duration / CLOCKS_DIFFER_BY ?
				sleeper->state : NOT_IDLE;

	if (idle->part != idle->outfile->part)
		sleeper->stored = NOT_IDLE;
	if (state != sleeper->stored)
		writer__add_idle_thread(idle->outfile->writer, sleeper->thread, sleeper->cgroup, state);
	if (state == NOT_IDLE && sleeper->slept)
		add_to_counts(idle, sleeper);
	sleeper->stored = state;
	sleeper->slept = 0;
	return state == NOT_IDLE;
}

void idle_threads__end_interval(struct idle_threads *idle, uint64_t duration)
{
	idle->duration = duration;
	g_hash_table_foreach_remove(idle->sleepers, end_interval, idle);
	idle->part = idle->outfile->part;
}
