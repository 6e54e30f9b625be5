// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"

void error__set(GError **err, const char *fmt, ...)
{
	GQuark domain = g_quark_from_static_string("perfledger");
	va_list args;

	va_start(args, fmt);
	g_propagate_error(err, g_error_new_valist(domain, 0, fmt, args));
	va_end(args);
}
