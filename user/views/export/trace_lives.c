// SPDX-License-Identifier: GPL-2.0
/*
 * A slice for each process, from its fork to its exit. The slices of one lane must nest. A child
 * goes below its parent if it fits there, and otherwise into the first lane that is free, so a
 * build has about as many lanes as jobs.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "output/command_line.h"
#include "query/order.h"
#include "views/export/trace.h"
#include "views/report/program_columns.h"

#define LIVES_MAX	100000
#define NAME_WIDTH	60

struct life {
	const struct row *row;
	const struct life *parent;
	struct interval time;
	uint64_t busy_until;	/* the end of the latest child that is below it */
	size_t lane;
	unsigned int depth;
};

struct lives {
	const struct trace_json *json;
	const struct aggregate *agg;
	size_t pid;
	GArray *lane_ends;	/* uint64_t: when each lane is free again */
};

/* Parents come before their children. */
static int by_start(const void *a, const void *b)
{
	const struct life *x = *(struct life *const *)a, *y = *(struct life *const *)b;

	if (x->time.start != y->time.start)
		return x->time.start < y->time.start ? -1 : 1;
	return (x > y) - (x < y);
}

static size_t take_lane(struct lives *lives, struct interval time)
{
	GArray *ends = lives->lane_ends;
	size_t lane = 0;

	while (lane < ends->len && g_array_index(ends, uint64_t, lane) > time.start)
		lane++;
	if (lane == ends->len) {
		g_autofree char *name = g_strdup_printf("lane %zu", lane + 1);

		trace_json__name(lives->json, lives->pid, lives->pid + lane, "thread_name", name);
		g_array_set_size(ends, lane + 1);
	}
	g_array_index(ends, uint64_t, lane) = time.end;
	return lane;
}

static void place(struct lives *lives, struct life *life)
{
	struct life *parent = (struct life *)life->parent;

	if (parent && parent->busy_until <= life->time.start && life->time.end <= parent->time.end) {
		parent->busy_until = life->time.end;
		life->lane = parent->lane;
	} else {
		life->lane = take_lane(lives, life->time);
	}
}

static void print_member(const struct trace_json *json, const char *key, const char *text)
{
	if (!text)
		return;
	fprintf(json->out, ",\"%s\":", key);
	trace_json__text(json, text);
}

static int print_life(const struct lives *lives, const struct life *life, GError **err)
{
	g_autofree char *name = NULL, *arguments = NULL, *command = NULL, *ending = NULL;
	const char *comm = comm__label(life->row->key.comm);
	struct program program __release_program = {};
	const struct trace_json *json = lives->json;

	if (program__of_row(lives->agg, life->row, &program, err))
		return -1;
	if (program.argv) {
		arguments = command_line__shorten(program.argv, program.argv_cut, comm, NAME_WIDTH);
		command = command_line__quote(program.argv, program.argv_cut);
	}
	name = g_strjoin(" ", comm, arguments && *arguments ? arguments : NULL, NULL);
	ending = program__describe_ending(&program);

	trace_json__open_slice(json, lives->pid, lives->pid + life->lane, name, life->time);
	fprintf(json->out, ",\"args\":{\"pid\":%u,\"on_cpu_ns\":%" PRIu64, life->row->key.pid,
		aggregate__own(lives->agg, life->row).values[VALUE_ON_CPU]);
	if (life->parent)
		fprintf(json->out, ",\"parent_pid\":%u", life->parent->row->key.pid);
	print_member(json, "command", command);
	print_member(json, "status", ending);
	fputs("}}", json->out);
	return 0;
}

/* The rows are in the order of a tree, so a parent is among the ancestors of the row before. */
static int read_life(const struct lives *lives, struct life *all, size_t index, GError **err)
{
	const struct row *row = aggregate__row(lives->agg, index);
	struct interval whole = lives->json->time;
	struct life *life = &all[index];
	struct program program;

	if (recording__program(aggregate__query(lives->agg)->rec, row->key.id, false, &program, err))
		return -1;
	life->row = row;
	life->depth = aggregate__depth(lives->agg, row);
	life->parent = index ? life - 1 : NULL;
	while (life->parent && life->parent->depth >= life->depth)
		life->parent = life->parent->parent;

	life->time.start = CLAMP(aggregate__process(lives->agg, row)->start,
				 life->parent ? life->parent->time.start : whole.start, whole.end);
	life->time.end = CLAMP(program.end ?: whole.end, life->time.start, whole.end);
	return 0;
}

static int print_all(struct lives *lives, size_t nr, GError **err)
{
	g_autofree struct life *all = g_new0(struct life, nr);
	g_autofree struct life **order = g_new(struct life *, nr);

	for (size_t i = 0; i < nr; i++) {
		if (read_life(lives, all, i, err))
			return -1;
		order[i] = &all[i];
	}
	qsort(order, nr, sizeof(struct life *), by_start);

	trace_json__name(lives->json, lives->pid, lives->pid, "process_name", "processes");
	for (size_t i = 0; i < nr; i++) {
		place(lives, order[i]);
		if (print_life(lives, order[i], err))
			return -1;
	}
	return 0;
}

int trace__print_lives(struct export *export, const struct trace_json *json, size_t pid,
		       GError **err)
{
	g_autoptr(GArray) lane_ends = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	bool wants_all = export->opts->report.listing.limit == LISTING_ALL;
	struct query query = query__with_keys(&export->query, BY_TREE);
	struct aggregate *agg __free_aggregate = NULL;
	size_t left_out;

	if (query__check(&query, NULL))
		return 0;
	agg = aggregate__new(&query, err);
	if (!agg)
		return -1;
	left_out = order__apply(&(struct order){ .kind = ORDER_TIME }, agg,
				wants_all ? LISTING_ALL : LIVES_MAX);
	if (left_out)
		export__remark(export, "processes without a slice: %zu; --limit all keeps them",
			       left_out);
	if (!aggregate__nr_rows(agg))
		return 0;
	return print_all(&(struct lives){ json, agg, pid, lane_ends }, aggregate__nr_rows(agg), err);
}
