// SPDX-License-Identifier: GPL-2.0
#include <glib/gstdio.h>

#include "kselftest_harness.h"
#include "store/writer.h"
#include "views/report/maps.h"
#include "views/report/report.h"

/* The harness defines a fixture's functions without declaring them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define DAMAGED_COPIES 200

static const struct counter counters[] = {
	{ .event = "page-faults", .group = -1 },
	{ .event = "cycles" },
	{ .event = "cpu-clock", .is_clock = true },
};

static void fill_interval(struct writer *writer, uint64_t interval)
{
	uint64_t total[4] = {};

	for (uint64_t id = 1; id <= 100 * interval; id++) {
		uint64_t values[] = { 1000 * id, id, 7 * id, 500 * id };

		writer__put_thread(writer, &(struct thread_row){
			.id = id, .process = id | 1, .tid = id, .pid = id | 1, .comm = "sh",
		});
		writer__put_cgroup(writer, &(struct cgroup_row){
			.id = id, .parent = id / 2, .path = "/a",
		});
		writer__put_file(writer, &(struct file_row){
			.id = id, .path = "/bin/sh", .build_id = (uint8_t *)&id, .build_id_len = 8,
		});
		writer__add_mapping(writer, &(struct mapping_row){ .process = id, .file = id });
		writer__add_counts(writer, id, id, values);
		values__add(total, values, 4);
	}
	writer__add_balance(writer, BALANCE_TOTAL, total);
	writer__add_loss(writer, LOSS_COUNTER_OFF, 1, 1);
}

static int record(const char *path, struct report *report)
{
	struct writer *writer = writer__new(path, counters, G_N_ELEMENTS(counters), false, NULL);

	if (report)
		writer__on_commit(writer, report__on_commit, report);
	writer__publish(writer, NULL);
	for (uint64_t interval = 1; interval <= 3; interval++) {
		fill_interval(writer, interval);
		writer__commit(writer, interval * 1000, (interval + 1) * 1000, NULL);
	}
	writer__put_meta(writer, "scope", "all");
	writer__add_loss(writer, LOSS_FILES, -1, 42);
	return writer__close(writer, NULL);
}

FIXTURE(file) {
	char *dir, *paths[2];
};

FIXTURE_SETUP(file)
{
	self->dir = g_dir_make_tmp(NULL, NULL);
	self->paths[0] = g_build_filename(self->dir, "db", NULL);
	self->paths[1] = NULL;
	ASSERT_EQ(0, record(self->paths[0], NULL));
}

FIXTURE_TEARDOWN(file)
{
	EXPECT_EQ(0, g_unlink(self->paths[0]));
	EXPECT_EQ(0, g_rmdir(self->dir));
	g_free(self->paths[0]);
	g_free(self->dir);
}

static char *print(struct recording *rec, const struct report_options *opts)
{
	char *text;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	if (rec) {
		report__print(rec, opts, out, NULL);
	} else {
		struct report *report = report__new(opts, out);

		record(NULL, report);
		report__finish(report, NULL);
	}
	fclose(out);
	return text;
}

TEST_F(file, a_live_report_equals_a_later_one)
{
	struct recording *rec __close_recording = recording__open(self->paths, NULL);

	for (int i = 0; i < NR_TASK_KEYS * 4; i++) {
		struct report_options opts = {
			.by = 1 << i / 4, .intervals = i & 1,
			.listing.format = i & 2 ? FORMAT_JSON : FORMAT_TABLE,
		};
		g_autofree char *live = print(NULL, &opts), *later = print(rec, &opts);

		ASSERT_STREQ(later, live);
		ASSERT_NE(NULL, strstr(live, i & 2 ? "\"files\":42" : "identity: 42"));
	}
}

static double faults_per_ns(const struct derived *derived, const struct row_counts *counts)
{
	return (double)counts->values[1] / counts->duration;
}

TEST_F(file, derived_columns_are_printed_and_sorted_by)
{
	struct recording *rec __close_recording = recording__open(self->paths, NULL);
	struct derived rate = { .name = "rate", .compute = faults_per_ns };
	g_autoptr(GPtrArray) derived = g_ptr_array_new();
	struct report_options opts = {
		.by = BY_THREAD, .listing = { FORMAT_JSON, 1 }, .sort = "rate", .reverse = true,
		.derived = derived,
	};
	g_autofree char *text = NULL;

	g_ptr_array_add(derived, &rate);
	text = print(rec, &opts);
	EXPECT_NE(NULL, strstr(text, "\"metrics\":{\"rate\":0.001}"));
}

static void damage(GRand *rand, char *bytes, size_t len)
{
	const size_t page = 4096;

	for (int i = g_rand_int_range(rand, 1, 8); i; i--) {
		size_t at = g_rand_int_range(rand, 0, len), start = at / page * page;

		switch (g_rand_int_range(rand, 0, 8)) {
		case 0:
			memmove(bytes + start,
				bytes + g_rand_int_range(rand, 0, len / page) * page, page);
			break;
		case 1:		/* in the head of a page, where its links are */
			bytes[start + at % 16] = g_rand_int_range(rand, 0, len / page);
			break;
		default:
			bytes[at] = g_rand_int(rand);
		}
	}
}

static int read_all(char **paths, int variant, FILE *out, GError **err)
{
	struct recording *rec __close_recording = recording__open(paths, err);
	struct report_options opts = {
		.by = 1 << variant % NR_TASK_KEYS, .intervals = variant % 5 == 0,
		.listing.format = variant % 3 ? FORMAT_JSON : FORMAT_TABLE,
	};

	if (!rec || report__print(rec, &opts, out, err))
		return -1;
	return maps__print(rec, &(struct maps_options){ .listing = opts.listing }, out, err);
}

TEST_F_TIMEOUT(file, damage_gives_a_report_or_a_message, 300)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	int copies = atoi(getenv("DAMAGED_COPIES") ?: G_STRINGIFY(DAMAGED_COPIES)), refused = 0;
	FILE *out = fopen("/dev/null", "w");
	g_autofree char *whole = NULL;
	size_t len;

	ASSERT_TRUE(g_file_get_contents(self->paths[0], &whole, &len, NULL));
	for (int i = 0; i < copies; i++) {
		g_autofree char *copy = g_memdup2(whole, len);
		g_autoptr(GError) err = NULL;

		damage(rand, copy, len);
		ASSERT_TRUE(g_file_set_contents_full(self->paths[0], copy, len,
						     G_FILE_SET_CONTENTS_NONE, 0600, NULL));
		if (read_all(self->paths, i, out, &err)) {
			ASSERT_NE(NULL, strstr(err->message, self->paths[0]))
				TH_LOG("%s", err->message);
			refused++;
		}
	}
	fclose(out);
	EXPECT_GT(refused, copies / 10);
	EXPECT_LT(refused, copies);
}

TEST_HARNESS_MAIN
