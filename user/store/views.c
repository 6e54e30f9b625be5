// SPDX-License-Identifier: GPL-2.0
/* The views for users' own SQL. perfledger itself reads only the tables. */
#include "store/mapping_runs.h"

#define SECONDS(column) "(" column " - (SELECT start_ns FROM origin)) / 1e9"

#define WHEN \
	"i.id AS interval, " SECONDS("i.start_ns") " AS start_s, " SECONDS("i.end_ns") " AS end_s"

#define THREAD_AND_CGROUP \
	"  LEFT JOIN threads t ON t.id = c.thread LEFT JOIN cgroups g ON g.id = c.cgroup"

/* The rows of counts summed by @keys, as c, once for each event, which is k. */
#define TOTALS(keys) \
	"  $COUNT AS count,\n" \
	"  $RAW AS raw,\n" \
	"  c.on_cpu_ns, $RUNNING AS running_ns\n" \
	"FROM (SELECT " keys ", $SUMS FROM all_counts\n" \
	"    JOIN intervals i ON i.id = interval GROUP BY " keys ") c\n" \
	"  LEFT JOIN cgroups g ON g.id = c.cgroup CROSS JOIN counters k\n"

/* Each $NAME is filled in by schema__views_sql(). */
static const char views[] =
	"CREATE VIEW origin AS SELECT coalesce(\n"
	"  (SELECT CAST(value AS INT) FROM meta WHERE key = 'start_monotonic_ns'),\n"
	"  (SELECT start_ns FROM intervals WHERE id = 1)) AS start_ns;"

	"CREATE VIEW all_counts AS SELECT * FROM counts UNION ALL\n"
	"SELECT interval, id, cgroup, NULL, $VALUES FROM threads WHERE interval;"

	/* The empty entry stands for the row's own mapping. SQLite has ->> only since 3.38. */
	"CREATE VIEW all_mappings AS SELECT m.process, m.pid, m.tid,\n"
	"  m.time_ns + coalesce(json_extract(e.value, '$[0]'), 0) AS time_ns,\n"
	"  coalesce(json_extract(e.value, '$[1]') * " G_STRINGIFY(MAPPING_PAGE) ", m.addr) AS addr,\n"
	"  coalesce(s.len, m.len) AS len, coalesce(s.file_offset, m.file_offset) AS file_offset,\n"
	"  coalesce(s.prot, m.prot) AS prot, coalesce(s.shared, m.shared) AS shared,\n"
	"  iif(s.id, s.file, m.file) AS file\n"
	"FROM mappings m CROSS JOIN json_each('[[]' || coalesce(',' || substr(m.more, 2), ']')) e\n"
	"  LEFT JOIN segments s ON s.id = json_extract(e.value, '$[2]');"

	"CREATE VIEW event_counts AS SELECT " WHEN ",\n"
	"  c.thread AS thread_id, t.process AS process_id, t.tid, t.pid, t.comm,\n"
	"  c.cgroup AS cgroup_id, g.path AS cgroup, k.event,\n"
	"  $RAW AS raw,\n"
	"  c.on_cpu_ns, $RUNNING AS running_ns\n"
	"FROM all_counts c JOIN intervals i ON i.id = c.interval\n"
	"  LEFT JOIN threads t ON t.id = c.thread LEFT JOIN cgroups g ON g.id = c.cgroup\n"
	"  CROSS JOIN counters k WHERE k.id IN ($EVENTS);"

	"CREATE VIEW thread_totals AS SELECT\n"
	"  c.thread AS thread_id, t.process AS process_id, t.tid, t.pid, t.comm,\n"
	"  c.cgroup AS cgroup_id, g.path AS cgroup, k.event,\n" TOTALS("thread, cgroup")
	"  LEFT JOIN threads t ON t.id = c.thread\n"
	"WHERE k.id IN ($EVENTS) ORDER BY thread_id, cgroup_id, event;"

	"CREATE VIEW cgroup_totals AS SELECT\n"
	"  c.cgroup AS cgroup_id, g.path AS cgroup, k.event,\n" TOTALS("cgroup")
	"WHERE k.id IN ($EVENTS) ORDER BY cgroup_id, event;"

	"CREATE VIEW balance AS SELECT " WHEN ",\n"
	"  CASE c.kind$BALANCES END AS kind, k.event,\n"
	"  $RAW AS raw,\n"
	"  c.on_cpu_ns, $RUNNING AS running_ns\n"
	"FROM balances c JOIN intervals i ON i.id = c.interval\n"
	"  CROSS JOIN counters k WHERE c.cpu IS NULL AND k.id IN ($EVENTS);"

	"CREATE VIEW cpu_balance AS SELECT " WHEN ", c.cpu,\n"
	"  CASE c.kind$BALANCES ELSE 'rows' END AS kind, k.event,\n"
	"  $RAW AS raw,\n"
	"  c.on_cpu_ns, $RUNNING AS running_ns$STATS\n"
	"FROM balances c JOIN intervals i ON i.id = c.interval\n"
	"  CROSS JOIN counters k WHERE c.cpu IS NOT NULL AND k.id IN ($EVENTS);"

	"CREATE VIEW per_cpu_totals AS SELECT c.cpu,\n"
	"  c.thread AS thread_id, t.process AS process_id, t.tid, t.pid, t.comm,\n"
	"  c.cgroup AS cgroup_id, g.path AS cgroup, k.event,\n" TOTALS("cpu, thread, cgroup")
	"  LEFT JOIN threads t ON t.id = c.thread\n"
	"WHERE c.cpu IS NOT NULL AND k.id IN ($EVENTS) ORDER BY cpu, thread_id, cgroup_id, event;"

	"CREATE VIEW stats AS SELECT " WHEN ",\n"
	"  c.thread AS thread_id, t.process AS process_id, t.tid, t.pid, t.comm,\n"
	"  c.cgroup AS cgroup_id, g.path AS cgroup, c.on_cpu_ns$STATS\n"
	"FROM all_counts c JOIN intervals i ON i.id = c.interval\n" THREAD_AND_CGROUP "\n"
	"UNION ALL SELECT " WHEN ",\n"
	"  c.thread, t.process, t.tid, t.pid, t.comm, c.cgroup, g.path, 0$IDLE_STATS\n"
	"FROM (SELECT *, lead(interval, 1, 1 << 62) OVER (PARTITION BY thread, cgroup\n"
	"    ORDER BY interval) AS until FROM idle_threads) c\n"
	"  CROSS JOIN intervals i ON c.state AND i.id >= c.interval AND i.id < c.until\n"
	THREAD_AND_CGROUP ";"

	"CREATE VIEW wait_causes AS SELECT " WHEN ",\n"
	"  c.thread AS thread_id, t.process AS process_id, t.tid, t.pid, t.comm,\n"
	"  c.cgroup AS cgroup_id, g.path AS cgroup, CASE c.state$WAIT_STATES END AS state,\n"
	"  CASE c.cause$WAIT_CAUSES END AS cause, c.by_tid, c.by_pid, c.by_name,\n"
	"  b.path AS by_cgroup, c.count, c.duration AS wait_ns\n"
	"FROM causes c JOIN intervals i ON i.id = c.interval\n" THREAD_AND_CGROUP "\n"
	"  LEFT JOIN cgroups b ON b.id = c.by_cgroup;"

	"CREATE VIEW thread_stats AS SELECT thread_id, process_id, tid, pid, comm, cgroup_id, cgroup,\n"
	"  sum(on_cpu_ns) AS on_cpu_ns$STAT_TOTALS\n"
	"FROM stats WHERE thread_id GROUP BY thread_id, cgroup_id;"

	"CREATE VIEW cgroup_stats AS SELECT cgroup_id, cgroup,\n"
	"  sum(on_cpu_ns) AS on_cpu_ns$STAT_TOTALS\n"
	"FROM stats GROUP BY cgroup_id;"

	"CREATE VIEW lost AS SELECT " WHEN ",\n"
	"  CASE l.kind$LOSSES END AS kind, nullif(l.cpu, -1) AS cpu, l.amount\n"
	"FROM losses l JOIN intervals i ON i.id = l.interval;"

	"CREATE VIEW tasks AS SELECT id AS thread_id, process AS process_id, parent AS parent_id,\n"
	"  tid, pid, comm, CASE origin$ORIGINS END AS origin,\n"
	"  " SECONDS("threads.start_ns") " AS start_s, " SECONDS("end_ns") " AS end_s\n"
	"FROM threads;"

	"CREATE VIEW processes AS SELECT t.id AS process_id,\n"
	"  coalesce(t.parent, p.found_parent) AS parent_id, t.pid, t.comm,\n"
	"  CASE t.origin$ORIGINS END AS origin, a.argv, a.argv_cut,\n"
	"  " SECONDS("t.start_ns") " AS start_s,\n"
	"  " SECONDS("iif(p.process, p.end_ns, t.end_ns)") " AS end_s,\n"
	"  iif(p.wait_status & 127, NULL, p.wait_status >> 8) AS exit_code,\n"
	"  nullif(p.wait_status & 127, 0) AS signal\n"
	"FROM threads t LEFT JOIN programs p ON p.process = t.id\n"
	"  LEFT JOIN programs a ON a.process = coalesce(p.argv_of, p.process, t.parent)\n"
	"WHERE t.id = t.process;"

	"CREATE VIEW name_changes AS SELECT t.id AS thread_id, t.tid, t.pid,\n"
	"  " SECONDS("r.time_ns") " AS time_s, r.old_comm,\n"
	"  lead(r.old_comm, 1, t.comm) OVER (PARTITION BY t.id ORDER BY r.time_ns) AS new_comm\n"
	"FROM (SELECT * FROM renames UNION ALL\n"
	"    SELECT id, renamed_ns, first_comm FROM threads WHERE renamed_ns) r\n"
	"  JOIN threads t ON t.id = r.thread;"

	"CREATE VIEW maps AS SELECT m.process AS process_id, m.pid, m.tid, t.comm,\n"
	"  " SECONDS("m.time_ns") " AS time_s,\n"
	"  printf('0x%x', m.addr) AS address, m.len AS length, m.file_offset,\n"
	"  iif(m.prot & 1, 'r', '-') || iif(m.prot & 2, 'w', '-') || iif(m.prot & 4, 'x', '-')\n"
	"    || iif(m.shared, 's', 'p') AS prot,\n"
	"  f.path, f.dev_major || ':' || f.dev_minor AS device, f.inode,\n"
	"  nullif(lower(hex(f.build_id)), '') AS build_id,\n"
	"  nullif(lower(hex(f.content_id)), '') AS content_id,\n"
	"  CASE f.status$STATUSES END AS status\n"
	"FROM all_mappings m LEFT JOIN files f ON f.id = m.file\n"
	"  LEFT JOIN threads t ON t.id = m.process;"

	"CREATE VIEW code AS SELECT l.id AS location_id, b.path AS binary,\n"
	"  nullif(lower(hex(b.build_id)), '') AS build_id, l.file_offset,\n"
	"  s.name AS symbol, l.addr - s.addr AS symbol_offset, f.path AS source, l.line,\n"
	"  CASE WHEN NOT l.resolved THEN 'pending' WHEN l.symbol IS NULL\n"
	"    THEN CASE b.status$SYMBOLS END END AS why_unnamed\n"
	"FROM locations l JOIN binaries b ON b.id = l.binary\n"
	"  LEFT JOIN symbols s ON s.id = l.symbol LEFT JOIN sources f ON f.id = l.source;"

	"CREATE VIEW profile AS SELECT " WHEN ",\n"
	"  s.thread AS thread_id, t.process AS process_id, t.tid, t.pid, t.comm,\n"
	"  s.cgroup AS cgroup_id, g.path AS cgroup, s.frame AS stack_id, c.*,\n"
	"  s.count AS samples, s.period, CASE s.stack_end$ENDS END AS stack_end\n"
	"FROM samples s JOIN intervals i ON i.id = s.interval\n"
	"  JOIN frames f ON f.id = s.frame JOIN code c ON c.location_id = f.location\n"
	"  LEFT JOIN threads t ON t.id = s.thread LEFT JOIN cgroups g ON g.id = s.cgroup\n"
	"WHERE s.profile = 0;"

	"CREATE VIEW wait_profile AS SELECT " WHEN ",\n"
	"  s.thread AS thread_id, t.process AS process_id, t.tid, t.pid, t.comm,\n"
	"  s.cgroup AS cgroup_id, g.path AS cgroup, s.frame AS stack_id,\n"
	"  s.count AS samples, s.period AS wait_ns, CASE s.stack_end$ENDS END AS stack_end\n"
	"FROM samples s JOIN intervals i ON i.id = s.interval\n"
	"  LEFT JOIN threads t ON t.id = s.thread LEFT JOIN cgroups g ON g.id = s.cgroup\n"
	"WHERE s.profile = 1;"

	"CREATE VIEW stacks AS WITH RECURSIVE walk(stack_id, depth, frame) AS (\n"
	"  SELECT DISTINCT frame, 0, frame FROM samples UNION ALL\n"
	"  SELECT stack_id, depth + 1, caller FROM walk JOIN frames ON id = frame WHERE caller < id)\n"
	"SELECT stack_id, depth, c.* FROM walk JOIN frames f ON f.id = frame\n"
	"  JOIN code c ON c.location_id = f.location;"

	"CREATE VIEW inlined AS WITH RECURSIVE walk(location_id, depth, call) AS (\n"
	"  SELECT id, 0, inlined_call FROM locations WHERE inlined_call UNION ALL\n"
	"  SELECT location_id, depth + 1, caller FROM walk JOIN inlined_calls ON id = call\n"
	"    WHERE caller < id)\n"
	"SELECT location_id, depth, s.name AS symbol, f.path AS call_source, c.line AS call_line\n"
	"FROM walk JOIN inlined_calls c ON c.id = call JOIN symbols s ON s.id = c.symbol\n"
	"  LEFT JOIN sources f ON f.id = c.source;";

static void fill_names(GString *sql, const char *slot, const char *const *names, int nr)
{
	g_autoptr(GString) arms = g_string_new(NULL);

	for (int i = 0; i < nr; i++)
		g_string_append_printf(arms, " WHEN %d THEN '%s'", i, names[i]);
	g_string_replace(sql, slot, arms->str, 0);
}

/* An event goes by the id of its first counter. */
static unsigned int event_id(const struct recorded_event *event)
{
	return event->sources[0].value - 1;
}

static void append_value(GString *sql, unsigned int value)
{
	if (value == VALUE_ON_CPU)
		g_string_append(sql, "c.on_cpu_ns");
	else
		g_string_append_printf(sql, "c.c%u", value - 1);
}

static void append_sum(GString *sql, const struct recorded_event *event, bool of_clocks)
{
	for (unsigned int i = 0; i < event->nr_sources; i++) {
		g_string_append(sql, i ? " + " : "");
		append_value(sql, of_clocks ? event->sources[i].clock : event->sources[i].value);
	}
}

static void append_raw(GString *sql, const struct recorded_event *event)
{
	append_sum(sql, event, false);
}

static void append_running(GString *sql, const struct recorded_event *event)
{
	append_sum(sql, event, true);
}

/* The count that recorded_event__estimate() gives. Division by zero gives NULL: not counted. */
static void append_count(GString *sql, const struct recorded_event *event)
{
	unsigned int enabled = event->sources->enabled;

	if (!event->multiplexed) {
		append_raw(sql, event);
		return;
	}

	g_string_append(sql, "CASE WHEN c.on_cpu_ns AND NOT ");
	append_value(sql, enabled);
	g_string_append(sql, " THEN NULL");
	for (unsigned int i = 0; i < event->nr_sources; i++) {
		g_string_append(sql, " WHEN ");
		append_value(sql, event->sources[i].clock);
		g_string_append(sql, " >= (1 - " G_STRINGIFY(CLOCK_TOLERANCE) ") * ");
		append_value(sql, enabled);
		g_string_append(sql, " THEN ");
		append_value(sql, event->sources[i].value);
	}
	g_string_append(sql, " ELSE CAST(round(1.0 * (");
	append_raw(sql, event);
	g_string_append(sql, ") * ");
	append_value(sql, enabled);
	g_string_append(sql, " / (");
	append_running(sql, event);
	g_string_append(sql, ")) AS INT) END");
}

static void fill_by_event(GString *sql, const char *slot, const struct counter_set *set,
			  void (*append)(GString *sql, const struct recorded_event *event))
{
	g_autoptr(GString) choice = g_string_new("CASE k.id");

	for (unsigned int i = 0; i < set->nr_events; i++) {
		g_string_append_printf(choice, " WHEN %u THEN ", event_id(&set->events[i]));
		append(choice, &set->events[i]);
	}
	g_string_append(choice, " END");
	g_string_replace(sql, slot, set->nr_events ? choice->str : "NULL", 0);
}

static void fill_sums(GString *sql, const struct counter_set *set)
{
	g_autoptr(GString) sums = g_string_new("sum(on_cpu_ns) AS on_cpu_ns");

	for (unsigned int i = 0; i < set->nr_counters - set->nr_stats; i++)
		g_string_append_printf(sums, ", sum(c%u) AS c%u", i, i);
	g_string_replace(sql, "$SUMS", sums->str, 0);
}

static void fill_values(GString *sql, const struct counter_set *set)
{
	g_autoptr(GString) values = g_string_new(NULL);

	schema__append_values(values, set, "");
	g_string_replace(sql, ", $VALUES", values->str, 0);
}

/* A stat of an interval that a thread slept through. */
static void append_idle_stat(GString *sql, const struct counter_set *set, enum task_stat stat)
{
	if (!set->stat_values[stat] || task_stat__is(stat, STAT_IS_SPARSE))
		g_string_append(sql, ", NULL");
	else if (stat >= STAT_SLEEPING && stat <= STAT_STOPPED)
		g_string_append_printf(sql, ", (c.state = %d) * (i.end_ns - i.start_ns)",
				       stat - STAT_RUNNABLE);
	else
		g_string_append(sql, stat == STAT_LIFETIME ? ", i.end_ns - i.start_ns" : ", 0");
}

/* A stat that the recording lacks is NULL, so that a query works on any recording. */
static void fill_stats(GString *sql, const struct counter_set *set)
{
	g_autoptr(GString) columns = g_string_new(NULL), totals = g_string_new(NULL);
	g_autoptr(GString) idle = g_string_new(NULL);

	for_each_stat(stat) {
		const char *name = task_stat__name(stat);

		if (stat_infos[stat].compute ||
		    (task_stat__is(stat, STAT_IS_BUCKET) && !set->stat_values[stat]))
			continue;
		g_string_append_printf(columns, ", %s%s", set->stat_values[stat] ? "c." : "NULL AS ",
				       name);
		append_idle_stat(idle, set, stat);
		g_string_append_printf(totals, ", %s(%s) AS %s",
				       task_stat__is(stat, STAT_IS_MAX) ? "max" : "sum", name, name);
	}
	g_string_replace(sql, "$IDLE_STATS", idle->str, 0);
	g_string_replace(sql, "$STATS", columns->str, 0);
	g_string_replace(sql, "$STAT_TOTALS", totals->str, 0);
}

char *schema__views_sql(const struct counter_set *set)
{
	g_autoptr(GString) ids = g_string_new(NULL);
	GString *sql = g_string_new(views);

	for (unsigned int i = 0; i < set->nr_events; i++)
		g_string_append_printf(ids, "%s%u", i ? ", " : "", event_id(&set->events[i]));
	g_string_replace(sql, "$EVENTS", ids->str, 0);
	fill_by_event(sql, "$COUNT", set, append_count);
	fill_by_event(sql, "$RAW", set, append_raw);
	fill_by_event(sql, "$RUNNING", set, append_running);
	fill_sums(sql, set);
	fill_values(sql, set);
	fill_stats(sql, set);
	fill_names(sql, "$BALANCES", balance_kind_names, NR_BALANCE_KINDS);
	fill_names(sql, "$WAIT_STATES", wait_state_names, NR_WAIT_STATES);
	fill_names(sql, "$WAIT_CAUSES", wait_cause_names, NR_WAIT_CAUSES);
	fill_names(sql, "$LOSSES", loss_kind_names, NR_LOSS_KINDS);
	fill_names(sql, "$ORIGINS", thread_origin_names, NR_THREAD_ORIGINS);
	fill_names(sql, "$STATUSES", file_status_names, NR_FILE_STATUSES);
	fill_names(sql, "$ENDS", stack_end_names, NR_STACK_ENDS);
	fill_names(sql, "$SYMBOLS", symbols_status_names, NR_SYMBOLS_STATUSES);
	return g_string_free(sql, FALSE);
}
