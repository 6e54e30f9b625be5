/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_PACK_H
#define PL_METRICS_PACK_H

#include <glib.h>
#include <stdbool.h>

#define PACK_NEEDS_MAX	4096
#define PACK_EVENTS_MAX	4096

struct pack_rules {
	unsigned int max_size;

	/*
	 * A further test of a group, by its sorted names; or NULL. It is asked once for a group,
	 * and what it accepts it must also accept with fewer events.
	 */
	bool (*fits)(const GPtrArray *names, void *data);
	void *data;
};

/*
 * Finds few groups, and then few events in all, such that each need is within one group. A need
 * and a group are each a GPtrArray of names, and every need must fit by itself. The groups
 * borrow the names. They depend on neither the order of the needs nor the clock. @optimal says
 * that the search was exhaustive.
 */
GPtrArray *pack(const GPtrArray *needs, const struct pack_rules *rules, bool *optimal,
		GError **err);

#endif
