// SPDX-License-Identifier: GPL-2.0
/* Opening and closing sessions, and attaching the hooks that they need. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/sizes.h>
#include <net/sock.h>

#include "argv.h"
#include "cgroups.h"
#include "faults.h"
#include "irqs.h"
#include "ledger.h"
#include "lifetime.h"
#include "mappings.h"
#include "mmap_hook.h"
#include "session.h"
#include "table.h"
#include "tasks.h"
#include "waits.h"
#include "wakers.h"

/* With two tables for each CPU and the files, a session starts with about 1 MiB per CPU. */
#define QUEUE_BYTES_PER_CPU	SZ_512K
#define QUEUE_BYTES_MIN		SZ_1M
#define QUEUE_BYTES_MAX		SZ_32M
#define TABLE_BYTES		(160 * SZ_1K)
#define TABLE_ACCOUNTS_MIN	256

static DEFINE_MUTEX(sessions_lock);	/* writers of the list, and the hooks' use counts */

/* A hook is attached while a session has one of its flags; with none, while there is a session. */
static struct hook {
	u32 flags;
	int (*attach)(struct netlink_ext_ack *extack);
	void (*detach)(void);
	unsigned int users;
} hooks[] = {
	{ 0, pl_cgroups_attach, pl_cgroups_detach },
	{ PERFLEDGER_SESSION_THREADS, pl_tasks_attach, pl_tasks_detach },
	{ PERFLEDGER_SESSION_ARGV, pl_argv_attach, pl_argv_detach },
	{ PL_SESSION_MAPS, pl_mappings_attach, pl_mappings_detach },
	{ 0, pl_faults_attach, pl_faults_detach },
	{ PERFLEDGER_SESSION_IRQS, pl_irqs_attach, pl_irqs_detach },
	{ 0, pl_ledger_attach, pl_ledger_detach },
	{ PERFLEDGER_SESSION_WAITS, pl_wakers_attach, pl_wakers_detach },
	{ PERFLEDGER_SESSION_WAITS, pl_waits_attach, pl_waits_detach },
};

static bool hook_wanted(const struct hook *hook, u32 flags)
{
	return !hook->flags || (hook->flags & flags);
}

static void hooks_put(u32 flags, unsigned int count)
{
	lockdep_assert_held(&sessions_lock);

	while (count--)
		if (hook_wanted(&hooks[count], flags) && !--hooks[count].users)
			hooks[count].detach();
}

static int hooks_get(u32 flags, struct netlink_ext_ack *extack)
{
	unsigned int i;
	int err;

	lockdep_assert_held(&sessions_lock);

	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (!hook_wanted(&hooks[i], flags))
			continue;
		err = hooks[i].users ? 0 : hooks[i].attach(extack);
		if (err) {
			hooks_put(flags, i);
			return err;
		}
		hooks[i].users++;
	}
	return 0;
}

static void config_complete(struct pl_config *config)
{
	if (!config->queue_size)
		config->queue_size = clamp_t(u64, (u64)num_online_cpus() * QUEUE_BYTES_PER_CPU,
					     QUEUE_BYTES_MIN, QUEUE_BYTES_MAX);
	config->queue_size = rounddown_pow_of_two(config->queue_size);
	config->nr_values = config->nr_counters;
	if (config->flags & PERFLEDGER_SESSION_TICKS) {
		config->ticks_index = config->nr_values;
		config->nr_values += 2;
	}
	if (config->flags & PERFLEDGER_SESSION_IRQS)
		config->irqs_index = config->nr_values++;
	config->nr_summed = config->nr_values;
	if (config->flags & PERFLEDGER_SESSION_WAITS) {
		config->waits_index = config->nr_values;
		config->nr_values += PERFLEDGER_WAITS_LEN;
	}
	config->tables_grow = !config->table_size;
	if (config->tables_grow)
		config->table_size = max_t(u32, TABLE_BYTES / pl_account_size(config->nr_values),
					   TABLE_ACCOUNTS_MIN);
	config->hierarchy = pl_cgroups_hierarchy();
}

static int reserve_memory(struct pl_session *session, struct netlink_ext_ack *extack)
{
	const struct pl_config *config = &session->config;
	size_t table = config->table_size * pl_account_size(config->nr_values);

	if (pl_session_reserve(session, config->queue_size + 2 * table * num_present_cpus()))
		return 0;
	NL_SET_ERR_MSG(extack, "queues and tables would take over a quarter of the memory");
	return -ENOMEM;
}

static void session_free(struct pl_session *session)
{
	pl_session_cancel_wake(session);
	pl_ledgers_free(session);
	pl_waits_destroy(session->waits);
	pl_reader_destroy(&session->reader);
	pl_files_destroy(&session->files);
	pl_queue_destroy(&session->queue);
	pl_session_unreserve(session, atomic_long_read(&session->reserved));
	sock_put(session->sk);
	kfree(session);
}

static struct pl_session *session_alloc(const struct genl_info *info, struct sock *sk,
					const struct pl_config *config)
{
	struct pl_session *session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	bool holds_files = config->flags & PERFLEDGER_SESSION_EXEC_MAPS;

	if (!session)
		return NULL;

	session->config = *config;
	config_complete(&session->config);
	sock_hold(sk);
	session->sk = sk;
	pl_session_init_wake(session, info->nlhdr->nlmsg_type, info->snd_portid);

	if (pl_files_init(&session->files, pl_workqueue, holds_files) ||
	    reserve_memory(session, info->extack) ||
	    pl_queue_init(&session->queue, session->config.queue_size) ||
	    pl_reader_init(&session->reader, &session->config) ||
	    pl_waits_create(session)) {
		session_free(session);
		return NULL;
	}
	return session;
}

static void session_unlist(struct pl_session *session)
{
	list_del_rcu(&session->list);
	pl_waits_unlist(session->waits);
	pl_mappings_update();
	/* Before the hooks go: see pl_mappings_report(). */
	synchronize_rcu();
	hooks_put(session->config.flags, ARRAY_SIZE(hooks));
}

static int session_start(struct pl_session *session, struct netlink_ext_ack *extack)
{
	struct pl_session *other;
	unsigned int count = 0;
	int err;

	lockdep_assert_held(&sessions_lock);

	list_for_each_entry(other, &pl_sessions, list) {
		if (other->sk == session->sk) {
			NL_SET_ERR_MSG(extack, "this socket already has a session");
			return -EEXIST;
		}
		count++;
	}
	if (count >= PERFLEDGER_MAX_SESSIONS) {
		NL_SET_ERR_MSG(extack, "all " __stringify(PERFLEDGER_MAX_SESSIONS)
			       " sessions are in use");
		return -EUSERS;
	}

	err = hooks_get(session->config.flags, extack);
	if (err)
		return err;
	session->missed_before = pl_mmap_hook_missed();
	list_add_tail_rcu(&session->list, &pl_sessions);
	pl_mappings_update();
	pl_waits_list(session->waits);

	err = pl_ledgers_create(session);
	if (err) {
		NL_SET_ERR_MSG(extack, "no memory for the account tables");
		session_unlist(session);
		return err;
	}

	/* Until now it could be freed, so it was hidden. Pairs with pl_session_find(). */
	smp_store_release(&session->ready, true);
	return 0;
}

struct pl_session *pl_session_open(const struct genl_info *info, struct sock *sk,
				   const struct pl_config *config)
{
	struct netlink_ext_ack *extack = info->extack;
	struct pl_session *session;
	int err = -ENOMEM;

	if (!try_module_get(THIS_MODULE))
		return ERR_PTR(-ENODEV);

	session = session_alloc(info, sk, config);
	if (!session) {
		if (!extack->_msg)
			NL_SET_ERR_MSG(extack, "no memory for the session");
		goto err_module;
	}

	mutex_lock(&sessions_lock);
	err = session_start(session, extack);
	mutex_unlock(&sessions_lock);
	if (!err)
		return session;

	session_free(session);
err_module:
	module_put(THIS_MODULE);
	return ERR_PTR(err);
}

static struct pl_session *find_orphan(void)
{
	struct pl_session *session, *found = NULL;

	rcu_read_lock();
	pl_for_each_session_rcu(session)
		if (sock_flag(session->sk, SOCK_DEAD))
			found = session;
	rcu_read_unlock();
	return found;
}

static struct pl_session *stop_orphan(void)
{
	struct pl_session *session;

	mutex_lock(&sessions_lock);
	session = find_orphan();
	if (session) {
		pl_ledgers_stop(session);
		session_unlist(session);
	}
	mutex_unlock(&sessions_lock);
	return session;
}

/*
 * The port id in the notification may already be another socket's, so look for
 * sessions whose socket is dead. The module cannot go while this runs, even after
 * the module_put(): netlink_unregister_notifier() waits for it.
 */
static int socket_released(struct notifier_block *block, unsigned long event, void *data)
{
	struct netlink_notify *notify = data;
	struct pl_session *session;

	if (event != NETLINK_URELEASE || notify->protocol != NETLINK_GENERIC || !find_orphan())
		return NOTIFY_DONE;

	/* Not freed under the lock: letting go of a file may wait for its file system. */
	while ((session = stop_orphan())) {
		session_free(session);
		module_put(THIS_MODULE);
	}
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = {
	.notifier_call = socket_released,
};

int __init pl_lifetime_init(void)
{
	return netlink_register_notifier(&socket_notifier);
}

void pl_lifetime_exit(void)
{
	netlink_unregister_notifier(&socket_notifier);
}
