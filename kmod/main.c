// SPDX-License-Identifier: GPL-2.0
#include <linux/genetlink.h>
#include <linux/module.h>
#include <linux/perfledger.h>
#include <linux/tracepoint.h>
#include <net/genetlink.h>

#include "ledger.h"
#include "lifetime.h"
#include "mmap_hook.h"
#include "netlink.h"
#include "session.h"

static int __init pl_init(void)
{
	int err;

	err = pl_session_init();
	if (err)
		return err;

	err = pl_ledger_init();
	if (err)
		goto err_session;

	err = pl_lifetime_init();
	if (err)
		goto err_ledger;

	err = pl_netlink_init();
	if (err)
		goto err_lifetime;

	return 0;

err_lifetime:
	pl_lifetime_exit();
err_ledger:
	pl_ledger_exit();
err_session:
	pl_session_exit();
	return err;
}

static void __exit pl_exit(void)
{
	pl_netlink_exit();
	pl_lifetime_exit();
	pl_mmap_hook_exit();
	tracepoint_synchronize_unregister();
	pl_ledger_exit();
	pl_session_exit();
}

module_init(pl_init);
module_exit(pl_exit);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Per-thread and per-cgroup perf counts, and mmap records with build ids");
MODULE_ALIAS_GENL_FAMILY(PERFLEDGER_FAMILY_NAME);
