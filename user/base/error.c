// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"

#define DOMAIN g_quark_from_static_string("perfledger")

void error__set(GError **err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	g_propagate_error(err, g_error_new_valist(DOMAIN, 0, fmt, args));
	va_end(args);
}

int error__blame_usage(GError **err)
{
	if (err && *err) {
		(*err)->domain = DOMAIN;
		(*err)->code = ERROR_USAGE;
	}
	return -1;
}

bool error__is_usage(const GError *err)
{
	return g_error_matches(err, DOMAIN, ERROR_USAGE);
}
