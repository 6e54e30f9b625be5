// SPDX-License-Identifier: GPL-2.0
/* Large batches go through images, and must leave the same rows as SQLite's own inserts do. */
#include "kselftest_harness.h"
#include "store/inserter.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

#define SEED		20261229
#define SMALL_BATCH	(8 << 10)
#define LARGE_BATCH	(200 << 10)

struct run {
	sqlite3 *db;
	struct counter_set *counters;
	struct inserter *inserter;
	struct batch *batch;
	GRand *rand;
	uint64_t next_key[NR_TABLES];
	unsigned int most_databases;
};

/* Every width of integer, and the values on both sides of each. */
static uint64_t any_integer(GRand *rand)
{
	uint64_t power = UINT64_C(1) << g_rand_int_range(rand, 0, 64);
	uint64_t value = power + g_rand_int_range(rand, -1, 2);

	return g_rand_int_range(rand, 0, 8) ? value : -value;
}

static uint64_t any_bytes(struct run *run)
{
	int kind = g_rand_int_range(run->rand, 0, 30000);
	size_t len = !kind ? 40000 : kind < 4 ? 32000 + kind * 200 : kind % 90;
	g_autofree char *text = g_strnfill(len, 'a' + kind % 26);

	return batch__blob(run->batch, kind % 7 == 6 ? NULL : text, len);
}

/* Mostly new and ascending, but some are out of order or replace an earlier row. */
static uint64_t any_key(struct run *run, enum table_id table)
{
	uint64_t key = run->next_key[table] += g_rand_int_range(run->rand, 1, 40);

	return g_rand_int_range(run->rand, 0, 10) ? key : key - g_rand_int(run->rand) % MIN(key, 9000);
}

static void add_row(struct run *run, enum table_id id)
{
	const struct table *table = &tables[id];

	for (unsigned int i = 0; i < table__width(table, run->counters); i++) {
		enum sql_type type = i < table->nr_columns ? table->columns[i].type : SQL_INT;
		uint64_t cell = type == SQL_KEY ? any_key(run, id) :
				type == SQL_TEXT || type == SQL_BLOB ? any_bytes(run) :
				any_integer(run->rand);

		batch__append(run->batch, id, &cell, sizeof(cell));
	}
}

static int count_row(void *count, int nr, char **values, char **names)
{
	++*(unsigned int *)count;
	return 0;
}

static void insert(struct run *run)
{
	unsigned int nr = 0;

	g_assert_cmpint(inserter__insert(run->inserter, run->batch), ==, SQLITE_OK);
	batch__reset(run->batch);
	sqlite3_exec(run->db, "PRAGMA database_list", count_row, &nr, NULL);
	run->most_databases = MAX(run->most_databases, nr);
}

static int add_to_digest(void *digest, int nr, char **values, char **names)
{
	for (int i = 0; i < nr; i++)
		g_checksum_update(digest, (const guchar *)values[i], strlen(values[i]) + 1);
	return 0;
}

static char *digest_of(struct run *run)
{
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);

	for (int i = 0; i < NR_TABLES; i++) {
		g_autoptr(GString) sql = g_string_new("SELECT rowid");

		for (unsigned int j = 0; j < tables[i].nr_columns; j++)
			g_string_append_printf(sql, ", quote(%s)", tables[i].columns[j].name);
		if (tables[i].values_since)
			g_string_append_printf(sql, ", quote(c%u)", run->counters->nr_counters - 1);
		g_string_append_printf(sql, " FROM %s", tables[i].name);
		g_assert(!sqlite3_exec(run->db, sql->str, add_to_digest, digest, NULL));
	}
	g_assert(!sqlite3_exec(run->db, "PRAGMA integrity_check", add_to_digest, digest, NULL));
	return g_strdup(g_checksum_get_string(digest));
}

/* The first transaction has more batches than can have images. */
static void add_rows(struct run *run, size_t batch_size)
{
	static const enum table_id usual[] = {
		TABLE_COUNTS, TABLE_THREADS, TABLE_PROGRAMS, TABLE_MAPPINGS, TABLE_FILES
	};

	for (int nr_rows = run->counters->nr_counters > 100 ? 6000 : 16000; nr_rows > 1000; nr_rows /= 5) {
		g_assert(!database__run(run->db, "BEGIN IMMEDIATE"));
		for (int i = 0; i < nr_rows; i++) {
			add_row(run, usual[g_rand_int_range(run->rand, 0, G_N_ELEMENTS(usual))]);
			if (run->batch->size >= batch_size)
				insert(run);
		}
		insert(run);
		g_assert(!database__run(run->db, "COMMIT"));
		g_assert(!inserter__committed(run->inserter));
	}
}

static char *write_all(size_t batch_size, unsigned int nr_counters, unsigned int *most_databases)
{
	g_autofree struct counter *counters = g_new(struct counter, nr_counters);
	struct run run = { .batch = batch__new(), .rand = g_rand_new_with_seed(SEED) };
	char *digest;

	for (unsigned int i = 0; i < nr_counters; i++)
		counters[i] = (struct counter){ .event = "cycles", .group = -1 };
	run.counters = counter_set__new(counters, nr_counters);
	g_assert(!database__open(":memory:", SQLITE_OPEN_READWRITE, &run.db));
	for (int i = 0; i < NR_TABLES; i++) {
		g_autofree char *sql = table__create_sql(&tables[i], FORMAT_VERSION, run.counters);

		g_assert(!database__run(run.db, sql));
	}
	run.inserter = inserter__new(run.db, run.counters);
	add_rows(&run, batch_size);
	digest = digest_of(&run);
	*most_databases = run.most_databases;

	inserter__free(run.inserter);
	g_assert(!sqlite3_close(run.db));
	counter_set__free(run.counters);
	batch__free(run.batch);
	g_rand_free(run.rand);
	return digest;
}

/* With 130 counters, the length of a record's header takes two bytes. */
TEST(images_leave_the_same_rows)
{
	for (unsigned int nr_counters = 4; nr_counters <= 130; nr_counters += 126) {
		unsigned int nr_databases;
		g_autofree char *expected = write_all(SMALL_BATCH, nr_counters, &nr_databases);
		g_autofree char *got = write_all(LARGE_BATCH, nr_counters, &nr_databases);

		EXPECT_STREQ(expected, got);
		EXPECT_EQ(1 + 8, nr_databases);
	}
}

TEST_HARNESS_MAIN
