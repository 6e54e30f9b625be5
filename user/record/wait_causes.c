// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/tuples.h"
#include "record/wait_causes.h"

/* An interval with more is written in several pieces. */
#define MAX_SUMS 32768

G_STATIC_ASSERT((int)CAUSE_SOFTIRQ == PERFLEDGER_CAUSE_SOFTIRQ);
G_STATIC_ASSERT((int)WAIT_STOPPED == PERFLEDGER_WAIT_STOPPED);

struct sum {
	struct cause_row row;
	char name[COMM_SIZE];
};

struct wait_causes {
	struct outfile *outfile;
	GHashTable *sums;
};

struct wait_causes *wait_causes__new(struct outfile *outfile)
{
	struct wait_causes *causes = g_new(struct wait_causes, 1);

	*causes = (struct wait_causes){ outfile, tuples__new() };
	return causes;
}

void wait_causes__free(struct wait_causes *causes)
{
	g_hash_table_unref(causes->sums);
	g_free(causes);
}

void wait_causes__add(struct wait_causes *causes, uint64_t thread, const struct cause_event *event)
{
	/* Interrupts differ only by name. There are few of those, and a quark is never freed. */
	uint64_t who = event->by_tid ?: g_quark_from_string(event->by_name);
	struct sum *sum;
	bool is_new;

	/* A newer module may have more. */
	if (event->cause >= NR_WAIT_CAUSES || event->state >= NR_WAIT_STATES) {
		outfile__lose(causes->outfile, LOSS_WAIT_CAUSES, -1, event->count);
		return;
	}
	if (g_hash_table_size(causes->sums) == MAX_SUMS)
		wait_causes__write(causes);
	sum = tuples__get(causes->sums, TUPLE(thread, event->cgroup, event->by_cgroup,
					      who << 16 | event->cause << 8 | event->state),
			  sizeof(*sum), &is_new);
	if (is_new) {
		memcpy(sum->name, event->by_name, COMM_SIZE);
		sum->row = (struct cause_row) {
			.thread = thread,
			.cgroup = event->cgroup,
			.cause = event->cause,
			.state = event->state,
			.by_tid = event->by_tid,
			.by_pid = event->by_pid,
			.by_name = event->by_tid || *sum->name ? sum->name : NULL,
			.by_cgroup = event->by_cgroup,
		};
	}
	sum->row.count += event->count;
	sum->row.duration += event->duration;
}

static gboolean write_sum(void *key, void *value, void *writer)
{
	writer__add_cause(writer, &((struct sum *)value)->row);
	return TRUE;
}

void wait_causes__write(struct wait_causes *causes)
{
	g_hash_table_foreach_remove(causes->sums, write_sum, causes->outfile->writer);
}
