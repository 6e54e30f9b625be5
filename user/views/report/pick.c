// SPDX-License-Identifier: GPL-2.0
/* report -e: which events and metrics get a column. */
#include <fnmatch.h>

#include "base/error.h"
#include "base/nearest.h"
#include "views/report/report.h"

/* Returns whether any of @names matched. */
static bool pick_matches(GHashTable *picked, const GPtrArray *names, const char *pattern)
{
	bool found = false;

	for (guint i = 0; i < names->len; i++) {
		if (g_ascii_strcasecmp(pattern, names->pdata[i]) &&
		    fnmatch(pattern, names->pdata[i], FNM_NOESCAPE | FNM_CASEFOLD))
			continue;
		g_hash_table_add(picked, names->pdata[i]);
		found = true;
	}
	return found;
}

/* A comma between slashes belongs to the name, as in cpu/event=1,umask=2/. */
static size_t name_length(const char *list)
{
	bool in_terms = false;
	size_t len;

	for (len = 0; list[len] && (in_terms || list[len] != ','); len++)
		in_terms ^= list[len] == '/';
	return len;
}

static int pick_list(GHashTable *picked, const GPtrArray *names, const char *list, GError **err)
{
	do {
		size_t len = name_length(list);
		g_autofree char *pattern = g_strstrip(g_strndup(list, len));
		const char *meant;

		list += len;
		if (pick_matches(picked, names, pattern))
			continue;
		meant = nearest(pattern, names);
		if (meant)
			return fail_usage(err, "-e: this recording has no event or metric '%s'; did you mean '%s'?",
					  pattern, meant);
		return fail_usage(err, "-e: this recording has no event or metric '%s'; report --wide shows those that it has",
				  pattern);
	} while (*list++);
	return 0;
}

int report_options__pick(struct report_options *opts, const GPtrArray *lists,
			 const struct counter_set *counters, GError **err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	if (!lists->len)
		return 0;
	if (opts->by & CODE_KEYS)
		return fail_usage(err, "-e picks columns of counts, which rows of samples lack; drop it");
	for (unsigned int i = 0; i < counters->nr_events; i++)
		g_ptr_array_add(names, (char *)counters->events[i].name);
	for_each_stat(stat) {
		if (!counter_set__shows(counters, stat))
			continue;
		g_ptr_array_add(names, (char *)stat_infos[stat].name);
		if (stat_infos[stat].title)
			g_ptr_array_add(names, (char *)stat_infos[stat].title);
	}
	for (guint i = 0; opts->derived && i < opts->derived->len; i++)
		g_ptr_array_add(names, (char *)((struct derived *)opts->derived->pdata[i])->name);

	opts->picked = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < lists->len; i++)
		if (pick_list(opts->picked, names, lists->pdata[i], err))
			return -1;
	return 0;
}
