// SPDX-License-Identifier: GPL-2.0
/*
 * Writes a recording of random stacks through the real writer, to measure the reports on samples:
 *
 *	generate_samples FILE SAMPLES SEED
 *
 * No two samples have the same stack. Each takes the stack of a random earlier frame, and adds one
 * to three calls from random places. So there are two frames for each sample.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "store/writer.h"

#define NR_BINARIES		20
#define NR_FUNCTIONS		20000
#define PLACES_IN_FUNCTION	4
#define NR_LOCATIONS		(NR_FUNCTIONS * PLACES_IN_FUNCTION)
#define NR_THREADS		64
#define NR_CGROUPS		8
#define INTERVAL_SAMPLES	20000
#define PERIOD			NSEC_PER_MSEC
#define START			(86400 * NSEC_PER_SEC)

static void put_code(struct writer *writer)
{
	for (uint64_t id = 1; id <= NR_BINARIES; id++) {
		g_autofree char *path = g_strdup_printf("/usr/lib/lib%u.so", (unsigned int)id);

		writer__put_binary(writer, &(struct binary_row){
			.id = id, .path = path, .build_id = (uint8_t *)&id, .build_id_len = sizeof(id),
		});
		writer__add_source(writer, id, path);
	}
	for (unsigned int i = 0; i < NR_FUNCTIONS; i++) {
		g_autofree char *name = g_strdup_printf("some_module_function_%u", i);
		uint64_t binary = 1 + i % NR_BINARIES, addr = 0x1000 + 0x100 * i;

		writer__add_symbol(writer, &(struct symbol_row){
			.id = 1 + i, .binary = binary, .name = name, .addr = addr, .size = 0x100,
		});
		for (unsigned int place = 0; place < PLACES_IN_FUNCTION; place++)
			writer__put_location(writer, &(struct location_row){
				.id = 1 + i * PLACES_IN_FUNCTION + place, .binary = binary,
				.offset = addr + place, .resolved = true, .addr = addr + place,
				.symbol = 1 + i, .source = binary, .line = 1 + 10 * i + place,
			});
	}
}

static void put_tasks(struct writer *writer)
{
	writer__put_cgroup(writer, &(struct cgroup_row){ .id = 1, .path = "/" });
	for (unsigned int i = 0; i < NR_CGROUPS; i++) {
		g_autofree char *path = g_strdup_printf("/job%u", i);

		writer__put_cgroup(writer, &(struct cgroup_row){ .id = 2 + i, .parent = 1, .path = path });
	}
	for (unsigned int id = 1; id <= NR_THREADS; id++)
		writer__put_thread(writer, &(struct thread_row){
			.id = id, .process = id, .tid = 1000 + id, .pid = 1000 + id, .comm = "server",
		});
}

static void add_sample(struct writer *writer, GRand *rand, uint64_t *nr_frames)
{
	uint64_t frame = g_rand_int_range(rand, 0, *nr_frames + 1);
	uint64_t thread = g_rand_int_range(rand, 0, NR_THREADS);

	for (int calls = g_rand_int_range(rand, 1, 4); calls--; frame = *nr_frames)
		writer__add_frame(writer, ++*nr_frames, frame,
				  1 + g_rand_int_range(rand, 0, NR_LOCATIONS));
	writer__add_samples(writer, &(struct sample_row){
		.thread = 1 + thread, .cgroup = 2 + thread % NR_CGROUPS, .frame = frame,
		.count = 1, .period = PERIOD,
	});
}

static int generate(const char *path, uint64_t samples, guint32 seed, GError **err)
{
	struct writer *writer = writer__new(path, &(struct counter){ "cpu-clock", .group = -1 }, 1,
					    true, err);
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	uint64_t nr_frames = 0;

	if (!writer || writer__publish(writer, err))
		return -1;
	writer__put_meta(writer, "scope", "all");
	writer__put_meta(writer, META_SAMPLE_EVENT, "cpu-clock");
	writer__put_meta(writer, META_SAMPLE_FREQUENCY, "1000");
	writer__put_meta(writer, META_SAMPLE_CALLERS, "1");
	put_tasks(writer);
	put_code(writer);
	for (uint64_t now = START; samples; now += NSEC_PER_SEC) {
		for (int i = 0; samples && i < INTERVAL_SAMPLES; i++, samples--)
			add_sample(writer, rand, &nr_frames);
		if (writer__commit(writer, now, now + NSEC_PER_SEC, NULL))
			break;
	}
	return writer__close(writer, err);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) err = NULL;

	if (argc != 4 || atoll(argv[2]) < 1) {
		fputs("usage: generate_samples FILE SAMPLES SEED\n", stderr);
		return 2;
	}
	if (generate(argv[1], atoll(argv[2]), atoi(argv[3]), &err)) {
		fprintf(stderr, "%s\n", err->message);
		return 1;
	}
	return 0;
}
