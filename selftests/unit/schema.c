// SPDX-License-Identifier: GPL-2.0
#include <glib/gstdio.h>

#include "kselftest_harness.h"
#include "store/recording.h"
#include "store/schema.h"
#include "store/writer.h"

static const struct table_column growing_columns[] = {
	{ .name = "first", .type = SQL_INT },
	{ .name = "second", .type = SQL_INT, .since = 2, .absent = "7" },
	{ .name = "third", .type = SQL_TEXT, .since = 3 },
};

static const struct table growing = {
	.name = "growing", .columns = growing_columns, .nr_columns = 3, .values_since = 1,
};

TEST(every_format_reads_as_the_newest)
{
	static const char *const stored[] = { "1, 50", "1, 2, 50", "1, 2, 'x', 50" };
	static const char *const expected[] = { "1 7 NULL 50", "1 2 NULL 50", "1 2 x 50" };
	const struct counter_set no_counters = { .nr_values = 1 };

	for (unsigned int format = 1; format <= 3; format++) {
		g_autofree char *create = table__create_sql(&growing, format, &no_counters);
		g_autofree char *select = table__select_sql(&growing, format, &no_counters,
							    (uint64_t[NR_CONTENTS]) {});
		g_autofree char *fill = g_strdup_printf("%s; INSERT INTO growing VALUES (%s)",
							create, stored[format - 1]);
		g_autoptr(GString) got = g_string_new(NULL);
		sqlite3_stmt *row;
		sqlite3 *db;

		ASSERT_EQ(0, database__open(":memory:", SQLITE_OPEN_READWRITE, &db));
		ASSERT_EQ(0, database__run(db, fill));
		ASSERT_EQ(0, sqlite3_prepare_v2(db, select, -1, &row, NULL));
		sqlite3_bind_int(row, 1, 1);
		sqlite3_bind_int(row, 2, 1);
		ASSERT_EQ(SQLITE_ROW, sqlite3_step(row));
		for (int i = 1; i < sqlite3_column_count(row); i++)
			g_string_append_printf(got, " %s",
					       (const char *)sqlite3_column_text(row, i) ?: "NULL");
		EXPECT_STREQ(expected[format - 1], got->str + 1);
		sqlite3_finalize(row);
		sqlite3_close(db);
	}
}

TEST(format_2_keeps_what_it_adds_to_a_counter)
{
	static const struct counter counters[] = {
		{ .event = "cycles", .cpus = "0-3,8" },
		{ .event = "cpu-clock", .is_clock = true, .is_enabled_clock = true },
	};
	g_autofree char *dir = g_dir_make_tmp(NULL, NULL);
	g_autofree char *path = g_build_filename(dir, "db", NULL);
	struct writer *writer = writer__new(path, counters, G_N_ELEMENTS(counters), false, NULL);
	struct recording *rec __close_recording = NULL;
	const struct counter *got;

	ASSERT_EQ(0, writer__publish(writer, NULL) ?: writer__close(writer, NULL));
	rec = recording__open((char *[]){ path, NULL }, NULL);
	g_unlink(path);
	g_rmdir(dir);
	ASSERT_NE(NULL, rec);
	got = recording__counters(rec)->counters;
	EXPECT_STREQ("0-3,8", got[0].cpus);
	EXPECT_FALSE(got[0].is_enabled_clock);
	EXPECT_EQ(NULL, got[1].cpus);
	EXPECT_TRUE(got[1].is_enabled_clock);
}

TEST_HARNESS_MAIN
