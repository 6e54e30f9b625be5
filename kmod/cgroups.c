// SPDX-License-Identifier: GPL-2.0
/*
 * Records of cgroups. Each has a name and a parent, not a path: the tracepoints
 * cut paths at 1,024 bytes, and a path has no limit.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <trace/events/cgroup.h>

#include "cgroups.h"
#include "ledger.h"
#include "message.h"
#include "record.h"
#include "session.h"
#include "tracepoints.h"

/* @buf has room for a name of PATH_MAX bytes: kernfs does not hold names to NAME_MAX. */
static const struct nlattr *describe(void *buf, struct cgroup *cgroup, const char *name,
				     enum perfledger_attr type)
{
	struct cgroup *parent = cgroup_parent(cgroup);
	struct pl_record rec;

	pl_record_start(&rec, buf, type);
	pl_record_u64(&rec, PERFLEDGER_REC_TIME, pl_now());
	pl_record_u64(&rec, PERFLEDGER_REC_CGROUP, cgroup_id(cgroup));
	if (parent) {
		pl_record_u64(&rec, PERFLEDGER_REC_PARENT_CGROUP, cgroup_id(parent));
		pl_record_string(&rec, PERFLEDGER_REC_NAME, name);
	}
	return pl_record_end(&rec);
}

/*
 * The cgroup tracepoints all run under trace_cgroup_path_lock, which serializes
 * the buffer and the calls of pl_ledger_kick(), and under cgroup_mutex, which
 * keeps the name. kernfs's own lock on names would sleep on PREEMPT_RT.
 */
static void broadcast(struct cgroup *cgroup, enum perfledger_attr type)
{
	static PL_DECLARE_RECORD(buf, PATH_MAX);
	const struct nlattr *record;
	struct pl_session *session;

	record = describe(buf, cgroup, (const char __force *)cgroup->kn->name, type);
	rcu_read_lock();
	pl_for_each_session_rcu(session)
		if (session->config.hierarchy == cgroup->root->hierarchy_id)
			pl_session_queue(session, record, PL_CLASS_CGROUP);
	rcu_read_unlock();
}

static void on_mkdir(void *data, struct cgroup *cgroup, const char *path)
{
	broadcast(cgroup, PERFLEDGER_A_CGROUP_MKDIR);
}

static void on_rename(void *data, struct cgroup *cgroup, const char *path)
{
	broadcast(cgroup, PERFLEDGER_A_CGROUP_RENAME);
}

static void on_rmdir(void *data, struct cgroup *cgroup, const char *path)
{
	broadcast(cgroup, PERFLEDGER_A_CGROUP_RMDIR);
}

static void kick_if_running(struct task_struct *task)
{
	if (READ_ONCE(task->on_rq))
		pl_ledger_kick(task_cpu(task));
}

/* The move is done, but a thread that is on a CPU is still latched to its old cgroup. */
static void on_attach(void *data, struct cgroup *cgroup, const char *path,
		      struct task_struct *task, bool threadgroup)
{
	struct task_struct *thread;

	/*
	 * Either we see a thread queued, or its next switch sees its new cgroup.
	 * Pairs with smp_mb__after_spinlock() in __schedule().
	 */
	smp_mb();

	if (!threadgroup) {
		kick_if_running(task);
		return;
	}
	rcu_read_lock();
	for_each_thread(task, thread)
		kick_if_running(thread);
	rcu_read_unlock();
}

static struct pl_probe probes[] = {
	PL_PROBE(cgroup_mkdir, on_mkdir),
	PL_PROBE(cgroup_rename, on_rename),
	PL_PROBE(cgroup_rmdir, on_rmdir),
	PL_PROBE(cgroup_attach_task, on_attach),
	{}
};

int pl_cgroups_attach(struct netlink_ext_ack *extack)
{
	return pl_probes_register(probes, extack);
}

void pl_cgroups_detach(void)
{
	pl_probes_unregister(probes);
}

/* The perf_event controller's hierarchy if that is mounted as v1, else 0 for the v2 tree. */
u32 pl_cgroups_hierarchy(void)
{
	u32 hierarchy;

	rcu_read_lock();
	hierarchy = pl_cgroups_perf(current)->root->hierarchy_id;
	rcu_read_unlock();
	return hierarchy;
}

struct scratch {
	char name[1 + PATH_MAX];
	PL_DECLARE_RECORD(buf, PATH_MAX);
};

struct cursor {
	struct cgroup_subsys_state *next;	/* referenced, so the walk can resume from it */
	struct scratch *scratch;
};

static struct cgroup_subsys_state *find_root(u32 hierarchy)
{
	struct cgroup_root *root = hierarchy ? pl_cgroups_perf(current)->root : &cgrp_dfl_root;

	return root->hierarchy_id == hierarchy ? &root->cgrp.self : NULL;
}

static const struct nlattr *describe_found(struct scratch *scratch, struct cgroup *cgroup)
{
	struct cgroup *parent = cgroup_parent(cgroup);

	/* Gives "/name", under whatever this kernel guards renames with. */
	if (parent)
		kernfs_path_from_node(cgroup->kn, parent->kn, scratch->name, sizeof(scratch->name));
	return describe(scratch->buf, cgroup, scratch->name + 1, PERFLEDGER_A_CGROUP);
}

int pl_cgroups_dump(u32 hierarchy, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;
	struct cgroup_subsys_state *css, *resumed = cursor->next;
	int err = 0;

	if (!cursor->scratch)
		cursor->scratch = kmalloc(sizeof(*cursor->scratch), GFP_KERNEL);
	if (!cursor->scratch)
		return -ENOMEM;

	cursor->next = NULL;
	rcu_read_lock();
	css = resumed ?: find_root(hierarchy);
	for (; css; css = css_next_descendant_pre(css, &css->cgroup->root->cgrp.self)) {
		if (!css_tryget_online(css))
			continue;
		err = pl_message_put(skb, cb, describe_found(cursor->scratch, css->cgroup));
		if (err) {
			cursor->next = css;
			break;
		}
		css_put(css);
	}
	rcu_read_unlock();
	if (resumed)
		css_put(resumed);
	return err;
}

int pl_cgroups_dump_done(struct netlink_callback *cb)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;

	if (cursor->next)
		css_put(cursor->next);
	kfree(cursor->scratch);
	return 0;
}
