// SPDX-License-Identifier: GPL-2.0
/* Numbers for CSV and JSON. printf() would take most of the time of a large report. */
#include <math.h>

#include "output/backend.h"

#define REAL_DIGITS 12

/* Appends @value / 10^@decimals, without trailing zeros. */
static void append_decimal(GString *to, bool negative, uint64_t value, int decimals)
{
	char text[48], *end = text + sizeof(text), *p = end;

	for (; decimals && value % 10 == 0; decimals--)
		value /= 10;
	if (decimals) {
		for (; decimals; decimals--, value /= 10)
			*--p = '0' + value % 10;
		*--p = '.';
	}
	for (; value >= 100; value /= 100) {
		unsigned int pair = value % 100;

		*--p = '0' + pair % 10;
		*--p = '0' + pair / 10;
	}
	do {
		*--p = '0' + value % 10;
		value /= 10;
	} while (value);
	if (negative)
		*--p = '-';
	append_bytes(to, p, end - p);
}

static void append_real(GString *to, double value)
{
	double size = fabs(value), scale = 1;
	int decimals = 0;

	if (size >= 1e18 || (size && size < 1e-9)) {
		g_string_append_printf(to, "%.*g", REAL_DIGITS, value);
		return;
	}
	for (; size && size * scale < pow(10, REAL_DIGITS - 1); decimals++)
		scale *= 10;
	append_decimal(to, value < 0, llround(size * scale), decimals);
}

void cell__append_plain(const struct cell *cell, enum column_type type, GString *to)
{
	if (cell->kind == CELL_BOOL)
		g_string_append(to, cell->magnitude ? "true" : "false");
	else if (cell->kind == CELL_REAL)
		append_real(to, type == COLUMN_SECONDS ? cell->real / 1e9 : cell->real);
	else
		append_decimal(to, cell->negative, cell->magnitude, type == COLUMN_SECONDS ? 9 : 0);
}

struct json_object *listing__json_seconds(int64_t ns)
{
	g_autoptr(GString) text = g_string_new(NULL);

	append_decimal(text, ns < 0, ns < 0 ? -(uint64_t)ns : (uint64_t)ns, 9);
	return json_object_new_double_s(ns / 1e9, text->str);
}
