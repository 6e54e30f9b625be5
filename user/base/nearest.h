/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_BASE_NEAREST_H
#define PL_BASE_NEAREST_H

#include <glib.h>

/* The one of @names that @typo most likely meant, whatever its case. NULL if none is close. */
const char *nearest(const char *typo, const GPtrArray *names);

#endif
