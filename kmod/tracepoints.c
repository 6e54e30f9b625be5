// SPDX-License-Identifier: GPL-2.0
/* The tracepoints that we need are not exported, so they are found by name. */
#include <linux/string.h>

#include "tracepoints.h"

static void match(struct tracepoint *tracepoint, void *data)
{
	struct pl_probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

static void unregister_until(struct pl_probe *probe, const struct pl_probe *end)
{
	for (; probe != end && probe->name; probe++)
		tracepoint_probe_unregister(probe->tracepoint, probe->func, NULL);
}

int pl_probes_register(struct pl_probe *probes, struct netlink_ext_ack *extack)
{
	struct pl_probe *probe;
	int err;

	for (probe = probes; probe->name; probe++) {
		if (!probe->tracepoint)
			for_each_kernel_tracepoint(match, probe);
		/* After perf's, so that its count of a switch goes to the task that leaves. */
		err = probe->tracepoint ?
		      tracepoint_probe_register_prio(probe->tracepoint, probe->func, NULL,
						     TRACEPOINT_DEFAULT_PRIO - 1) : -ENOENT;
		if (err) {
			NL_SET_ERR_MSG(extack, "cannot attach to one of the kernel's tracepoints");
			unregister_until(probes, probe);
			return err;
		}
	}
	return 0;
}

/*
 * A probe may still be running when this returns, so probes use only static, per-CPU
 * and RCU-protected data. Waiting for them is left to the module's exit: it needs a
 * worker on the boot CPU, which a real-time task there can starve for good.
 */
void pl_probes_unregister(struct pl_probe *probes)
{
	unregister_until(probes, NULL);
}
