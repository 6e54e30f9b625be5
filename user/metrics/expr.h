/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_EXPR_H
#define PL_METRICS_EXPR_H

#include <glib.h>

/* perf's MetricExpr language. NaN is "undefined", and no other value is ever infinite. */

#define EXPR_LENGTH_MAX	65536
#define EXPR_DEPTH_MAX	100

enum expr_op {
	EXPR_NUMBER,
	EXPR_NAME,		/* of an event or a metric */
	EXPR_LITERAL,		/* #name */
	EXPR_HAS_EVENT,
	EXPR_CPUID,
	EXPR_SOURCE_COUNT,	/* source_count() or aggr_nr() */
	EXPR_NEGATE,
	EXPR_OR,
	EXPR_XOR,
	EXPR_AND,
	EXPR_LESS,
	EXPR_GREATER,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_MODULO,
	EXPR_MIN,
	EXPR_MAX,
	EXPR_RATIO,
	EXPR_IF,		/* args[0] if args[1] else args[2] */
};

struct expr_node {
	enum expr_op op;
	int args[3];		/* indexes of earlier nodes */
	double number;
	char *name;		/* without escapes, and with / for @ */
};

/*
 * Returns the nodes, each after its arguments and the root last, so that nothing that walks
 * them needs to recurse. Free with g_array_unref().
 */
GArray *expr__parse(const char *text, GError **err);

#define expr__node(nodes, i) (&g_array_index(nodes, struct expr_node, i))

int expr_op__arity(enum expr_op op);
double expr_op__apply(enum expr_op op, double a, double b, double c);

/* An event's name as an expression spells it. */
char *expr__quote(const char *name);

#endif
