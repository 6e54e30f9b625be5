// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "store/claim.h"
#include "store/part.h"

#define PATIENCE_MS	5000
#define MAKE_ONE	"make one with 'perfledger record'"

int part__damaged(const struct part *part, const char *how, GError **err)
{
	return fail(err, "%s is damaged (%s); copy it again, with its -wal file if it has one",
		    part->name, how);
}

static int check(const struct part *part, int rc, GError **err)
{
	if (!rc)
		return 0;
	if (rc == SQLITE_BUSY)
		return fail(err, "%s is locked by another program; close it there", part->name);
	if (rc == SQLITE_IOERR || rc == SQLITE_CANTOPEN)
		return fail(err, "cannot read %s: %s", part->name,
			    g_strerror(sqlite3_system_errno(part->db) ?: EIO));
	return part__damaged(part, sqlite3_errmsg(part->db), err);
}

static int cannot_read(const struct part *part, GError **err)
{
	return fail(err, "cannot read %s: %s%s", part->name, g_strerror(errno),
		    errno == ENOENT ? "; " MAKE_ONE :
		    errno == EACCES ? "; a recording is private to its owner, who can chown it" :
		    errno == EMFILE ? "; raise 'ulimit -n', or give fewer files" : "");
}

static int check_header(struct part *part, off_t size, bool has_log, GError **err)
{
	struct file_header header = {};
	ssize_t len = pread(part->fd, &header, sizeof(header), 0);
	uint32_t version = GUINT32_FROM_BE(header.user_version);

	if (len < 0)
		return cannot_read(part, err);
	if (!len)
		return fail(err, "%s is empty, not a recording; " MAKE_ONE, part->name);
	if (!memcmp(header.magic, "PERFILE2", 8) || !memcmp(header.magic, "2ELIFREP", 8))
		return fail(err, "%s is perf's data, not a recording; read it with 'perf report'",
			    part->name);
	if (memcmp(header.magic, "SQLite format 3", sizeof(header.magic)))
		return fail(err, "%s is not a recording; " MAKE_ONE, part->name);
	if (len < (ssize_t)sizeof(header))
		return part__damaged(part, "it is cut short", err);
	if (GUINT32_FROM_BE(header.application_id) != APPLICATION_ID)
		return fail(err, "%s is another program's SQLite file, not a recording; " MAKE_ONE,
			    part->name);
	if (version > FORMAT_VERSION)
		return fail(err, "%s has format %u, newer than %d; upgrade perfledger to read it",
			    part->name, version, FORMAT_VERSION);
	part->format = version;
	if (!has_log &&
	    size < (off_t)GUINT32_FROM_BE(header.nr_pages) * GUINT16_FROM_BE(header.page_size))
		return part__damaged(part, "it is cut short", err);
	return 0;
}

static void distrust(sqlite3 *db)
{
	sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_drop_modules(db, NULL);
}

/*
 * Only a file that a collector has needs SQLite's locks and shared memory. Without them, reading
 * makes no file, so it works in a read-only directory and on a full disk. A log that a killed
 * collector left is then indexed in private memory, which the exclusive mode asks for.
 */
static int connect(struct part *part, const char *path, bool live, bool has_log, GError **err)
{
	g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
	g_autofree char *uri = g_strconcat("file:", escaped,
					   live ? "" : has_log ? "?vfs=unix-none" : "?immutable=1",
					   NULL);
	int rc = database__open(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, &part->db);

	if (rc)
		return check(part, rc, err);
	distrust(part->db);
	sqlite3_busy_timeout(part->db, PATIENCE_MS);
	if (!live)
		rc = database__run(part->db, "PRAGMA locking_mode = EXCLUSIVE");
	rc = rc ?: database__run(part->db, "PRAGMA cell_size_check = ON; PRAGMA cache_size = -512;"
					   "BEGIN");
	return check(part, rc, err);
}

static int open_file(struct part *part, GError **err)
{
	g_autofree char *path = NULL, *log = NULL;
	struct stat st, log_st;
	bool live, has_log;

	if (stat(part->name, &st))
		return cannot_read(part, err);
	if (!S_ISREG(st.st_mode))
		return fail(err, "%s is %s, not a recording; name the file itself", part->name,
			    S_ISDIR(st.st_mode) ? "a directory" : "a device or pipe");
	path = realpath(part->name, NULL);
	part->fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	if (part->fd < 0)
		return cannot_read(part, err);
	if (strlen(path) > RECORDING_PATH_MAX)
		return fail(err, "the path of %s is too long for SQLite; move it", part->name);

	live = claim__is_held(part->fd);
	log = g_strconcat(path, "-wal", NULL);
	has_log = !stat(log, &log_st) && S_ISREG(log_st.st_mode) && log_st.st_size;
	if (fstat(part->fd, &st))
		return cannot_read(part, err);
	if (check_header(part, st.st_size, live || has_log, err))
		return -1;

	/* Closing any descriptor of a file would drop the locks that SQLite has on it. */
	if (!live) {
		close(part->fd);
		part->fd = -1;
	}
	return connect(part, path, live, has_log, err);
}

/*
 * Requiring our own CREATE TABLE text rules out views, computed columns and other ways to run
 * code. Format 1 broke its long lines after a comma.
 */
static int check_table(struct part *part, enum table_id table, GError **err)
{
	g_autofree char *sql = table__create_sql(&tables[table], part->format, part->counters);
	sqlite3_stmt *stmt;
	bool same;
	int rc;

	rc = sqlite3_prepare_v2(part->db, "SELECT min(replace(sql, ',\n  ', ', ') IS ?2)\n"
					  "FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE",
				-1, &stmt, NULL);
	if (rc)
		return check(part, rc, err);
	sqlite3_bind_text(stmt, 1, tables[table].name, -1, SQLITE_STATIC);
	sqlite3_bind_text(stmt, 2, sql, -1, SQLITE_STATIC);
	same = sqlite3_step(stmt) == SQLITE_ROW && sqlite3_column_int(stmt, 0);
	if (check(part, sqlite3_finalize(stmt), err))
		return -1;
	return same ? 0 : part__damaged(part, "a table is missing or altered", err);
}

static int prepare_scan(struct part *part, enum table_id table, GError **err)
{
	g_autofree char *sql = table__select_sql(&tables[table], part->format, part->counters);

	if (!part->borrowed && check_table(part, table, err))
		return -1;
	return check(part, sqlite3_prepare_v2(part->db, sql, -1, &part->scans[table], NULL), err);
}

int64_t part__scan(struct part *part, enum table_id table, int64_t first, int64_t last,
		   int (*fn)(struct part *part, sqlite3_stmt *row, void *arg, GError **err),
		   void *arg, GError **err)
{
	int64_t nr = 0, previous = 0;
	sqlite3_stmt *stmt;
	int ret = 0, rc;

	if (tables[table].since > part->format)
		return 0;
	if (!part->scans[table] && prepare_scan(part, table, err))
		return -1;
	stmt = part->scans[table];
	sqlite3_bind_int64(stmt, 1, first);
	sqlite3_bind_int64(stmt, 2, last);
	while (!ret && sqlite3_step(stmt) == SQLITE_ROW) {
		int64_t rowid = sqlite3_column_int64(stmt, 0);

		/* Pages that point at one another could give rows without end. */
		if (nr++ ? rowid <= previous : rowid < first)
			ret = part__damaged(part, "rows are out of order", err);
		else
			ret = fn(part, stmt, arg, err);
		previous = rowid;
	}
	rc = sqlite3_reset(stmt);
	return ret || check(part, rc, err) ? -1 : nr;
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

static int add_meta(struct part *part, sqlite3_stmt *row, void *arg, GError **err)
{
	g_hash_table_replace(part->meta, dup_text(row, COL(meta, key)),
			     dup_text(row, COL(meta, value)));
	return 0;
}

int part__load_meta(struct part *part, GError **err)
{
	return part__scan_all(part, TABLE_META, add_meta, NULL, err);
}

uint64_t part__meta_number(const struct part *part, const char *key)
{
	return g_ascii_strtoull(g_hash_table_lookup(part->meta, key) ?: "0", NULL, 10);
}

static int add_counter(struct part *part, sqlite3_stmt *row, void *arg, GError **err)
{
	GArray *counters = arg;
	struct counter counter = {
		.group = sqlite3_column_int(row, COL(counters, grp)),
		.is_clock = sqlite3_column_int(row, COL(counters, is_clock)),
		.is_enabled_clock = sqlite3_column_int(row, COL(counters, is_enabled_clock)),
	};

	if (column_u64(row, COL(counters, id)) != counters->len || counters->len == COUNTERS_MAX)
		return part__damaged(part, "its counters are misnumbered", err);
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

static int load(struct part *part, GError **err)
{
	g_autoptr(GArray) counters = g_array_new(FALSE, FALSE, sizeof(struct counter));

	g_array_set_clear_func(counters, clear_counter);
	if (part__scan_all(part, TABLE_COUNTERS, add_counter, counters, err))
		return -1;
	part->counters = counter_set__new((struct counter *)counters->data, counters->len);
	return part__load_meta(part, err);
}

static struct part *new_part(const char *name)
{
	struct part *part = g_new0(struct part, 1);

	part->name = g_strdup(name);
	part->fd = -1;
	part->meta = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return part;
}

struct part *part__open(const char *path, GError **err)
{
	struct part *part = new_part(path);

	if (open_file(part, err) || load(part, err))
		g_clear_pointer(&part, part__close);
	return part;
}

struct part *part__borrow(sqlite3 *db, const char *name, GError **err)
{
	struct part *part = new_part(name);

	part->db = db;
	part->format = FORMAT_VERSION;
	part->borrowed = true;
	if (load(part, err))
		g_clear_pointer(&part, part__close);
	return part;
}

void part__close(struct part *part)
{
	for (int i = 0; i < NR_TABLES; i++)
		sqlite3_finalize(part->scans[i]);
	if (!part->borrowed)
		sqlite3_close(part->db);
	if (part->fd >= 0)
		close(part->fd);
	counter_set__free(part->counters);
	g_hash_table_unref(part->meta);
	g_free(part->name);
	g_free(part);
}
