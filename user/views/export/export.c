// SPDX-License-Identifier: GPL-2.0
#include "output/stream.h"
#include "store/profile.h"
#include "views/export/export.h"

/* Samples need no rows, but their caveats need a balance. Cgroups give the cheapest. */
static enum aggregate_key key_of(const struct recording *rec, const struct export_options *opts)
{
	if (opts->format == EXPORT_TRACE)
		return report_options__key(&opts->report, rec);
	if (recording__meta_is(rec, "mode", "cgroups") ||
	    (recording__has_samples(rec) && !opts->counts))
		return BY_CGROUP;
	return BY_THREAD;
}

static int run(struct export *export, GError **err)
{
	static int (*const writers[])(struct export *export, GError **err) = {
		[EXPORT_PPROF] = export__pprof,
		[EXPORT_FOLDED] = export__folded,
		[EXPORT_TRACE] = export__trace,
	};
	const struct report_options *report = &export->opts->report;
	struct recording *rec = export->rec;

	if (report_options__span(report, rec, &export->span, err) ||
	    aggregate__check(rec, report_options__key(report, rec), &report->filter, err))
		return -1;
	export->rows = aggregate__new(rec, key_of(rec, export->opts), export->span, &report->filter,
				      err);
	if (!export->rows ||
	    caveats__init(&export->caveats, rec, export->span, aggregate__balance(export->rows), err))
		return -1;
	if (!filter__is_empty(&report->filter) && !aggregate__nr_rows(export->rows))
		export__remark(export, "nothing that ran matches the filters");
	if (writers[export->opts->format](export, err) || stream__flush(export->out, err))
		return -1;
	for (guint i = 0; i < export->caveats.lines->len; i++)
		notice("%s", (char *)export->caveats.lines->pdata[i]);
	return caveats__judge(&export->caveats, report->strict, err);
}

int export__write(struct recording *rec, const struct export_options *opts, FILE *out, GError **err)
{
	struct export export = { .rec = rec, .opts = opts, .out = out };
	int ret = run(&export, err);

	caveats__release(&export.caveats);
	aggregate__free(export.rows);
	return ret;
}
