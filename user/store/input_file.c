// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "store/input_file.h"
#include "store/output_file.h"

#define BUSY_TIMEOUT_MS	5000
#define HOW_TO_RECORD	"make one with 'perfledger record'"

int input_file__damaged(const struct input_file *input, const char *how, GError **err)
{
	return fail(err, "%s is damaged (%s); copy it again, with its -wal file if it has one",
		    input->name, how);
}

static int check(const struct input_file *input, int rc, GError **err)
{
	if (!rc)
		return 0;
	if (rc == SQLITE_NOMEM)
		return fail(err, "out of memory while reading %s; raise 'ulimit -v', or free some",
			    input->name);
	if (rc == SQLITE_BUSY)
		return fail(err, "%s is locked by another program; close it there", input->name);
	if (rc == SQLITE_IOERR || rc == SQLITE_CANTOPEN)
		return fail(err, "cannot read %s: %s", input->name,
			    g_strerror(sqlite3_system_errno(input->db) ?: EIO));
	return input_file__damaged(input, sqlite3_errmsg(input->db), err);
}

static int cannot_read(const struct input_file *input, GError **err)
{
	return fail(err, "cannot read %s: %s%s", input->name, g_strerror(errno),
		    errno == ENOENT ? "; " HOW_TO_RECORD :
		    errno == EACCES ? "; a recording is private to its owner, who can chown it" :
		    errno == EMFILE ? "; raise 'ulimit -n', or give fewer files" : "");
}

static int check_header(struct input_file *input, off_t size, bool has_wal, GError **err)
{
	struct file_header header = {};
	ssize_t len = pread(input->fd, &header, sizeof(header), 0);
	uint32_t version = GUINT32_FROM_BE(header.user_version);

	if (len < 0)
		return cannot_read(input, err);
	if (!len)
		return fail(err, "%s is empty, not a recording; " HOW_TO_RECORD, input->name);
	if (!memcmp(header.magic, "PERFILE2", 8) || !memcmp(header.magic, "2ELIFREP", 8))
		return fail(err, "%s is perf's data, not a recording; read it with 'perf report'",
			    input->name);
	if (memcmp(header.magic, "SQLite format 3", sizeof(header.magic)))
		return fail(err, "%s is not a recording; " HOW_TO_RECORD, input->name);
	if (len < (ssize_t)sizeof(header))
		return input_file__damaged(input, "it is cut short", err);
	if (GUINT32_FROM_BE(header.application_id) != APPLICATION_ID)
		return fail(err, "%s is another program's SQLite file, not a recording; " HOW_TO_RECORD,
			    input->name);
	if (version > FORMAT_VERSION)
		return fail(err, "%s has format %u, newer than %d; upgrade perfledger to read it",
			    input->name, version, FORMAT_VERSION);
	input->format = version;
	if (!has_wal &&
	    size < (off_t)GUINT32_FROM_BE(header.nr_pages) * GUINT16_FROM_BE(header.page_size))
		return input_file__damaged(input, "it is cut short", err);
	return 0;
}

static void harden(sqlite3 *db)
{
	sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_drop_modules(db, NULL);
}

/*
 * Only a file that is still being written needs SQLite's locks and shared memory. Any other is
 * opened without them, so that reading creates no file, and works in a read-only directory or on a
 * full disk. Exclusive locking mode makes SQLite index a killed collector's WAL in private memory.
 */
static int connect(struct input_file *input, const char *path, bool live, bool has_wal,
		   GError **err)
{
	g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
	g_autofree char *uri = g_strconcat("file:", escaped,
					   live ? "" : has_wal ? "?vfs=unix-none" : "?immutable=1",
					   NULL);
	int rc = database__open(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, &input->db);

	if (rc)
		return check(input, rc, err);
	harden(input->db);
	sqlite3_busy_timeout(input->db, BUSY_TIMEOUT_MS);
	if (!live)
		rc = database__run(input->db, "PRAGMA locking_mode = EXCLUSIVE");
	rc = rc ?: database__run(input->db, "PRAGMA cell_size_check = ON; PRAGMA cache_size = -512;"
					    "BEGIN");
	return check(input, rc, err);
}

static int open_file(struct input_file *input, GError **err)
{
	g_autofree char *path = NULL, *wal = NULL;
	struct stat st, wal_st;
	bool live, has_wal;

	if (stat(input->name, &st))
		return cannot_read(input, err);
	if (!S_ISREG(st.st_mode))
		return fail(err, "%s is %s, not a recording; name the file itself", input->name,
			    S_ISDIR(st.st_mode) ? "a directory" : "a device or pipe");
	path = realpath(input->name, NULL);
	input->fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	if (input->fd < 0)
		return cannot_read(input, err);
	if (strlen(path) > RECORDING_PATH_MAX)
		return fail(err, "the path of %s is too long for SQLite; move it", input->name);

	live = output_file__is_locked(input->fd);
	wal = g_strconcat(path, "-wal", NULL);
	has_wal = !stat(wal, &wal_st) && S_ISREG(wal_st.st_mode) && wal_st.st_size;
	if (fstat(input->fd, &st))
		return cannot_read(input, err);
	if (check_header(input, st.st_size, live || has_wal, err))
		return -1;

	/* Closing any descriptor of a file would drop the locks that SQLite has on it. */
	if (!live) {
		close(input->fd);
		input->fd = -1;
	}
	return connect(input, path, live, has_wal, err);
}

/*
 * Requiring our own CREATE TABLE text rules out views, computed columns and other ways to run
 * code. Format 1 broke its long lines after a comma.
 */
static int check_table(struct input_file *input, enum table_id table, GError **err)
{
	g_autofree char *sql = table__create_sql(&tables[table], input->format, input->counters);
	sqlite3_stmt *stmt;
	bool same;
	int rc;

	rc = sqlite3_prepare_v2(input->db, "SELECT min(replace(sql, ',\n  ', ', ') IS ?2)\n"
					   "FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE",
				-1, &stmt, NULL);
	if (rc)
		return check(input, rc, err);
	sqlite3_bind_text(stmt, 1, tables[table].name, -1, SQLITE_STATIC);
	sqlite3_bind_text(stmt, 2, sql, -1, SQLITE_STATIC);
	same = sqlite3_step(stmt) == SQLITE_ROW && sqlite3_column_int(stmt, 0);
	if (check(input, sqlite3_finalize(stmt), err))
		return -1;
	return same ? 0 : input_file__damaged(input, "a table is missing or altered", err);
}

/* Frees @sql. */
static int prepare_scan(struct input_file *input, enum table_id table, char *sql, sqlite3_stmt **stmt,
			GError **err)
{
	int ret = input->borrowed ? 0 : check_table(input, table, err);

	ret = ret ?: check(input, sqlite3_prepare_v2(input->db, sql, -1, stmt, NULL), err);
	g_free(sql);
	return ret;
}

static int64_t run_scan(struct input_file *input, sqlite3_stmt *stmt, int64_t first, int64_t last,
			row_fn_t fn, void *arg, GError **err)
{
	int64_t nr = 0, previous = 0;
	int ret = 0, rc;

	sqlite3_bind_int64(stmt, 1, first);
	sqlite3_bind_int64(stmt, 2, last);
	while (!ret && sqlite3_step(stmt) == SQLITE_ROW) {
		int64_t rowid = sqlite3_column_int64(stmt, 0);

		/* In a damaged file, pages that form a cycle would yield rows for ever. */
		if (nr++ ? rowid <= previous : rowid < first)
			ret = input_file__damaged(input, "rows are out of order", err);
		else
			ret = fn(input, stmt, arg, err);
		previous = rowid;
	}
	rc = sqlite3_reset(stmt);
	return ret || check(input, rc, err) ? -1 : nr;
}

int64_t input_file__scan(struct input_file *input, enum table_id table, int64_t first, int64_t last,
			 row_fn_t fn, void *arg, GError **err)
{
	if (tables[table].since > input->format)
		return 0;
	if (!input->scans[table] &&
	    prepare_scan(input, table,
			 table__select_sql(&tables[table], input->format, input->counters, input->shifts),
			 &input->scans[table], err))
		return -1;
	return run_scan(input, input->scans[table], first, last, fn, arg, err);
}

int64_t input_file__scan_new_threads(struct input_file *input, int64_t first, int64_t last,
				     row_fn_t fn, void *arg, GError **err)
{
	if (!input->new_threads &&
	    prepare_scan(input, TABLE_THREADS,
			 schema__select_new_threads_sql(input->counters, input->shifts),
			 &input->new_threads, err))
		return -1;
	return run_scan(input, input->new_threads, first, last, fn, arg, err);
}

const char *column_text(sqlite3_stmt *row, int column, GStringChunk *strings)
{
	const char *text = (const char *)sqlite3_column_text(row, column);
	g_autofree char *valid = NULL;

	if (!text)
		return NULL;
	if (!g_utf8_validate(text, -1, NULL))
		valid = text__to_utf8(text);
	return g_string_chunk_insert_const(strings, valid ?: text);
}

static char *dup_text(sqlite3_stmt *row, int column)
{
	return text__to_utf8((const char *)sqlite3_column_text(row, column) ?: "");
}

static int add_meta(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	g_hash_table_replace(input->meta, dup_text(row, COL(meta, key)),
			     dup_text(row, COL(meta, value)));
	return 0;
}

int input_file__load_meta(struct input_file *input, GError **err)
{
	return input_file__scan_all(input, TABLE_META, add_meta, NULL, err);
}

uint64_t input_file__meta_number(const struct input_file *input, const char *key)
{
	return g_ascii_strtoull(g_hash_table_lookup(input->meta, key) ?: "0", NULL, 10);
}

static enum task_stat last_stat(const GArray *counters)
{
	return counters->len ? g_array_index(counters, struct counter, counters->len - 1).stat :
			       STAT_NONE;
}

/* Stats come last, each once, in the order of their enum. */
static int add_stat(struct input_file *input, sqlite3_stmt *row, GArray *counters, GError **err)
{
	struct counter counter = { .event = dup_text(row, COL(counters, event)), .group = -1 };
	enum task_stat previous = last_stat(counters);

	counter.stat = task_stat__find(counter.event);
	g_array_append_val(counters, counter);
	if (counter.stat <= previous || stat_infos[counter.stat].compute)
		return input_file__damaged(input, "it has a statistic of no known kind", err);
	return 0;
}

static int add_counter(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	GArray *counters = arg;
	struct counter counter = {
		.group = sqlite3_column_int(row, COL(counters, grp)),
		.is_clock = sqlite3_column_int(row, COL(counters, is_clock)),
		.is_enabled_clock = sqlite3_column_int(row, COL(counters, is_enabled_clock)),
	};
	bool is_stat = sqlite3_column_int(row, COL(counters, is_stat));

	if (column_u64(row, COL(counters, id)) != counters->len ||
	    (!is_stat && (counters->len == COUNTERS_MAX || last_stat(counters))))
		return input_file__damaged(input, "its counters are misnumbered", err);
	if (is_stat)
		return add_stat(input, row, counters, err);
	counter.event = dup_text(row, COL(counters, event));
	if (sqlite3_column_type(row, COL(counters, cpus)) != SQLITE_NULL)
		counter.cpus = dup_text(row, COL(counters, cpus));
	g_array_append_val(counters, counter);
	return 0;
}

static void clear_counter(void *counter)
{
	g_free((char *)((struct counter *)counter)->event);
	g_free((char *)((struct counter *)counter)->cpus);
}

static int load(struct input_file *input, GError **err)
{
	g_autoptr(GArray) counters = g_array_new(FALSE, FALSE, sizeof(struct counter));

	g_array_set_clear_func(counters, clear_counter);
	if (input_file__scan_all(input, TABLE_COUNTERS, add_counter, counters, err))
		return -1;
	input->counters = counter_set__new((struct counter *)counters->data, counters->len);
	return input_file__load_meta(input, err);
}

static struct input_file *new_input(const char *name)
{
	struct input_file *input = g_new0(struct input_file, 1);

	input->name = g_strdup(name);
	input->fd = -1;
	input->meta = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return input;
}

struct input_file *input_file__open(const char *path, GError **err)
{
	struct input_file *input = new_input(path);

	if (open_file(input, err) || load(input, err))
		g_clear_pointer(&input, input_file__close);
	return input;
}

struct input_file *input_file__borrow(sqlite3 *db, const char *name, GError **err)
{
	struct input_file *input = new_input(name);

	input->db = db;
	input->format = FORMAT_VERSION;
	input->borrowed = true;
	if (load(input, err))
		g_clear_pointer(&input, input_file__close);
	return input;
}

void input_file__close(struct input_file *input)
{
	for (int i = 0; i < NR_TABLES; i++)
		sqlite3_finalize(input->scans[i]);
	sqlite3_finalize(input->new_threads);
	if (!input->borrowed)
		sqlite3_close(input->db);
	if (input->fd >= 0)
		close(input->fd);
	counter_set__free(input->counters);
	g_hash_table_unref(input->meta);
	g_free(input->name);
	g_free(input);
}
