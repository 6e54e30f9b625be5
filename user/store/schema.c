// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "store/schema.h"

/*
 * Readers compare this text with a file's own, so any change to it is a new format. There are no
 * constraints or secondary indexes, since the collector would pay for them with every row.
 */
const struct table tables[NR_TABLES] = {
	[TABLE_META] = { "meta", "key TEXT PRIMARY KEY, value TEXT", "tt" },
	[TABLE_COUNTERS] = {
		"counters", "id INTEGER PRIMARY KEY, event TEXT, grp INT, is_clock INT", "itii"
	},
	[TABLE_INTERVALS] = {
		"intervals", "id INTEGER PRIMARY KEY, start_ns INT, end_ns INT, last_count INT,\n"
		"  last_balance INT, last_loss INT, last_sample INT", "iiiiiii"
	},
	[TABLE_COUNTS] = { "counts", "interval INT, thread INT, cgroup INT", "inn", true },
	[TABLE_BALANCES] = { "balances", "interval INT, kind INT", "ii", true },
	[TABLE_LOSSES] = { "losses", "interval INT, kind INT, cpu INT, amount INT", "iiii" },
	[TABLE_SAMPLES] = {
		"samples", "interval INT, thread INT, cgroup INT, frame INT, count INT, period INT",
		"inniii"
	},
	[TABLE_THREADS] = {
		"threads", "id INTEGER PRIMARY KEY, process INT, parent INT, tid INT, pid INT,\n"
		"  comm TEXT, origin INT, start_ns INT, end_ns INT,\n"
		"  first_comm TEXT, renamed_ns INT", "inniitinntn"
	},
	[TABLE_RENAMES] = { "renames", "thread INT, time_ns INT, old_comm TEXT", "nnt" },
	[TABLE_CGROUPS] = {
		"cgroups", "id INTEGER PRIMARY KEY, parent INT, path TEXT, created_ns INT,\n"
		"  removed_ns INT", "intnn"
	},
	[TABLE_FILES] = {
		"files", "id INTEGER PRIMARY KEY, path TEXT, dev_major INT, dev_minor INT,\n"
		"  inode INT, status INT, build_id BLOB, content_id BLOB", "itiiiibb"
	},
	[TABLE_MAPPINGS] = {
		"mappings", "process INT, pid INT, tid INT, time_ns INT, addr INT, len INT,\n"
		"  file_offset INT, prot INT, shared INT, file INT", "niiniiiiin"
	},
	[TABLE_BINARIES] = {
		"binaries", "id INTEGER PRIMARY KEY, path TEXT, kind INT, status INT,\n"
		"  build_id BLOB, content_id BLOB", "itiibb"
	},
	[TABLE_SYMBOLS] = {
		"symbols", "id INTEGER PRIMARY KEY, binary INT, name TEXT, linkage_name TEXT,\n"
		"  addr INT, size INT, code_hash INT", "iittiin"
	},
	[TABLE_SOURCES] = { "sources", "id INTEGER PRIMARY KEY, path TEXT", "it" },
	[TABLE_LOCATIONS] = {
		"locations", "id INTEGER PRIMARY KEY, binary INT, file_offset INT, resolved INT,\n"
		"  addr INT, symbol INT, source INT, line INT", "iiiiinnn"
	},
	[TABLE_FRAMES] = { "frames", "id INTEGER PRIMARY KEY, caller INT, location INT", "ini" },
};

unsigned int table__width(const struct table *table, const struct counter_set *counters)
{
	return strlen(table->kinds) + (table->has_values ? counters->nr_values : 0);
}

char *table__create_sql(const struct table *table, const struct counter_set *counters)
{
	GString *sql = g_string_new(NULL);

	g_string_printf(sql, "CREATE TABLE %s(%s", table->name, table->columns);
	if (table->has_values) {
		g_string_append(sql, ", on_cpu_ns INT");
		for (unsigned int i = 0; i < counters->nr_counters; i++)
			g_string_append_printf(sql, ", c%u INT", i);
	}
	return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

static void *configure(void *unused)
{
	/* Its statistics put a lock around every allocation. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	return NULL;
}

int database__open(const char *name, int flags, sqlite3 **db)
{
	static GOnce once = G_ONCE_INIT;

	g_once(&once, configure, NULL);
	return sqlite3_open_v2(name, db, flags | SQLITE_OPEN_NOMUTEX, NULL);
}
