// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/text.h"
#include "query/losses.h"

#define GAPS_DESCRIBED 8

static const char *const what_was_lost[NR_LOSS_KINDS] = {
	[LOSS_TASK_RECORDS] = "records of forks, execs, renames and exits",
	[LOSS_MMAP_RECORDS] = "records of mappings",
	[LOSS_CGROUP_RECORDS] = "records of cgroups",
	[LOSS_UNATTRIBUTED_SLICES] = "turns on a CPU charged to no thread, as its table was full",
	[LOSS_UNMEASURED_NS] = "time on a CPU without counters",
	[LOSS_COUNTER_OFF] = "snapshots that found a counter disabled",
	[LOSS_COUNTER_RESET] = "snapshots that found a counter reset",
	[LOSS_FILES] = "executable files left without an identity",
	[LOSS_PROCESS_MAPS] = "running processes whose mappings could not be read",
	[LOSS_SAMPLES] = "samples, of any task, that did not fit their buffer",
	[LOSS_SAMPLE_THROTTLES] = "times that the kernel paused sampling, as too frequent",
	[LOSS_UNSAMPLED_NS] = "time without samples, while other events had the PMU",
	[LOSS_ARGV_RECORDS] = "records of programs' arguments",
	[LOSS_WAITS] = "times that a thread's waits could not be followed, so its lifetime is short",
	[LOSS_WAIT_CAUSES] = "waits that are counted, but without who caused them",
	[LOSS_WAIT_STACKS] = "stacks of waits, of any task, that did not fit their buffer",
};

struct loss_scan {
	struct recording *rec;
	struct losses *losses;
	GHashTable *latest;	/* for each CPU and kind, the index of its latest gap plus one */
};

static struct gap *gap_for(struct loss_scan *scan, const struct loss_row *row)
{
	void *key = GSIZE_TO_POINTER((gsize)row->cpu * NR_LOSS_KINDS + row->kind);
	guint latest = GPOINTER_TO_UINT(g_hash_table_lookup(scan->latest, key));
	GArray *gaps = scan->losses->gaps;

	if (!latest || g_array_index(gaps, struct gap, latest - 1).span.end < row->interval) {
		struct gap gap = { row->cpu, row->kind, .span.first = row->interval };

		latest = g_array_append_val(gaps, gap)->len;
		g_hash_table_insert(scan->latest, key, GUINT_TO_POINTER(latest));
	}
	return &g_array_index(gaps, struct gap, latest - 1);
}

static int add_loss(const struct loss_row *row, void *arg, GError **err)
{
	struct loss_scan *scan = arg;
	uint64_t start = recording__start(scan->rec);
	struct gap *gap;

	scan->losses->amounts[row->kind] += row->amount;
	if (row->cpu < 0)
		return 0;
	gap = gap_for(scan, row);
	gap->amount += row->amount;
	gap->span.end = row->interval + 1;
	gap->start = recording__interval(scan->rec, gap->span.first).start - start;
	gap->end = recording__interval(scan->rec, row->interval).end - start;
	return 0;
}

struct losses *losses__new(struct recording *rec, struct span span, GError **err)
{
	g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
	g_autofree char *warnings = text__to_utf8(recording__meta(rec, META_WARNINGS) ?: "");
	struct losses *losses = g_new0(struct losses, 1);
	struct loss_scan scan = { rec, losses, latest };

	losses->gaps = g_array_new(FALSE, FALSE, sizeof(struct gap));
	losses->breaks = timeline_breaks__new(rec, span);
	losses->state = recording__state(rec);
	losses->warnings = g_strsplit(warnings, "\n", -1);
	if (recording__each_loss(rec, span, add_loss, &scan, err))
		g_clear_pointer(&losses, losses__free);
	return losses;
}

void losses__free(struct losses *losses)
{
	g_array_unref(losses->gaps);
	timeline_breaks__free(losses->breaks);
	g_strfreev(losses->warnings);
	g_free(losses);
}

bool losses__any(const struct losses *losses)
{
	for (int kind = 0; kind < NR_LOSS_KINDS; kind++)
		if (losses->amounts[kind])
			return true;
	return losses->state.ended_abruptly || losses->state.missing_parts ||
	       losses->state.removed_parts || losses->breaks->gaps->len;
}

static struct json_object *gap_to_json(const struct gap *gap)
{
	struct json_object *json = json_object_new_object();

	json_object_object_add(json, "cpu", json_object_new_int(gap->cpu));
	json_object_object_add(json, "kind", json_object_new_string(loss_kind_names[gap->kind]));
	json_object_object_add(json, "amount", json_object_new_uint64(gap->amount));
	json_object_object_add(json, "start", listing__json_seconds(gap->start));
	json_object_object_add(json, "end", listing__json_seconds(gap->end));
	return json;
}

struct json_object *losses__to_json(const struct losses *losses)
{
	struct json_object *json = json_object_new_object(), *gaps = json_object_new_array();
	const struct recording_state *state = &losses->state;

	for (int kind = 0; kind < NR_LOSS_KINDS; kind++)
		json_object_object_add(json, loss_kind_names[kind],
				       json_object_new_uint64(losses->amounts[kind]));
	for (guint i = 0; i < losses->gaps->len; i++)
		json_object_array_add(gaps,
				      gap_to_json(&g_array_index(losses->gaps, struct gap, i)));
	json_object_object_add(json, "gaps", gaps);
	json_object_object_add(json, "missing_parts", json_object_new_uint64(state->missing_parts));
	json_object_object_add(json, "removed_parts", json_object_new_uint64(state->removed_parts));
	timeline_breaks__add_to_json(losses->breaks, json);
	json_object_object_add(json, "ended_abruptly",
			       json_object_new_boolean(state->ended_abruptly));
	json_object_object_add(json, "still_writing",
			       json_object_new_boolean(state->still_writing));
	return json;
}

#define add_line(lines, ...) g_ptr_array_add(lines, g_strdup_printf(__VA_ARGS__))

static char *format_amount(enum loss_kind kind, uint64_t amount)
{
	if (kind == LOSS_UNMEASURED_NS || kind == LOSS_UNSAMPLED_NS)
		return g_strdup_printf("%.3f ms", amount / 1e6);
	return g_strdup_printf("%" PRIu64, amount);
}

static void describe_kind(const struct losses *losses, enum loss_kind kind, GPtrArray *lines)
{
	g_autofree char *total = format_amount(kind, losses->amounts[kind]);
	unsigned int nr = 0;

	add_line(lines, "lost: %s: %s", what_was_lost[kind], total);
	for (guint i = 0; i < losses->gaps->len; i++) {
		const struct gap *gap = &g_array_index(losses->gaps, struct gap, i);
		g_autofree char *amount = NULL;

		if (gap->kind != kind || ++nr > GAPS_DESCRIBED)
			continue;
		amount = format_amount(kind, gap->amount);
		add_line(lines, "  CPU %d: %s between %.3f s and %.3f s", gap->cpu, amount,
			 gap->start / 1e9, gap->end / 1e9);
	}
	if (nr > GAPS_DESCRIBED)
		add_line(lines, "  and %u more, which --format json lists", nr - GAPS_DESCRIBED);
	add_line(lines, "  to avoid that, %s", loss_kind_cures[kind]);
}

void losses__describe(const struct losses *losses, GPtrArray *lines)
{
	for (char **warning = losses->warnings; *warning; warning++)
		add_line(lines, "warning: %s", *warning);
	for (int kind = 0; kind < NR_LOSS_KINDS; kind++)
		if (losses->amounts[kind])
			describe_kind(losses, kind, lines);
	if (losses->state.missing_parts)
		add_line(lines, "lost: rotated files missing between those given: %" PRIu64,
			 losses->state.missing_parts);
	if (losses->state.removed_parts)
		add_line(lines, "lost: rotated files that were given but are gone, as after --keep: %u",
			 losses->state.removed_parts);
	timeline_breaks__describe(losses->breaks, lines);
	if (losses->state.ended_abruptly)
		add_line(lines, "lost: the recording ended abruptly, after its last commit");
	if (losses->state.still_writing)
		add_line(lines, "the recording is still being written; this is what it has so far");
}

void losses__add_to_listing(const struct losses *losses, struct listing *listing)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	struct json_object *warnings = json_object_new_array();

	losses__describe(losses, lines);
	for (guint i = 0; i < lines->len; i++)
		listing__remark(listing, "%s", (char *)lines->pdata[i]);
	if (!losses__any(losses) && listing__format(listing) == FORMAT_TABLE)
		listing__remark(listing, "lost: nothing");
	listing__member(listing, "lost", losses__to_json(losses));
	for (char **warning = losses->warnings; *warning; warning++)
		json_object_array_add(warnings, json_object_new_string(*warning));
	listing__member(listing, "warnings", warnings);
}
