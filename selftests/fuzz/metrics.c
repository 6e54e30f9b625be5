// SPDX-License-Identifier: GPL-2.0
/* Arguments of --metric, one a line, so that they can refer to each other. */
#include <float.h>
#include <math.h>

#include "fuzz.h"
#include "metrics/formula.h"

static struct metric_env *env;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	env = metric_env__read("machine", catalog__new("machine"));
	return 0;
}

/* Whatever the counts, a metric is a number or undefined. */
static void evaluate(struct formula *formula)
{
	static const double counts[] = { 0, 1, 1e19, NAN, DBL_MAX, 3 };
	g_autofree double *inputs = g_new(double, formula->inputs->len);

	for (size_t turn = 0; turn < G_N_ELEMENTS(counts); turn++) {
		for (guint i = 0; i < formula->inputs->len; i++)
			inputs[i] = counts[(turn + i) % G_N_ELEMENTS(counts)];
		g_assert(!isinf(formula__evaluate(formula, inputs)));
	}
}

static void compile(const struct metric_table *table, const struct metric *metric,
		    struct metric_env *on)
{
	GError *err = NULL;
	struct formula *formula = formula__of_metric(table, metric, on, &err);

	if (succeeded(formula, &err)) {
		evaluate(formula);
		formula__free(formula);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	struct metric_table *table = metric_table__new();
	const struct metric *last = NULL;
	GError *err = NULL;

	for (char **line = lines; *line; line++) {
		const struct metric *metric = metric_table__define(table, *line, &err);

		if (succeeded(metric, &err))
			last = metric;
	}
	if (last) {
		compile(table, last, NULL);
		compile(table, last, env);
	}
	metric_table__free(table);
	return 0;
}
