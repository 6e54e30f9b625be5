// SPDX-License-Identifier: GPL-2.0
/* The measures of a comparison, their rows, and the keys that rows share. */
#include <math.h>

#include "base/tuples.h"
#include "views/diff/events.h"
#include "views/diff/internal.h"

static bool is_named(const struct diff *diff, const char *name)
{
	for (guint i = 0; i < diff->opts->measures->len; i++)
		if (is_same_event(diff->opts->measures->pdata[i], name))
			return true;
	return false;
}

bool diff__wants(const struct diff *diff, const char *name)
{
	return !diff->opts->measures->len || is_named(diff, name);
}

const char *diff__intern(struct diff *diff, const char *text)
{
	return text ? g_string_chunk_insert_const(diff->strings, text) : NULL;
}

const struct diff_key *diff__named_key(struct diff *diff, const char *name)
{
	const struct diff_key key = { .name = diff__intern(diff, name) };

	return tuples__intern(diff->keys, TUPLE(WORD(key.name)), &key, sizeof(key));
}

struct diff_measure *diff__add_measure(struct diff *diff, enum measure_kind kind, const char *name)
{
	struct diff_measure *measure = g_new0(struct diff_measure, 1);

	measure->kind = kind;
	measure->name = diff__intern(diff, name);
	measure->named = is_named(diff, name);
	measure->rows = g_ptr_array_new();
	measure->by_key = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	measure->total = diff__row(diff, measure, NULL);
	measure->total->side[OLD].present = true;
	measure->total->side[NEW].present = true;
	g_ptr_array_add(diff->measures, measure);
	return measure;
}

struct diff_row *diff__row(const struct diff *diff, struct diff_measure *measure,
			   const struct diff_key *key)
{
	struct diff_row *row = g_hash_table_lookup(measure->by_key, key);

	if (row)
		return row;
	row = g_malloc0(sizeof(*row) + diff->runs.nr * sizeof(*row->values));
	row->key = key;
	/* What did not run counted nothing, but has no rate. */
	for (unsigned int i = 0; measure->kind == MEASURE_METRIC && i < diff->runs.nr; i++)
		row->values[i] = NAN;
	g_hash_table_insert(measure->by_key, (void *)key, row);
	if (key)
		g_ptr_array_add(measure->rows, row);
	return row;
}
