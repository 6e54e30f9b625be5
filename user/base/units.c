// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>

#include "base/error.h"
#include "base/units.h"

#define FRACTION_DIGITS_MAX 18

struct unit {
	const char *suffix;
	uint64_t scale;
};

/* Uses integer arithmetic, so that "0.1" seconds is exactly 100,000,000 ns. */
static bool scale_decimal(const char *digits, size_t len, uint64_t scale, uint64_t *result)
{
	unsigned __int128 value = 0, divisor = 1;
	int decimals = -1;

	if (!len || (len == 1 && *digits == '.'))
		return false;
	for (size_t i = 0; i < len; i++) {
		if (digits[i] == '.') {
			if (decimals >= 0)
				return false;
			decimals = 0;
			continue;
		}
		if (decimals >= 0) {
			if (++decimals > FRACTION_DIGITS_MAX)
				return false;
			divisor *= 10;
		}
		value = value * 10 + (digits[i] - '0');
		if (value > UINT64_MAX)
			return false;
	}
	value = value * scale / divisor;
	*result = value;
	return value <= INT64_MAX;
}

static bool parse_quantity(const char *text, const struct unit *units, uint64_t *result)
{
	g_autofree char *number = g_strstrip(g_strdup(text));
	size_t len = strspn(number, "0123456789.");
	const char *suffix = number + len + strspn(number + len, " ");

	for (; units->suffix; units++)
		if (!g_ascii_strcasecmp(suffix, units->suffix))
			return scale_decimal(number, len, units->scale, result);
	return false;
}

int duration__parse(const char *text, uint64_t bare_ns, uint64_t *ns, GError **err)
{
	const struct unit units[] = {
		{ "", bare_ns }, { "ns", 1 }, { "us", NSEC_PER_USEC }, { "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC }, { "min", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC }, { "d", 86400 * NSEC_PER_SEC }, {}
	};

	if (!parse_quantity(text, units, ns))
		return fail(err, "'%s' is not a time, such as 1.5, 500ms, 2m or 1h", text);
	return 0;
}

int size__parse(const char *text, uint64_t *bytes, GError **err)
{
#define MULTIPLE(letter, shift) \
	{ letter, 1ULL << (shift) }, { letter "B", 1ULL << (shift) }, \
	{ letter "iB", 1ULL << (shift) }
	static const struct unit units[] = {
		{ "", 1 }, { "B", 1 },
		MULTIPLE("K", 10), MULTIPLE("M", 20), MULTIPLE("G", 30), MULTIPLE("T", 40), {}
	};

	if (!parse_quantity(text, units, bytes))
		return fail(err, "'%s' is not a size, such as 4096, 512K, 100M or 2G", text);
	return 0;
}

int size_or_duration__parse(const char *text, uint64_t *bytes, uint64_t *ns, GError **err)
{
	g_autofree char *word = g_strstrip(g_strdup(text));
	const char *unit = word + strspn(word, "0123456789. ");

	if (!*unit)
		return fail(err, "'%s' has no unit; give a size such as 100M or a time such as 1h",
			    text);
	if (strcmp(unit, "M") && !duration__parse(word, 0, ns, NULL))
		return *ns ? 0 : fail(err, "it must be above 0");
	if (!size__parse(word, bytes, NULL))
		return *bytes ? 0 : fail(err, "it must be above 0");
	return fail(err, "'%s' is neither a size such as 100M nor a time such as 1h", text);
}
