// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdbool.h>

#include "metrics/expr.h"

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
		return 1;	/* only uncore events add up several PMUs */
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
