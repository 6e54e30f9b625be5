/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_BASE_UNITS_H
#define PL_BASE_UNITS_H

#include <glib.h>
#include <stdint.h>

#define NSEC_PER_USEC	UINT64_C(1000)
#define NSEC_PER_MSEC	UINT64_C(1000000)
#define NSEC_PER_SEC	UINT64_C(1000000000)

/* The parsers ignore letter case, and refuse a result above INT64_MAX. */

/* Parses "1.5", "500ms", "2m" or "1h". A bare number is in units of @bare_ns. */
int duration__parse(const char *text, uint64_t bare_ns, uint64_t *ns, GError **err);

/* Parses "4096", "100M" or "1.5GiB". The units are powers of 1024. */
int size__parse(const char *text, uint64_t *bytes, GError **err);

/*
 * Sets either @bytes or @ns, to more than 0. Letter case matters in one unit only: as in perf's
 * --switch-output, "m" is minutes and "M" is mebibytes.
 */
int size_or_duration__parse(const char *text, uint64_t *bytes, uint64_t *ns, GError **err);

#endif
