// SPDX-License-Identifier: GPL-2.0
#include "output/stream.h"
#include "views/export/export.h"

/* Stacks of samples need the counts only for their balance, which is cheapest by cgroup. */
static unsigned int keys_of_rows(const struct query *query, const struct export_options *opts)
{
	if (opts->format == EXPORT_TRACE)
		return query->keys;
	if (recording__meta_is(query->rec, "mode", "cgroups") ||
	    (recording__has_samples(query->rec) && !opts->counts))
		return BY_CGROUP;
	return BY_THREAD;
}

static int run(struct export *export, struct recording *rec, GError **err)
{
	static int (*const writers[])(struct export *export, GError **err) = {
		[EXPORT_PPROF] = export__pprof,
		[EXPORT_FOLDED] = export__folded,
		[EXPORT_TRACE] = export__trace,
		[EXPORT_PERF] = export__perf,
		[EXPORT_SCRIPT] = export__script,
	};
	const struct report_options *report = &export->opts->report;
	struct query *query = &export->query;
	const struct balance *balance;

	if (query__init(query, rec, &report->filter, report->by, err) || query__check(query, err))
		return -1;
	query->keys = keys_of_rows(query, export->opts);
	export->rows = aggregate__new(query, err);
	if (!export->rows)
		return -1;
	balance = aggregate__balance(export->rows);
	if (caveats__init(&export->caveats, rec, query->span, balance, err))
		return -1;
	/* With a filter on code, stacks__init() says whether any sample matches. */
	if (!filter__is_empty(&report->filter) && !filter__has_code(&report->filter) &&
	    !aggregate__nr_rows(export->rows))
		export__remark(export, "nothing that ran matches the filters");
	if (writers[export->opts->format](export, err) || stream__flush(export->out, err))
		return -1;
	for (guint i = 0; i < export->caveats.lines->len; i++)
		notice("%s", (char *)export->caveats.lines->pdata[i]);
	return report->strict ? query__check_strict(query, balance, err) : 0;
}

int export__write(struct recording *rec, const struct export_options *opts, FILE *out, GError **err)
{
	struct export export = { .opts = opts, .out = out };
	int ret = run(&export, rec, err);

	caveats__release(&export.caveats);
	aggregate__free(export.rows);
	return ret;
}
