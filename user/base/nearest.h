/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_BASE_NEAREST_H
#define PL_BASE_NEAREST_H

#include <glib.h>

/* Returns the name that is closest to @typo, ignoring case, or NULL if none is close. */
const char *nearest(const char *typo, const GPtrArray *names);

#endif
