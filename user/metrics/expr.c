// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/error.h"
#include "events/names.h"
#include "metrics/expr.h"

#define SYMBOL_MARKS "_.:@?"

/* Parsing functions return the index of the node that they added, or -1. */
struct parser {
	const char *text;
	const char *next;
	GArray *nodes;
	int depth;
	GError **err;
};

static const struct binary {
	char sign;
	int level;
	enum expr_op op;
} binaries[] = {
	{ '|', 0, EXPR_OR },
	{ '^', 1, EXPR_XOR },
	{ '&', 2, EXPR_AND },
	{ '<', 3, EXPR_LESS },
	{ '>', 3, EXPR_GREATER },
	{ '+', 4, EXPR_ADD },
	{ '-', 4, EXPR_SUBTRACT },
	{ '*', 5, EXPR_MULTIPLY },
	{ '/', 5, EXPR_DIVIDE },
	{ '%', 5, EXPR_MODULO },
};

static const struct function {
	const char *name;
	enum expr_op op;
} functions[] = {
	{ "min", EXPR_MIN },
	{ "max", EXPR_MAX },
	{ "d_ratio", EXPR_RATIO },
	{ "source_count", EXPR_SOURCE_COUNT },
	{ "aggr_nr", EXPR_SOURCE_COUNT },
	{ "has_event", EXPR_HAS_EVENT },
	{ "strcmp_cpuid_str", EXPR_CPUID },
};

static int parse_conditional(struct parser *p);

static int error_here(struct parser *p, const char *problem)
{
	g_autofree char *ahead = g_strndup(p->next, 20);
	g_autofree char *shown = g_strescape(ahead, "\\\"");
	ptrdiff_t column = p->next - p->text + 1;

	if (!*p->next)
		return fail(p->err, "%s at column %td, where the expression ends", problem, column);
	return fail(p->err, "%s at column %td, before '%s'%s", problem, column, shown,
		    *p->next == '=' ? "; compare with < or >, and write cpu/event=1/ as cpu@event\\=1@" : "");
}

static int add_node(struct parser *p, struct expr_node node)
{
	g_array_append_val(p->nodes, node);
	return p->nodes->len - 1;
}

static int add_op(struct parser *p, enum expr_op op, int a, int b, int c)
{
	if (a < 0 || b < 0 || c < 0)
		return -1;
	return add_node(p, (struct expr_node){ .op = op, .args = { a, b, c } });
}

static char peek(struct parser *p)
{
	while (g_ascii_isspace(*p->next))
		p->next++;
	return *p->next;
}

static bool take(struct parser *p, char c)
{
	if (peek(p) != c)
		return false;
	p->next++;
	return true;
}

/* Between the @ signs of pmu@terms@, perf's own files do not always escape '='. */
static size_t symbol_length(const char *text)
{
	const char *end = text;
	bool in_terms = false;

	for (;;) {
		size_t escapes = strspn(end, "\\");

		in_terms ^= *end == '@';
		if (escapes && g_ascii_isgraph(end[escapes]))
			end += escapes + 1;
		else if (g_ascii_isalnum(*end) || (*end && strchr(SYMBOL_MARKS, *end)) ||
			 (in_terms && *end == '='))
			end++;
		else
			return end - text;
	}
}

static bool take_word(struct parser *p, const char *word)
{
	size_t len = strlen(word);

	if (!peek(p) || strncmp(p->next, word, len) || symbol_length(p->next) != len)
		return false;
	p->next += len;
	return true;
}

/* perf reads page-faults as a subtraction. The kernel's own event names need no escapes here. */
static size_t name_length(const char *text)
{
	size_t len = symbol_length(text), end = len;
	struct perf_event_attr unused;
	const char *modifiers;

	for (int words = 1; words < 5 && text[end] == '-'; words++) {
		g_autofree char *name = NULL, *base = NULL;

		end += 1 + symbol_length(text + end + 1);
		name = g_strndup(text, end);
		base = event_name__split(name, &modifiers);
		if (event_name__generic(base, &unused))
			len = end;
	}
	return len;
}

static int parse_name(struct parser *p, enum expr_op op)
{
	size_t len = peek(p) ? name_length(p->next) : 0;
	char *name, *end;

	if (!len)
		return error_here(p, "expected a name");

	name = end = g_malloc0(len + 1);
	for (; len--; p->next++)
		if (*p->next != '\\')
			*end++ = *p->next == '@' ? '/' : *p->next;
	return add_node(p, (struct expr_node){ .op = op, .name = name });
}

static int parse_literal(struct parser *p)
{
	size_t len = 1 + symbol_length(p->next + 1);
	struct expr_node node = { .op = EXPR_LITERAL };

	if (len == 1)
		return error_here(p, "expected a literal such as #num_cpus");
	node.name = g_ascii_strdown(p->next, len);
	p->next += len;
	return add_node(p, node);
}

static int expect(struct parser *p, char c, int node)
{
	char problem[sizeof("expected 'c'")];

	if (node < 0 || take(p, c))
		return node;
	g_snprintf(problem, sizeof(problem), "expected '%c'", c);
	return error_here(p, problem);
}

static int parse_call(struct parser *p, enum expr_op op)
{
	int first;

	if (expect(p, '(', 0))
		return -1;
	if (op == EXPR_HAS_EVENT || op == EXPR_CPUID)
		return expect(p, ')', parse_name(p, op));
	if (op == EXPR_SOURCE_COUNT)
		return add_op(p, op, expect(p, ')', parse_name(p, EXPR_NAME)), 0, 0);

	first = expect(p, ',', parse_conditional(p));
	return first < 0 ? -1 : add_op(p, op, first, expect(p, ')', parse_conditional(p)), 0);
}

static int parse_operand(struct parser *p)
{
	const char *start;
	double number;
	char *end;

	if (take(p, '('))
		return expect(p, ')', parse_conditional(p));
	if (peek(p) == '#')
		return parse_literal(p);
	if (take_word(p, "NaN"))
		return add_node(p, (struct expr_node){ .op = EXPR_NUMBER, .number = NAN });
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		if (take_word(p, functions[i].name))
			return parse_call(p, functions[i].op);

	start = p->next;
	if (!symbol_length(start) || take_word(p, "if") || take_word(p, "else")) {
		p->next = start;
		return error_here(p, "expected a number, a name or '('");
	}
	if (!g_ascii_isdigit(*start) && *start != '.')
		return start[symbol_length(start)] != '(' ? parse_name(p, EXPR_NAME) :
		       error_here(p, "expected a function such as min, max or d_ratio");

	/* A name may begin with digits. */
	number = g_ascii_strtod(start, &end);
	if (symbol_length(end))
		return parse_name(p, EXPR_NAME);
	if (!isfinite(number))
		return error_here(p, "number out of range");
	p->next = end;
	return add_node(p, (struct expr_node){ .op = EXPR_NUMBER, .number = number });
}

static int parse_signed(struct parser *p)
{
	bool negative = false;
	int node;

	while (take(p, '-'))
		negative = !negative;
	node = parse_operand(p);
	return negative ? add_op(p, EXPR_NEGATE, node, 0, 0) : node;
}

static const struct binary *take_binary(struct parser *p, int level)
{
	for (size_t i = 0; i < G_N_ELEMENTS(binaries); i++)
		if (binaries[i].level >= level && take(p, binaries[i].sign))
			return &binaries[i];
	return NULL;
}

static int parse_binary(struct parser *p, int level)
{
	int left = parse_signed(p);
	const struct binary *binary;

	while (left >= 0 && (binary = take_binary(p, level)))
		left = add_op(p, binary->op, left, parse_binary(p, binary->level + 1), 0);
	return left;
}

static int parse_if(struct parser *p, int then)
{
	int condition = parse_binary(p, 0);

	if (condition < 0)
		return -1;
	if (!take_word(p, "else"))
		return error_here(p, "expected 'else'");
	return add_op(p, EXPR_IF, then, condition, parse_conditional(p));
}

/* All unbounded recursion passes through here. */
static int parse_conditional(struct parser *p)
{
	int node;

	if (p->depth > EXPR_DEPTH_MAX)
		return error_here(p, "nested more than " G_STRINGIFY(EXPR_DEPTH_MAX) " deep");
	p->depth++;
	node = parse_binary(p, 0);
	if (node >= 0 && take_word(p, "if"))
		node = parse_if(p, node);
	p->depth--;
	return node;
}

static void node__clear(void *node)
{
	g_free(((struct expr_node *)node)->name);
}

GArray *expr__parse(const char *text, GError **err)
{
	g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(struct expr_node));
	struct parser p = { .text = text, .next = text, .nodes = nodes, .err = err };

	if (strlen(text) > EXPR_LENGTH_MAX)
		return fail_null(err, "the expression is longer than %d bytes", EXPR_LENGTH_MAX);

	g_array_set_clear_func(nodes, node__clear);
	if (parse_conditional(&p) < 0 || (peek(&p) && error_here(&p, "expected an operator")))
		return NULL;
	return g_steal_pointer(&nodes);
}

char *expr__quote(const char *name)
{
	GString *quoted = g_string_new(NULL);

	if (g_ascii_isdigit(*name) || *name == '.')
		g_string_append_c(quoted, '\\');
	for (const char *c = name; *c; c++) {
		if (*c != '/' && !g_ascii_isalnum(*c) && !strchr(SYMBOL_MARKS, *c))
			g_string_append_c(quoted, '\\');
		g_string_append_c(quoted, *c == '/' ? '@' : *c);
	}
	return g_string_free(quoted, FALSE);
}

int expr_op__arity(enum expr_op op)
{
	switch (op) {
	case EXPR_NUMBER ... EXPR_CPUID:
		return 0;
	case EXPR_SOURCE_COUNT:
	case EXPR_NEGATE:
		return 1;
	case EXPR_IF:
		return 3;
	default:
		return 2;
	}
}

static double apply_binary(enum expr_op op, double a, double b)
{
	switch (op) {
	case EXPR_OR:
		return a || b;
	case EXPR_XOR:
		return !a != !b;
	case EXPR_AND:
		return a && b;
	case EXPR_LESS:
		return a < b;
	case EXPR_GREATER:
		return a > b;
	case EXPR_ADD:
		return a + b;
	case EXPR_SUBTRACT:
		return a - b;
	case EXPR_MULTIPLY:
		return a * b;
	case EXPR_DIVIDE:
		return a / b;
	case EXPR_MODULO:
		return fmod(trunc(a), trunc(b));
	case EXPR_MIN:
		return fmin(a, b);
	case EXPR_MAX:
		return fmax(a, b);
	case EXPR_RATIO:
		return b ? a / b : 0;
	default:
		g_assert_not_reached();
	}
}

static bool is_true(double value)
{
	return !isnan(value) && value;
}

/*
 * What was not counted makes undefined whatever depends on it. perf drops it in min(), max()
 * and d_ratio(), and takes it for true in a condition.
 */
double expr_op__apply(enum expr_op op, double a, double b, double c)
{
	double result;

	if (op == EXPR_SOURCE_COUNT)
		return 1;	/* a row adds up neither several PMUs nor several CPUs */
	if (op == EXPR_NEGATE)
		return -a;
	if (op == EXPR_IF)
		return isnan(b) ? NAN : b ? a : c;
	if (op == EXPR_OR && (is_true(a) || is_true(b)))
		return 1;
	if (op == EXPR_AND && (!a || !b))
		return 0;
	if (isnan(a) || isnan(b))
		return NAN;

	result = apply_binary(op, a, b);
	return isfinite(result) ? result : NAN;
}
