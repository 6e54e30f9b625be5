// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/error.h"
#include "base/version.h"
#include "views/prometheus/exporter.h"
#include "views/prometheus/labels.h"
#include "views/prometheus/series.h"

#define PREFIX "perfledger_"

struct exporter {
	GMutex lock;
	struct exporter_limits limits;
	struct counter_set *set;	/* NULL until the first interval ends */
	GHashTable *by_path;		/* by path, so that a restarted service keeps its series */
	struct series *overflow;
	GPtrArray *balance;		/* a struct series for each kind */
	GPtrArray *cpus;		/* one for each CPU; only with --per-cpu */
	GHashTable *by_cpu;
	GHashTable *overflowed;		/* the cgroups that went to @overflow in the last interval */
	uint64_t elapsed;
	uint64_t losses[NR_LOSS_KINDS];
	GError *error;
};

struct interval_scan {
	struct exporter *exporter;
	struct recording *rec;
	uint64_t now;
};

struct exporter *exporter__new(const struct exporter_limits *limits)
{
	struct exporter *exporter = g_new0(struct exporter, 1);

	g_mutex_init(&exporter->lock);
	exporter->limits = *limits;
	exporter->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, series__free);
	exporter->balance = g_ptr_array_new_with_free_func(series__free);
	exporter->cpus = g_ptr_array_new_with_free_func(series__free);
	exporter->by_cpu = g_hash_table_new(NULL, NULL);
	exporter->overflowed = g_hash_table_new(NULL, NULL);
	return exporter;
}

void exporter__free(struct exporter *exporter)
{
	g_hash_table_unref(exporter->by_path);
	g_hash_table_unref(exporter->overflowed);
	g_ptr_array_unref(exporter->balance);
	g_ptr_array_unref(exporter->cpus);
	g_hash_table_unref(exporter->by_cpu);
	series__free(exporter->overflow);
	counter_set__free(exporter->set);
	g_clear_error(&exporter->error);
	g_mutex_clear(&exporter->lock);
	g_free(exporter);
}

static void start(struct exporter *exporter, const struct counter_set *set)
{
	exporter->set = counter_set__new(set->counters, set->nr_counters);
	exporter->overflow = series__new(label__new("cgroup", "[overflow]"), set);
	for (int kind = 0; kind < NR_BALANCE_KINDS; kind++)
		g_ptr_array_add(exporter->balance,
				series__new(label__new("kind", balance_kind_names[kind]), set));
}

static struct series *series_of(struct exporter *exporter, const struct cgroup *cgroup)
{
	const char *path = cgroup->path ?: "[unknown]";
	struct series *series = g_hash_table_lookup(exporter->by_path, path);
	uint64_t needed = g_hash_table_size(exporter->by_path) + 1;

	if (!series && needed * series__nr_lines(exporter->set) > exporter->limits.max_series) {
		g_hash_table_add(exporter->overflowed, (gpointer)cgroup);
		return exporter->overflow;
	}
	if (!series) {
		series = series__new(labels__of_cgroup(path), exporter->set);
		g_hash_table_insert(exporter->by_path, g_strdup(path), series);
	}
	/* Cgroup ids only grow, so the largest is the latest with this path. */
	if (cgroup->path && cgroup->id >= series->cgroup) {
		series->cgroup = cgroup->id;
		series->ended = 0;
	}
	return series;
}

static int add_row(const struct counts_row *row, void *arg, GError **err)
{
	const struct interval_scan *scan = arg;
	struct exporter *exporter = scan->exporter;
	struct series *series = series_of(exporter, recording__cgroup(scan->rec, row->cgroup));

	counter_set__add(exporter->set, series->values, row->values);
	return 0;
}

static int add_cpu(const struct cpu_balance_row *row, void *arg, GError **err)
{
	struct exporter *exporter = arg;
	struct series *series = g_hash_table_lookup(exporter->by_cpu, GINT_TO_POINTER(row->cpu));

	if (!series) {
		series = series__new(g_strdup_printf("cpu=\"%d\"", row->cpu), exporter->set);
		g_ptr_array_add(exporter->cpus, series);
		g_hash_table_insert(exporter->by_cpu, GINT_TO_POINTER(row->cpu), series);
	}
	if (row->kind == BALANCE_FOLLOWED)
		counter_set__add(exporter->set, series->values, row->values);
	return 0;
}

/* Returns whether to drop it. A rotated part describes only the cgroups that ran or ended in it. */
static gboolean close_cgroup(gpointer path, gpointer value, gpointer arg)
{
	const struct interval_scan *scan = arg;
	struct series *series = value;
	const struct cgroup *cgroup = recording__cgroup(scan->rec, series->cgroup);

	series__close_interval(series, scan->exporter->set);
	if (!series->ended && cgroup->path && (cgroup->removed || strcmp(cgroup->path, path)))
		series->ended = scan->now;
	return series->ended && scan->now - series->ended >= scan->exporter->limits.age_out;
}

static int add_interval(struct exporter *exporter, struct recording *rec, size_t index, GError **err)
{
	struct interval_scan scan = { exporter, rec, recording__interval(rec, index).end };
	const struct counter_set *set = exporter->set;
	g_autofree uint64_t *sums = g_new0(uint64_t, (size_t)NR_BALANCE_KINDS * set->nr_values);
	struct span span = { index, index + 1 };

	g_hash_table_remove_all(exporter->overflowed);
	if (recording__each_count(rec, span, add_row, &scan, err) ||
	    recording__sum_balances(rec, span, sums, err))
		return -1;
	if (recording__meta_is(rec, META_PER_CPU, "tasks") &&
	    recording__each_cpu_balance(rec, span, add_cpu, exporter, err))
		return -1;

	for (guint i = 0; i < exporter->cpus->len; i++)
		series__close_interval(exporter->cpus->pdata[i], set);
	g_hash_table_foreach_remove(exporter->by_path, close_cgroup, &scan);
	series__close_interval(exporter->overflow, set);
	for (size_t kind = 0; kind < NR_BALANCE_KINDS; kind++) {
		struct series *series = exporter->balance->pdata[kind];

		counter_set__add(set, series->values, sums + kind * set->nr_values);
		series__close_interval(series, set);
	}
	exporter->elapsed += recording__duration(rec, span);
	return 0;
}

void exporter__on_commit(struct recording *rec, uint64_t interval, bool last, void *arg)
{
	struct exporter *exporter = arg;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&exporter->lock);

	if (last || exporter->error)
		return;
	if (!exporter->set)
		start(exporter, recording__counters(rec));
	add_interval(exporter, rec, interval - 1, &exporter->error);
}

void exporter__set_losses(struct exporter *exporter, const uint64_t losses[NR_LOSS_KINDS])
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&exporter->lock);

	memcpy(exporter->losses, losses, sizeof(exporter->losses));
}

static void print_counts(const struct exporter *exporter, GString *out)
{
	g_autoptr(GPtrArray) cgroups = g_ptr_array_new();
	GHashTableIter iter;
	gpointer series;

	g_hash_table_iter_init(&iter, exporter->by_path);
	while (g_hash_table_iter_next(&iter, NULL, &series))
		g_ptr_array_add(cgroups, series);
	if (exporter->overflow->on_cpu)
		g_ptr_array_add(cgroups, exporter->overflow);
	series__print(out, PREFIX, cgroups, exporter->set);
	series__print(out, PREFIX "balance_", exporter->balance, exporter->set);
	if (exporter->cpus->len)
		series__print(out, PREFIX "per_cpu_", exporter->cpus, exporter->set);
}

static void print_gauge(GString *out, const char *name, GHashTable *counted, const char *help)
{
	print_heading(out, PREFIX, name, help);
	g_string_append_printf(out, PREFIX "%s %u\n", name, g_hash_table_size(counted));
}

GString *exporter__print(struct exporter *exporter, GError **err)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&exporter->lock);
	GString *out;

	if (exporter->error)
		return fail_null(err, "%s", exporter->error->message);

	out = g_string_new(NULL);
	if (exporter->set)
		print_counts(exporter, out);

	print_heading(out, PREFIX, "lost_total", "What the collector lost or could not measure.");
	for (int kind = 0; kind < NR_LOSS_KINDS; kind++)
		g_string_append_printf(out, PREFIX "lost_total{kind=\"%s\"} %" PRIu64 "\n",
				       loss_kind_names[kind], exporter->losses[kind]);
	print_heading(out, PREFIX, "elapsed_seconds_total", "The time that the counters cover.");
	g_string_append(out, PREFIX "elapsed_seconds_total ");
	print_seconds(out, exporter->elapsed);
	print_gauge(out, "cgroups", exporter->by_path, "Cgroups that have series of their own.");
	print_gauge(out, "overflow_cgroups", exporter->overflowed,
		    "Cgroups that ran in the last interval and found no room within --max-series.");
	print_heading(out, PREFIX, "build_info", "The collector's version.");
	return g_string_append(out, PREFIX "build_info{version=\"" PERFLEDGER_VERSION "\"} 1\n");
}
