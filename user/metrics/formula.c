// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "events/names.h"
#include "metrics/expr.h"
#include "metrics/formula.h"

/* Compiling functions return the index of a step, or -1. */
struct compiler {
	const struct metric_table *table;
	struct metric_env *env;
	bool expand;
	GArray *steps;		/* of struct expr_node, their names in @strings */
	GStringChunk *strings;
	GHashTable *expanded;	/* metric to its step, plus 1 */
	GPtrArray *path;	/* the metrics being expanded */
	size_t nr_nodes;
	GError **err;
};

static int compile_metric(struct compiler *c, const struct metric *metric);

static int add_step(struct compiler *c, struct expr_node step)
{
	if (step.name)
		step.name = g_string_chunk_insert(c->strings, step.name);
	g_array_append_val(c->steps, step);
	return c->steps->len - 1;
}

static int add_number(struct compiler *c, double number)
{
	return add_step(c, (struct expr_node){ .op = EXPR_NUMBER, .number = number });
}

/* In a metric for one type of core, a hardware event that names no PMU means that core's. */
static char *qualify(const struct metric *metric, const char *name)
{
	const char *modifiers;
	g_autofree char *base = event_name__split(name, &modifiers);
	struct perf_event_attr attr = {};

	event_name__generic(base, &attr);
	if (!metric__is_for_core_type(metric) || strpbrk(base, "/:") || event_name__tool(base) ||
	    attr.type == PERF_TYPE_SOFTWARE || !g_ascii_strcasecmp(base, "tsc") ||
	    !g_ascii_strncasecmp(base, "unc_", 4))
		return g_strdup(name);
	return g_strdup_printf("%s/%s/%s", metric->pmu, base, modifiers);
}

/* A literal, has_event() or strcmp_cpuid_str(). It becomes a number if the answer is known. */
static int compile_env_query(struct compiler *c, const struct metric *user,
			     const struct expr_node *node)
{
	g_autofree char *plain = event_name__plain(node->name);
	g_autofree char *event = qualify(user, plain);
	double answer;

	if (!c->env)
		answer = NAN;
	else if (node->op == EXPR_LITERAL)
		answer = metric_env__literal(c->env, node->name);
	else if (node->op == EXPR_CPUID)
		answer = metric_env__matches_cpuid(c->env, node->name);
	else
		answer = metric_env__has_event(c->env, event);
	return isnan(answer) ? add_step(c, *node) : add_number(c, answer);
}

static int compile_name(struct compiler *c, const struct metric *user, const char *name)
{
	const struct metric *metric = metric_table__resolve(c->table, user, name);
	g_autofree char *plain = NULL, *input = NULL;

	if (!c->expand)
		return add_step(c, (struct expr_node){ .op = EXPR_NAME, .name = (char *)name });
	if (metric)
		return compile_metric(c, metric);

	plain = event_name__plain(name);
	if (*plain == '#' || event_name__is_literal(plain)) {
		g_autofree char *lower = g_ascii_strdown(plain + (*plain == '#'), -1);

		input = g_strconcat("#", lower, NULL);
		return compile_env_query(c, user,
					 &(struct expr_node){ .op = EXPR_LITERAL, .name = input });
	}
	input = qualify(user, plain);
	return add_step(c, (struct expr_node){ .op = EXPR_NAME, .name = input });
}

static int compile_operation(struct compiler *c, const struct expr_node *node, const int *steps)
{
	struct expr_node step = { .op = node->op };
	double values[3] = {}, result;
	bool constant = true;

	for (int i = 0; i < expr_op__arity(node->op); i++) {
		const struct expr_node *arg = expr__node(c->steps, steps[node->args[i]]);

		step.args[i] = steps[node->args[i]];
		values[i] = arg->op == EXPR_NUMBER ? arg->number : NAN;
		constant &= arg->op == EXPR_NUMBER;
	}
	if (node->op == EXPR_IF && !isnan(values[1]))
		return step.args[values[1] ? 0 : 2];

	/* One side can settle | and &. */
	result = expr_op__apply(node->op, values[0], values[1], values[2]);
	if (constant || ((node->op == EXPR_OR || node->op == EXPR_AND) && !isnan(result)))
		return add_number(c, result);
	return add_step(c, step);
}

static int compile_node(struct compiler *c, const struct metric *user,
			const struct expr_node *node, const int *steps)
{
	if (++c->nr_nodes > FORMULA_NODES_MAX)
		return fail(c->err, "metric '%s' expands to more than %d terms",
			    ((const struct metric *)(c->path->len ? c->path->pdata[0] : user))->label,
			    FORMULA_NODES_MAX);

	switch (node->op) {
	case EXPR_NUMBER:
		return add_number(c, node->number);
	case EXPR_NAME:
		return compile_name(c, user, node->name);
	case EXPR_LITERAL:
	case EXPR_HAS_EVENT:
	case EXPR_CPUID:
		return compile_env_query(c, user, node);
	default:
		return compile_operation(c, node, steps);
	}
}

static int compile_text(struct compiler *c, const struct metric *user, const char *text)
{
	g_autoptr(GArray) nodes = expr__parse(text, c->err);
	g_autofree int *steps = NULL;

	if (!nodes) {
		g_prefix_error(c->err, "%smetric '%s': ", c->expand ? "" : "threshold of ",
			       user->label);
		return user->origin == METRIC_FROM_OPTION ? error__blame_usage(c->err) : -1;
	}
	steps = g_new(int, nodes->len);
	for (guint i = 0; i < nodes->len; i++) {
		steps[i] = compile_node(c, user, expr__node(nodes, i), steps);
		if (steps[i] < 0)
			return -1;
	}
	return steps[nodes->len - 1];
}

static int cycle_error(struct compiler *c, const struct metric *metric, guint first)
{
	g_autoptr(GString) cycle = g_string_new(NULL);

	for (guint i = first; i < c->path->len; i++)
		g_string_append_printf(cycle, "%s -> ",
				       ((struct metric *)c->path->pdata[i])->label);
	return fail(c->err, "metric '%s' refers to itself, in the cycle %s%s", metric->label,
		    cycle->str, metric->label);
}

static int compile_metric(struct compiler *c, const struct metric *metric)
{
	int step = GPOINTER_TO_INT(g_hash_table_lookup(c->expanded, metric)) - 1;
	guint first;

	if (step >= 0)
		return step;
	if (g_ptr_array_find(c->path, metric, &first))
		return cycle_error(c, metric, first);
	if (c->path->len > FORMULA_DEPTH_MAX)
		return fail(c->err, "metric '%s': references to metrics are nested more than %d deep",
			    ((struct metric *)c->path->pdata[0])->label, FORMULA_DEPTH_MAX);

	g_ptr_array_add(c->path, (void *)metric);
	step = compile_text(c, metric, metric->expression);
	g_ptr_array_set_size(c->path, c->path->len - 1);
	g_hash_table_insert(c->expanded, (void *)metric, GINT_TO_POINTER(step + 1));
	return step;
}

static int input_index(struct formula *formula, GHashTable *indexes, const char *name)
{
	g_autofree char *key = event_name__key(name);
	int index = GPOINTER_TO_INT(g_hash_table_lookup(indexes, key));

	if (!index) {
		g_ptr_array_add(formula->inputs, g_strdup(name));
		index = formula->inputs->len;
		g_hash_table_insert(indexes, g_steal_pointer(&key), GINT_TO_POINTER(index));
	}
	return index - 1;
}

static bool *find_live(const GArray *steps, int root)
{
	bool *live = g_new0(bool, root + 1);

	live[root] = true;
	for (int i = root; i >= 0; i--)
		for (int arg = 0; live[i] && arg < expr_op__arity(expr__node(steps, i)->op); arg++)
			live[expr__node(steps, i)->args[arg]] = true;
	return live;
}

/* Keeps the steps that @root depends on. A name becomes the index of its input, in args[0]. */
static struct formula *formula__new(const GArray *steps, int root)
{
	g_autoptr(GHashTable) indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct formula *formula = g_new0(struct formula, 1);
	g_autofree bool *live = find_live(steps, root);
	g_autofree int *moved = g_new(int, root + 1);

	formula->inputs = g_ptr_array_new_with_free_func(g_free);
	formula->steps = g_array_new(FALSE, FALSE, sizeof(struct expr_node));
	for (int i = 0; i <= root; i++) {
		struct expr_node step = *expr__node(steps, i);

		if (!live[i])
			continue;
		for (int arg = 0; arg < expr_op__arity(step.op); arg++)
			step.args[arg] = moved[step.args[arg]];
		if (step.op == EXPR_NAME) {
			step.args[0] = input_index(formula, indexes, step.name);
		} else if (step.name) {
			if (!formula->unknown)
				formula->unknown = g_strdup(step.op == EXPR_LITERAL ? step.name :
										      "the CPU's id");
			step = (struct expr_node){ .op = EXPR_NUMBER, .number = NAN };
		}
		step.name = NULL;
		moved[i] = formula->steps->len;
		g_array_append_val(formula->steps, step);
	}
	formula->scratch = g_new0(double, formula->steps->len);
	return formula;
}

static struct compiler compiler__start(const struct metric_table *table, struct metric_env *env,
				       bool expand, GError **err)
{
	return (struct compiler){
		.table = table,
		.env = env,
		.expand = expand,
		.steps = g_array_new(FALSE, FALSE, sizeof(struct expr_node)),
		.strings = g_string_chunk_new(256),
		.expanded = g_hash_table_new(NULL, NULL),
		.path = g_ptr_array_new(),
		.err = err,
	};
}

static struct formula *compiler__finish(struct compiler *c, int root)
{
	struct formula *formula = root < 0 ? NULL : formula__new(c->steps, root);

	g_ptr_array_unref(c->path);
	g_hash_table_unref(c->expanded);
	g_string_chunk_free(c->strings);
	g_array_unref(c->steps);
	return formula;
}

struct formula *formula__of_metric(const struct metric_table *table, const struct metric *metric,
				   struct metric_env *env, GError **err)
{
	struct compiler c = compiler__start(table, env, true, err);

	return compiler__finish(&c, compile_metric(&c, metric));
}

struct formula *formula__of_threshold(const struct metric_table *table, const struct metric *metric,
				      struct metric_env *env, GError **err)
{
	struct compiler c = compiler__start(table, env, false, err);

	return compiler__finish(&c, compile_text(&c, metric, metric->threshold ?: "NaN"));
}

struct formula *formula__of_name(const struct metric_table *table, const struct metric *metric,
				 const char *name, struct metric_env *env, GError **err)
{
	struct compiler c = compiler__start(table, env, true, err);

	return compiler__finish(&c, compile_name(&c, metric, name));
}

void formula__free(struct formula *formula)
{
	if (!formula)
		return;
	g_ptr_array_unref(formula->inputs);
	g_array_unref(formula->steps);
	g_free(formula->scratch);
	g_free(formula->unknown);
	g_free(formula);
}

double formula__evaluate(struct formula *formula, const double *inputs)
{
	double *values = formula->scratch;

	for (guint i = 0; i < formula->steps->len; i++) {
		const struct expr_node *step = expr__node(formula->steps, i);

		if (step->op == EXPR_NUMBER)
			values[i] = step->number;
		else if (step->op == EXPR_NAME)
			values[i] = inputs[step->args[0]];
		else
			values[i] = expr_op__apply(step->op, values[step->args[0]],
						   values[step->args[1]], values[step->args[2]]);
	}
	return values[formula->steps->len - 1];
}

struct json_object *formula__to_json(const struct formula *formula)
{
	static const char *const names[] = {
		[EXPR_NUMBER] = "number", [EXPR_NAME] = "input", [EXPR_SOURCE_COUNT] = "source_count",
		[EXPR_NEGATE] = "negate", [EXPR_OR] = "|", [EXPR_XOR] = "^", [EXPR_AND] = "&",
		[EXPR_LESS] = "<", [EXPR_GREATER] = ">", [EXPR_ADD] = "+", [EXPR_SUBTRACT] = "-",
		[EXPR_MULTIPLY] = "*", [EXPR_DIVIDE] = "/", [EXPR_MODULO] = "%", [EXPR_MIN] = "min",
		[EXPR_MAX] = "max", [EXPR_RATIO] = "d_ratio", [EXPR_IF] = "if",
	};
	struct json_object *steps = json_object_new_array();

	for (guint i = 0; i < formula->steps->len; i++) {
		const struct expr_node *step = expr__node(formula->steps, i);
		struct json_object *json = json_object_new_array();

		json_object_array_add(json, json_object_new_string(names[step->op] ?: "unknown"));
		if (step->op == EXPR_NUMBER)
			json_object_array_add(json, isfinite(step->number) ?
					      json_object_new_double(step->number) : NULL);
		for (size_t k = 0; step->op != EXPR_NUMBER && k < G_N_ELEMENTS(step->args); k++)
			json_object_array_add(json, json_object_new_int(step->args[k]));
		json_object_array_add(steps, json);
	}
	return steps;
}
