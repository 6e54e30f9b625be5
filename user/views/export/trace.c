// SPDX-License-Identifier: GPL-2.0
/*
 * The JSON of trace events. Each row is a process with a counter for each track. A counter can
 * have no gap, so slices below it say when it was estimated or had no value.
 */
#include <math.h>

#include "query/order.h"
#include "query/tracks.h"
#include "views/export/trace.h"

/* Pids and tids are reused, so the trace numbers its processes itself. */
#define CAVEATS_PID	1
#define ROW_PID(row)	((row) + 2)

struct trace {
	struct export *export;
	struct trace_json json;
	GArray *tracks;
	size_t nr_rows;
	double *latest;		/* for each row and track */
};

static void print_slice(const struct trace *trace, size_t pid, const char *name,
			struct interval time)
{
	trace_json__open_slice(&trace->json, pid, pid, name, time);
	fputc('}', trace->json.out);
}

static void print_name(const struct trace *trace, size_t pid, const char *what, const char *name)
{
	trace_json__name(&trace->json, pid, pid, what, name);
}

static char *name_of(const struct task_key *key, unsigned int keys)
{
	g_autofree char *cgroup = key->cgroup ? cgroup__label(key->cgroup) : NULL;
	const char *comm = comm__label(key->comm);

	if (keys == BY_CGROUP)
		return g_strconcat(cgroup, key->cgroup && key->cgroup->removed ? " (removed)" : "", NULL);
	if (keys & BY_THREAD)
		return g_strdup_printf("%s (tid %u in %s)", comm, key->tid, cgroup);
	if (keys & BY_PROCESS && keys & BY_CGROUP)
		return g_strdup_printf("%s (pid %u in %s)", comm, key->pid, cgroup);
	if (keys & BY_PROCESS)
		return g_strdup_printf("%s (pid %u)", comm, key->pid);
	return keys & BY_CGROUP ? g_strdup_printf("%s (in %s)", comm, cgroup) : g_strdup(comm);
}

static void print_processes(const struct trace *trace)
{
	for (size_t i = 0; i < trace->nr_rows; i++) {
		g_autofree char *name = name_of(&aggregate__row(trace->export->rows, i)->key,
						trace->export->query.keys);

		print_name(trace, ROW_PID(i), "process_name", name);
		print_name(trace, ROW_PID(i), "thread_name", "caveats");
	}
}

static void set_counter(struct trace *trace, size_t row, guint track, uint64_t time, double value)
{
	double *latest = &trace->latest[row * trace->tracks->len + track];

	if (*latest == value)
		return;
	*latest = value;
	trace_json__counter(&trace->json, ROW_PID(row), track_at(trace->tracks, track)->name, time,
			    value);
}

static void zero_counters(struct trace *trace, uint64_t time)
{
	for (size_t row = 0; row < trace->nr_rows; row++)
		for (guint i = 0; i < trace->tracks->len; i++)
			set_counter(trace, row, i, time, 0);
}

static void list_name(GString *list, const char *heading, const char *name)
{
	g_string_append_printf(list, "%s%s", list->len ? ", " : heading, name);
}

static void print_row(struct trace *trace, size_t row, const struct track_value *values,
		      struct interval time)
{
	g_autoptr(GString) estimated = g_string_new(NULL), missing = g_string_new(NULL);

	for (guint i = 0; i < trace->tracks->len; i++) {
		const char *name = track_at(trace->tracks, i)->name;
		bool has_value = isfinite(values[i].value);

		set_counter(trace, row, i, time.start, has_value ? values[i].value : 0);
		if (!has_value && values[TRACK_CPUS].value > 0)
			list_name(missing, "not counted or undefined: ", name);
		if (has_value && values[i].estimated)
			list_name(estimated, "estimated: ", name);
	}
	if (estimated->len)
		print_slice(trace, ROW_PID(row), estimated->str, time);
	if (missing->len)
		print_slice(trace, ROW_PID(row), missing->str, time);
}

static int print_interval(struct trace *trace, size_t index, GError **err)
{
	const struct export *export = trace->export;
	struct interval time = recording__interval(export->query.rec, index);
	struct span span = { index, index + 1 };
	struct query query = query__with_span(&export->query, span);
	struct aggregate *agg __free_aggregate = aggregate__new(&query, err);
	struct caveats caveats __release_caveats = {};
	g_autofree struct track_value *values = NULL;

	if (!agg || caveats__init(&caveats, export->query.rec, span, aggregate__balance(agg), err))
		return -1;
	values = tracks__read(trace->tracks, export->rows, agg);
	for (size_t row = 0; row < trace->nr_rows; row++)
		print_row(trace, row, values + row * trace->tracks->len, time);
	for (guint i = 0; caveats.in_span && i < caveats.lines->len; i++)
		print_slice(trace, CAVEATS_PID, caveats.lines->pdata[i], time);

	if (span.end == export->query.span.end ||
	    recording__interval(query.rec, span.end).start != time.end)
		zero_counters(trace, time.end);
	return 0;
}

static struct interval time_of(const struct query *query)
{
	struct span span = query->span;

	if (span.first == span.end)
		return (struct interval){ recording__start(query->rec), recording__start(query->rec) };
	return (struct interval){ recording__interval(query->rec, span.first).start,
				  recording__interval(query->rec, span.end - 1).end };
}

static void print_caveats(const struct trace *trace)
{
	const struct export *export = trace->export;
	struct interval time = trace->json.time;

	print_name(trace, CAVEATS_PID, "thread_name", "caveats");
	if (!export->caveats.lines->len)
		print_slice(trace, CAVEATS_PID, "lost: nothing", time);
	for (guint i = 0; i < export->caveats.lines->len; i++)
		print_slice(trace, CAVEATS_PID, export->caveats.lines->pdata[i], time);
}

int export__trace(struct export *export, GError **err)
{
	const struct report_options *opts = &export->opts->report;
	g_autoptr(GArray) tracks =
		tracks__new(recording__counters(export->query.rec), opts->derived);
	size_t left_out = order__apply(&(struct order){ .kind = ORDER_TIME }, export->rows,
				       opts->listing.limit ?: TRACE_ROWS);
	size_t nr_rows = aggregate__nr_rows(export->rows);
	g_autofree double *latest = g_new0(double, nr_rows * tracks->len);
	struct trace trace = {
		export, { export->out, time_of(&export->query) }, tracks, nr_rows, latest
	};

	for (size_t i = 0; i < nr_rows * tracks->len; i++)
		latest[i] = NAN;
	if (left_out)
		export__remark(export, "%s left out: %zu; --limit all keeps them",
			       keys__plural(export->query.keys), left_out);

	fprintf(export->out, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",%s",
		CAVEATS_PID, "\"args\":{\"name\":\"perfledger\"}}");
	print_processes(&trace);
	if (trace__print_lives(export, &trace.json, ROW_PID(nr_rows), err))
		return -1;
	print_caveats(&trace);
	recording__expect_counts(export->query.rec, export->query.span);
	for (size_t i = export->query.span.first; i < export->query.span.end && !ferror(export->out); i++)
		if (print_interval(&trace, i, err))
			return -1;
	fputs("\n]}\n", export->out);
	return 0;
}
