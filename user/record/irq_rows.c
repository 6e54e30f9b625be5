// SPDX-License-Identifier: GPL-2.0
#include "record/irq_rows.h"

#define PARENT_PATH	"[interrupts]"
/* The kernel counts its ids of cgroups up from 1. */
#define PARENT_ID	(UINT64_C(1) << 39)

struct irq_row {
	uint64_t thread, cgroup;
	unsigned int part;	/* the last that describes it */
};

struct irq_rows {
	struct outfile *outfile;
	struct counts *counts;
	struct threads *threads;
	GHashTable *by_name;
};

struct irq_rows *irq_rows__new(struct outfile *outfile, struct counts *counts,
			       struct threads *threads)
{
	struct irq_rows *rows = g_new(struct irq_rows, 1);

	*rows = (struct irq_rows){
		outfile, counts, threads, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)
	};
	return rows;
}

void irq_rows__free(struct irq_rows *rows)
{
	g_hash_table_unref(rows->by_name);
	g_free(rows);
}

/* The name is also the last part of a path, so it has no slash. */
static char *name_of(const struct irq_event *event)
{
	if (event->kind == PERFLEDGER_IRQ_DEVICE)
		return g_strdelimit(g_strdup_printf("irq %u %s", event->number, event->name), "/", '_');
	return g_strconcat(event->kind == PERFLEDGER_IRQ_SOFT ? "softirq " : "irq ", event->name, NULL);
}

static void describe(struct irq_rows *rows, struct irq_row *row, const char *name)
{
	g_autofree char *path = g_strconcat(PARENT_PATH "/", name, NULL);
	g_autofree char *comm = g_strdup_printf("[%s]", name);
	struct writer *writer = rows->outfile->writer;

	row->part = rows->outfile->part;
	writer__put_cgroup(writer, &(struct cgroup_row){ .id = PARENT_ID, .path = PARENT_PATH });
	writer__put_cgroup(writer, &(struct cgroup_row){
		.id = row->cgroup, .parent = PARENT_ID, .path = path,
	});
	if (row->thread)
		writer__put_thread(writer, &(struct thread_row){
			.id = row->thread, .process = row->thread, .comm = comm,
			.origin = THREAD_INTERRUPT,
		});
}

void irq_rows__add(struct irq_rows *rows, const struct irq_event *event)
{
	/* An interrupt never waits, so in the balance of lifetimes it has only its time on a CPU. */
	struct count waits[PERFLEDGER_WAITS_LEN] = {
		[PERFLEDGER_WAIT_LIFETIME].value = event->amounts.runtime,
	};
	g_autofree char *name = name_of(event);
	struct irq_row *row = g_hash_table_lookup(rows->by_name, name);
	struct amounts amounts = event->amounts;

	if (!row) {
		row = g_new0(struct irq_row, 1);
		g_hash_table_insert(rows->by_name, g_strdup(name), row);
		row->cgroup = PARENT_ID + g_hash_table_size(rows->by_name);
		row->thread = rows->threads ? threads__new_id(rows->threads) : 0;
	}
	if (row->part != rows->outfile->part)
		describe(rows, row, name);
	amounts.stats[STATS_WAITS] = waits;
	counts__add(rows->counts, row->thread, row->cgroup, event->cpu, &amounts);
}
