/* SPDX-License-Identifier: GPL-2.0 */
/* What a run follows. The module reports on every task, and the others are summed as "other". */
#ifndef PL_MACHINE_TARGET_H
#define PL_MACHINE_TARGET_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum scope {
	SCOPE_COMMAND,		/* from its exec, with its descendants */
	SCOPE_ALL,
	SCOPE_PID,		/* with the descendants that they make from now on */
	SCOPE_CGROUP,		/* with all cgroups below them */
};

struct target {
	enum scope scope;
	GArray *pids;		/* uint32_t */
	GArray *tids;		/* if there are any, only these threads of @pids are followed */
	GPtrArray *cgroups;	/* paths from "/" */
};

void target__init(struct target *target);
void target__release(struct target *target);

/* Each takes a comma-separated list. A thread must exist, as its process is added too. */
int target__add_tids(struct target *target, const char *list, GError **err);
int target__add_pids(struct target *target, const char *list, GError **err);
int target__add_cgroups(struct target *target, const char *list, GError **err);

bool target__has_pid(const struct target *target, uint32_t pid);
bool target__has_tid(const struct target *target, uint32_t tid);
const char *target__scope_name(const struct target *target);
char *target__describe(const struct target *target);

#endif
