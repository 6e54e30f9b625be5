// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/error.h"
#include "output/stream.h"
#include "store/input_file.h"
#include "store/inserter.h"
#include "store/output_db.h"
#include "store/output_file.h"

/* A reader blocks the writer only while it opens the file, and during the final checkpoint. */
#define BUSY_TIMEOUT_MS 2000

struct output_db {
	char *name;
	const struct counter_set *counters;
	struct output_file *file;
	sqlite3 *db;
	struct inserter *inserter;
	struct recording *recording;
	bool has_samples, failed;
};

static bool is_published(const struct output_db *out)
{
	return out->file && !out->file->temp_path;
}

int output_db__check_path(const struct output_db *out, GError **err)
{
	return is_published(out) ? output_file__check_path(out->file, out->name, err) : 0;
}

/* A checkpoint would extend a truncated file again, and leave a hole in it. */
static int check_size(struct output_db *out, GError **err)
{
	if (!is_published(out) || !output_file__has_shrunk(out->file))
		return 0;
	return fail(err, "%s was truncated or overwritten while it was being recorded; to bound its size, use --rotate and --keep",
		    out->name);
}

static int check(struct output_db *out, int rc, GError **err)
{
	int cause = rc == SQLITE_FULL ? ENOSPC : 0;

	if (!rc)
		return 0;
	if (check_size(out, err))
		return -1;
	if (rc == SQLITE_IOERR || rc == SQLITE_CANTOPEN)
		cause = sqlite3_system_errno(out->db) ?: errno;
	out->failed = true;
	return fail(err, "cannot write %s: %s; %s", out->name,
		    cause ? g_strerror(cause) : sqlite3_errmsg(out->db),
		    cause == EFBIG ? "raise 'ulimit -f', or keep files small with --rotate" :
		    !out->file ? "set TMPDIR to a directory with room" :
		    out->file->temp_path ? "choose another output with -o" :
		    "it keeps the intervals committed before this; make room, or record elsewhere");
}

static int connect(struct output_db *out)
{
	const struct output_file *file = out->file;
	int rc;

	/* Given an empty name, SQLite spills its cache to a file that is already unlinked. */
	rc = database__open(file ? file->temp_path ?: file->path : "", SQLITE_OPEN_READWRITE,
			    &out->db);
	if (rc)
		return rc;
	out->inserter = inserter__new(out->db, out->counters);
	sqlite3_busy_timeout(out->db, BUSY_TIMEOUT_MS);
	/*
	 * Large pages are cheaper: each costs four system calls on its way through the WAL. But most
	 * of a profile's file is the unused end of each table's last page.
	 */
	database__run(out->db, out->has_samples ? "PRAGMA page_size = 4096" : "PRAGMA page_size = 8192");
	database__run(out->db, "PRAGMA secure_delete = OFF");
	if (!file)
		return database__run(out->db, "PRAGMA journal_mode = OFF");

	/* The temporary file is synced only once, when it is published. */
	rc = database__run(out->db, file->temp_path ? "PRAGMA synchronous = OFF" :
						      "PRAGMA synchronous = FULL");
	return rc ?: database__run(out->db, "PRAGMA journal_mode = WAL;"
					    "PRAGMA wal_autocheckpoint = 0;"
					    "PRAGMA journal_size_limit = 4194304;"
					    "SELECT count(*) FROM sqlite_schema");
}

static void drop_statements(struct output_db *out)
{
	g_clear_pointer(&out->recording, recording__close);
	g_clear_pointer(&out->inserter, inserter__free);
}

static int create_schema(struct output_db *out)
{
	g_autofree char *views = schema__views_sql(out->counters);
	g_autoptr(GString) sql = g_string_new(NULL);

	g_string_printf(sql, "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;",
			APPLICATION_ID, FORMAT_VERSION);
	for (int i = 0; i < NR_TABLES; i++) {
		g_autofree char *create = table__create_sql(&tables[i], FORMAT_VERSION,
							    out->counters);

		g_string_append_printf(sql, "%s;", create);
	}
	g_string_append_printf(sql, "%s COMMIT", views);
	return database__run(out->db, sql->str);
}

struct output_db *output_db__new(const char *path, const struct counter_set *counters,
				 bool has_samples, GError **err)
{
	struct output_file *file = path ? output_file__create(path, err) : NULL;
	struct output_db *out;

	if (path && !file)
		return NULL;
	out = g_new0(struct output_db, 1);
	out->name = g_strdup(path ?: "the temporary recording");
	out->counters = counters;
	out->has_samples = has_samples;
	out->file = file;
	if (check(out, connect(out) ?: create_schema(out), err))
		g_clear_pointer(&out, output_db__free);
	return out;
}

int output_db__write(struct output_db *out, const struct batch *batch, GError **err)
{
	int rc = sqlite3_get_autocommit(out->db) ? database__run(out->db, "BEGIN IMMEDIATE") : 0;

	return check(out, rc ?: inserter__insert(out->inserter, batch), err);
}

static int store_size(void *size, int nr, char **values, char **names)
{
	*(uint64_t *)size *= g_ascii_strtoull(values[0], NULL, 10);
	return 0;
}

static int checkpoint(struct output_db *out, int mode)
{
	return sqlite3_wal_checkpoint_v2(out->db, "main", mode, NULL, NULL);
}

int output_db__commit(struct output_db *out, uint64_t *size, GError **err)
{
	int rc;

	if (check_size(out, err))
		return -1;
	rc = sqlite3_get_autocommit(out->db) ? 0 : database__run(out->db, "COMMIT");
	rc = rc ?: inserter__committed(out->inserter);

	/* This keeps the main file current by itself. A passive checkpoint waits for no reader. */
	if (!rc) {
		rc = checkpoint(out, SQLITE_CHECKPOINT_PASSIVE);
		rc = rc == SQLITE_BUSY ? SQLITE_OK : rc;
	}
	if (check_size(out, err))
		return -1;
	*size = 1;
	return check(out, rc ?: sqlite3_exec(out->db, "PRAGMA page_count; PRAGMA page_size",
					     store_size, size, NULL), err);
}

int output_db__publish(struct output_db *out, GError **err)
{
	uint64_t size;

	if (!out->file || is_published(out))
		return 0;
	if (output_db__commit(out, &size, err))
		return -1;

	/* SQLite derives the WAL's name from the file's, so close the file for the rename. */
	drop_statements(out);
	sqlite3_close(g_steal_pointer(&out->db));
	return output_file__publish(out->file, err) ?: check(out, connect(out), err);
}

#define LAST_INTERVAL "(SELECT max(id) FROM intervals)"
#define ASSIGN_LATE_ROWS(table, last) \
	"UPDATE " table " SET interval = " LAST_INTERVAL \
	" WHERE rowid > (SELECT " last " FROM intervals WHERE id = " LAST_INTERVAL ");" \
	"UPDATE intervals SET " last " = coalesce((SELECT max(rowid) FROM " table "), 0)" \
	" WHERE id = " LAST_INTERVAL ";"

int output_db__assign_late_rows(struct output_db *out, GError **err)
{
	static const char sql[] = ASSIGN_LATE_ROWS("counts", "last_count")
				  ASSIGN_LATE_ROWS("balances", "last_balance")
				  ASSIGN_LATE_ROWS("losses", "last_loss")
				  ASSIGN_LATE_ROWS("causes", "last_cause")
				  ASSIGN_LATE_ROWS("samples", "last_sample");

	return check(out, database__run(out->db, sql), err);
}

struct recording *output_db__recording(struct output_db *out, GError **err)
{
	if (out->recording)
		return recording__refresh(out->recording, err) ? NULL : out->recording;
	out->recording = recording__borrow(out->db, out->name, err);
	return out->recording;
}

struct table_copy {
	struct output_db *out;
	sqlite3_stmt *insert;
};

static int copy_row(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	const struct table_copy *copy = arg;

	for (int i = 0; i < sqlite3_column_count(row); i++)
		sqlite3_bind_value(copy->insert, i + 1, sqlite3_column_value(row, i));
	sqlite3_step(copy->insert);
	return check(copy->out, sqlite3_reset(copy->insert), err);
}

static int copy_table(struct output_db *out, struct input_file *from, enum table_id table,
		      GError **err)
{
	g_autofree char *sql = table__copy_sql(&tables[table], out->counters);
	struct table_copy copy = { .out = out };
	int ret = check(out, sqlite3_prepare_v2(out->db, sql, -1, &copy.insert, NULL), err) ?:
		  input_file__scan_all(from, table, copy_row, &copy, err);

	sqlite3_finalize(copy.insert);
	return ret;
}

/* The user may have added tables or views with sqlite3. */
static int check_all_copied(struct output_db *out, struct input_file *from, GError **err)
{
	sqlite3_stmt *theirs = NULL, *ours = NULL;
	int ret = check(out, sqlite3_prepare_v2(from->db, "SELECT name FROM sqlite_schema", -1,
						&theirs, NULL) ?:
			     sqlite3_prepare_v2(out->db, "SELECT 1 FROM sqlite_schema WHERE name = ?",
						-1, &ours, NULL), err);

	while (!ret && sqlite3_step(theirs) == SQLITE_ROW) {
		sqlite3_bind_value(ours, 1, sqlite3_column_value(theirs, 0));
		if (sqlite3_step(ours) != SQLITE_ROW)
			ret = fail(err, "'%s' was added to %s and would be lost; drop it, or write a copy with -o",
				   sqlite3_column_text(theirs, 0), from->name);
		sqlite3_reset(ours);
	}
	sqlite3_finalize(ours);
	sqlite3_finalize(theirs);
	return ret;
}

/* A killed collector's WAL would be applied to the file that takes the recording's name. */
static int merge_old_wal(struct output_db *out, GError **err)
{
	g_autofree char *wal = g_strconcat(out->file->path, "-wal", NULL);
	sqlite3 *db = NULL;
	int rc;

	if (!g_file_test(wal, G_FILE_TEST_EXISTS))
		return 0;
	rc = database__open(out->file->path, SQLITE_OPEN_READWRITE, &db) ?:
	     database__run(db, "PRAGMA journal_mode = DELETE");
	sqlite3_close(db);
	if (rc)
		return fail(err, "cannot merge %s into its recording: %s; write a copy with -o", wal,
			    sqlite3_errstr(rc));
	return 0;
}

int output_db__become_copy(struct output_db *out, struct input_file *original, GError **err)
{
	static const char end[] =
		"DELETE FROM symbols WHERE id NOT IN (SELECT symbol FROM locations WHERE symbol\n"
		"  UNION ALL SELECT symbol FROM inlined_calls);"
		"COMMIT; PRAGMA journal_mode = DELETE";
	bool in_place = output_file__would_replace(out->file, original->name);

	if (in_place && check_all_copied(out, original, err))
		return -1;
	for (int table = 0; table < NR_TABLES; table++)
		if (copy_table(out, original, table, err))
			return -1;
	drop_statements(out);
	if (check(out, database__run(out->db, end), err))
		return -1;
	sqlite3_close(g_steal_pointer(&out->db));
	if (!in_place)
		return output_file__publish(out->file, err);
	return merge_old_wal(out, err) ?: output_file__replace(out->file, err);
}

static void merge_wal(struct output_db *out)
{
	if (checkpoint(out, SQLITE_CHECKPOINT_FULL) == SQLITE_BUSY)
		notice("%s is being read, so its end stays in %s-wal; keep the two together",
		       out->name, out->name);

	/* This fails while a reader is attached. The file then stays in WAL mode, which is fine. */
	sqlite3_busy_timeout(out->db, 0);
	database__run(out->db, "PRAGMA journal_mode = DELETE");
}

/*
 * SQLite does not clean up after a file that was removed, moved or overwritten. A WAL that stayed
 * behind would be applied to whatever file takes the name.
 */
static void remove_stray_wal(struct output_db *out, bool file_is_gone)
{
	sqlite3_db_config(out->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	if (file_is_gone || !checkpoint(out, SQLITE_CHECKPOINT_FULL))
		output_file__remove_side_files(out->file);
}

static void prepare_to_close(struct output_db *out)
{
	if (check_size(out, NULL))
		remove_stray_wal(out, true);
	else if (output_db__check_path(out, NULL))
		remove_stray_wal(out, output_file__is_unlinked(out->file));
	else if (out->failed)		/* Another write would only fail again. */
		sqlite3_db_config(out->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	else if (is_published(out))
		merge_wal(out);
}

void output_db__free(struct output_db *out)
{
	drop_statements(out);
	if (out->db)
		prepare_to_close(out);
	sqlite3_close(out->db);
	output_file__free(out->file);
	g_free(out->name);
	g_free(out);
}
