// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/error.h"
#include "output/stream.h"
#include "store/claim.h"
#include "store/part.h"
#include "store/sink.h"

/* How long to wait for a lock. A reader holds one only while it opens the file, or at our close. */
#define PATIENCE_MS 2000

struct sink {
	char *name;
	const struct counter_set *counters;
	struct claim *claim;
	sqlite3 *db;
	struct inserter *inserter;
	struct recording *recording;
	bool failed;
};

static bool is_published(const struct sink *sink)
{
	return sink->claim && !sink->claim->draft;
}

int sink__check_path(const struct sink *sink, GError **err)
{
	return is_published(sink) ? claim__check_path(sink->claim, sink->name, err) : 0;
}

/* A checkpoint would extend a truncated file again, and leave a hole in it. */
static int check_size(struct sink *sink, GError **err)
{
	if (!is_published(sink) || !claim__has_shrunk(sink->claim))
		return 0;
	return fail(err, "%s was truncated or overwritten while it was being recorded; to bound its size, use --rotate and --keep",
		    sink->name);
}

static int check(struct sink *sink, int rc, GError **err)
{
	int cause = rc == SQLITE_FULL ? ENOSPC : 0;

	if (!rc)
		return 0;
	if (check_size(sink, err))
		return -1;
	if (rc == SQLITE_IOERR || rc == SQLITE_CANTOPEN)
		cause = sqlite3_system_errno(sink->db) ?: errno;
	sink->failed = true;
	return fail(err, "cannot write %s: %s; %s", sink->name,
		    cause ? g_strerror(cause) : sqlite3_errmsg(sink->db),
		    cause == EFBIG ? "raise 'ulimit -f', or keep files small with --rotate" :
		    !sink->claim ? "set TMPDIR to a directory with room" :
		    sink->claim->draft ? "choose another output with -o" :
		    "it keeps the intervals committed before this; make room, or record elsewhere");
}

static int connect(struct sink *sink)
{
	const struct claim *claim = sink->claim;
	int rc;

	/* With no name, SQLite keeps what outgrows its cache in a file that is already unlinked. */
	rc = database__open(claim ? claim->draft ?: claim->target : "", SQLITE_OPEN_READWRITE,
			    &sink->db);
	if (rc)
		return rc;
	sink->inserter = inserter__new(sink->db, sink->counters);
	sqlite3_busy_timeout(sink->db, PATIENCE_MS);
	/* Each page costs four system calls on its way through the log, whatever its size. */
	database__run(sink->db, "PRAGMA page_size = 8192; PRAGMA secure_delete = OFF");
	if (!claim)
		return database__run(sink->db, "PRAGMA journal_mode = OFF");

	/* A draft is synced once, when it is published. */
	rc = database__run(sink->db, claim->draft ? "PRAGMA synchronous = OFF" :
						    "PRAGMA synchronous = FULL");
	return rc ?: database__run(sink->db, "PRAGMA journal_mode = WAL;"
					     "PRAGMA wal_autocheckpoint = 0;"
					     "PRAGMA journal_size_limit = 4194304;"
					     "SELECT count(*) FROM sqlite_schema");
}

static void drop_statements(struct sink *sink)
{
	g_clear_pointer(&sink->recording, recording__close);
	g_clear_pointer(&sink->inserter, inserter__free);
}

static int create_schema(struct sink *sink)
{
	g_autofree char *views = schema__views_sql(sink->counters);
	g_autoptr(GString) sql = g_string_new(NULL);

	g_string_printf(sql, "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;",
			APPLICATION_ID, FORMAT_VERSION);
	for (int i = 0; i < NR_TABLES; i++) {
		g_autofree char *create = table__create_sql(&tables[i], FORMAT_VERSION, sink->counters);

		g_string_append_printf(sql, "%s;", create);
	}
	g_string_append_printf(sql, "%s COMMIT", views);
	return database__run(sink->db, sql->str);
}

struct sink *sink__new(const char *path, const struct counter_set *counters, GError **err)
{
	struct claim *claim = path ? claim__new(path, err) : NULL;
	struct sink *sink;

	if (path && !claim)
		return NULL;
	sink = g_new0(struct sink, 1);
	sink->name = g_strdup(path ?: "the temporary recording");
	sink->counters = counters;
	sink->claim = claim;
	if (check(sink, connect(sink) ?: create_schema(sink), err))
		g_clear_pointer(&sink, sink__free);
	return sink;
}

int sink__write(struct sink *sink, const struct batch *batch, GError **err)
{
	int rc = sqlite3_get_autocommit(sink->db) ? database__run(sink->db, "BEGIN IMMEDIATE") : 0;

	return check(sink, rc ?: inserter__insert(sink->inserter, batch), err);
}

static int store_size(void *size, int nr, char **values, char **names)
{
	*(uint64_t *)size *= g_ascii_strtoull(values[0], NULL, 10);
	return 0;
}

static int checkpoint(struct sink *sink, int mode)
{
	return sqlite3_wal_checkpoint_v2(sink->db, "main", mode, NULL, NULL);
}

int sink__commit(struct sink *sink, uint64_t *size, GError **err)
{
	int rc;

	if (check_size(sink, err))
		return -1;
	rc = sqlite3_get_autocommit(sink->db) ? 0 : database__run(sink->db, "COMMIT");

	/* A copy of the main file alone is then current. Passive, so no reader can hold us up. */
	if (!rc) {
		rc = checkpoint(sink, SQLITE_CHECKPOINT_PASSIVE);
		rc = rc == SQLITE_BUSY ? SQLITE_OK : rc;
	}
	if (check_size(sink, err))
		return -1;
	*size = 1;
	return check(sink, rc ?: sqlite3_exec(sink->db, "PRAGMA page_count; PRAGMA page_size",
					      store_size, size, NULL), err);
}

int sink__publish(struct sink *sink, GError **err)
{
	uint64_t size;

	if (!sink->claim || is_published(sink))
		return 0;
	if (sink__commit(sink, &size, err))
		return -1;

	/* SQLite finds its log by the file's name, so it must not have the file open. */
	drop_statements(sink);
	sqlite3_close(g_steal_pointer(&sink->db));
	return claim__publish(sink->claim, err) ?: check(sink, connect(sink), err);
}

#define LAST_INTERVAL "(SELECT max(id) FROM intervals)"
#define ADOPT(table, last) \
	"UPDATE " table " SET interval = " LAST_INTERVAL \
	" WHERE rowid > (SELECT " last " FROM intervals WHERE id = " LAST_INTERVAL ");" \
	"UPDATE intervals SET " last " = coalesce((SELECT max(rowid) FROM " table "), 0)" \
	" WHERE id = " LAST_INTERVAL ";"

int sink__adopt_late_rows(struct sink *sink, GError **err)
{
	return check(sink, database__run(sink->db, ADOPT("counts", "last_count")
						   ADOPT("balances", "last_balance")
						   ADOPT("losses", "last_loss")
						   ADOPT("samples", "last_sample")), err);
}

struct recording *sink__recording(struct sink *sink, GError **err)
{
	if (sink->recording)
		return recording__refresh(sink->recording, err) ? NULL : sink->recording;
	sink->recording = recording__borrow(sink->db, sink->name, err);
	return sink->recording;
}

static void fold_log(struct sink *sink)
{
	if (checkpoint(sink, SQLITE_CHECKPOINT_FULL) == SQLITE_BUSY)
		notice("%s is being read, so its end stays in %s-wal; keep the two together",
		       sink->name, sink->name);

	/* This fails while a reader is attached. The file stays in WAL mode, and is as good. */
	sqlite3_busy_timeout(sink->db, 0);
	database__run(sink->db, "PRAGMA journal_mode = DELETE");
}

/*
 * The file is no longer ours or no longer beside its log, so SQLite will not clean up. A log that
 * stayed would be applied to whatever file takes the name.
 */
static void remove_stray_log(struct sink *sink, bool file_is_gone)
{
	sqlite3_db_config(sink->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	if (file_is_gone || !checkpoint(sink, SQLITE_CHECKPOINT_FULL))
		claim__remove_side_files(sink->claim);
}

static void prepare_to_close(struct sink *sink)
{
	if (check_size(sink, NULL))
		remove_stray_log(sink, true);
	else if (sink__check_path(sink, NULL))
		remove_stray_log(sink, claim__is_unlinked(sink->claim));
	else if (sink->failed)		/* One more write could only fail again. */
		sqlite3_db_config(sink->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	else if (is_published(sink))
		fold_log(sink);
}

void sink__free(struct sink *sink)
{
	drop_statements(sink);
	if (sink->db)
		prepare_to_close(sink);
	sqlite3_close(sink->db);
	claim__free(sink->claim);
	g_free(sink->name);
	g_free(sink);
}
