// SPDX-License-Identifier: GPL-2.0
/*
 * Writes a large recording through the real writer, to measure it and `report`:
 *
 *	generate FILE ROWS THREADS
 *
 * Each interval has one row for each of up to 10,000 threads, in 1,000 cgroups three levels deep.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "store/counters.h"
#include "store/writer.h"

#define INTERVAL_ROWS	10000
#define NR_CGROUPS	1000
#define FIRST_CGROUP	5000
#define NR_VALUES	5
#define START		(86400 * NSEC_PER_SEC)

static void put_cgroups(struct writer *writer)
{
	g_auto(GStrv) paths = g_new0(char *, NR_CGROUPS + 1);

	for (int i = 0; i < NR_CGROUPS; i++) {
		int parent = (i - 1) / 10;

		paths[i] = i ? g_strdup_printf("%s/job%d", parent ? paths[parent] : "", i) :
			       g_strdup("/");
		writer__put_cgroup(writer, &(struct cgroup_row){
			.id = FIRST_CGROUP + i, .parent = i ? FIRST_CGROUP + parent : 0,
			.path = paths[i],
		});
	}
}

/* Four threads to a process. */
static void put_thread(struct writer *writer, uint64_t index, uint64_t now)
{
	static const char *const names[] = { "cc1", "postgres", "kworker/3:1", "nginx", "java" };
	uint64_t leader = index & ~3ULL;

	writer__put_thread(writer, &(struct thread_row){
		.id = 1 + index, .process = 1 + leader, .parent = 1, .origin = THREAD_FORKED,
		.tid = 1000 + index % 4000000, .pid = 1000 + leader % 4000000,
		.comm = names[leader / 4 % G_N_ELEMENTS(names)], .start = now,
	});
}

static void add_row(struct writer *writer, GRand *rand, uint64_t index, uint64_t *total)
{
	uint64_t ns = g_rand_int_range(rand, 10000, 50000000);
	uint64_t values[NR_VALUES] = { ns, ns, ns % 5003, ns % 307, ns % 5 };

	writer__add_counts(writer, 1 + index, FIRST_CGROUP + index / 4 % NR_CGROUPS, values);
	values__add(total, values, NR_VALUES);
}

static int generate(const char *path, uint64_t rows, uint64_t threads, GError **err)
{
	static const struct counter counters[NR_VALUES - 1] = {
		{ "cpu-clock", .group = -1 }, { "page-faults", .group = -1 },
		{ "context-switches", .group = -1 }, { "cpu-migrations", .group = -1 },
	};
	struct writer *writer = writer__new(path, counters, NR_VALUES - 1, false, err);
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	if (!writer || writer__publish(writer, err))
		return -1;
	writer__put_meta(writer, "scope", "all");
	put_cgroups(writer);
	for (uint64_t row = 0, now = START; row < rows; now += NSEC_PER_SEC) {
		uint64_t total[NR_VALUES] = {}, end = row + MIN(threads, INTERVAL_ROWS);

		for (; row < MIN(end, rows); row++) {
			if (row < threads)
				put_thread(writer, row, now);
			add_row(writer, rand, row % threads, total);
		}
		writer__add_balance(writer, BALANCE_TOTAL, total);
		if (writer__commit(writer, now, now + NSEC_PER_SEC, NULL))
			break;
	}
	return writer__close(writer, err);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) err = NULL;

	if (argc != 4 || atoll(argv[3]) < 1) {
		fputs("usage: generate FILE ROWS THREADS\n", stderr);
		return 2;
	}
	if (generate(argv[1], atoll(argv[2]), atoll(argv[3]), &err)) {
		fprintf(stderr, "%s\n", err->message);
		return 1;
	}
	return 0;
}
