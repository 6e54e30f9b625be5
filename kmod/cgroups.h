/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_CGROUPS_H
#define _PL_CGROUPS_H

#include <linux/cgroup.h>
#include <linux/netlink.h>

static inline struct css_set *pl_cgroups_set(const struct task_struct *task)
{
	return rcu_dereference_check(task->cgroups, rcu_read_lock_sched_held());
}

/* Where the perf_event controller has the task: it follows the task only when mounted as v1. */
static inline struct cgroup *pl_cgroups_perf(const struct task_struct *task)
{
#ifdef CONFIG_CGROUP_PERF
	return READ_ONCE(pl_cgroups_set(task)->subsys[perf_event_cgrp_id]->cgroup);
#else
	return pl_cgroups_set(task)->dfl_cgrp;
#endif
}

/* Under RCU or with interrupts off. 0 once a v1 hierarchy is gone. */
static inline u64 pl_cgroups_id(const struct task_struct *task, u32 hierarchy)
{
	struct cgroup *cgroup;

	if (likely(!hierarchy))
		return cgroup_id(pl_cgroups_set(task)->dfl_cgrp);

	cgroup = pl_cgroups_perf(task);
	return cgroup->root->hierarchy_id == hierarchy ? cgroup_id(cgroup) : 0;
}

u32 pl_cgroups_hierarchy(void);
int pl_cgroups_attach(struct netlink_ext_ack *extack);
void pl_cgroups_detach(void);
int pl_cgroups_dump(u32 hierarchy, struct sk_buff *skb, struct netlink_callback *cb);
int pl_cgroups_dump_done(struct netlink_callback *cb);

#endif /* _PL_CGROUPS_H */
