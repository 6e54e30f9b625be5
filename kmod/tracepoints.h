/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_TRACEPOINTS_H
#define _PL_TRACEPOINTS_H

#include <linux/netlink.h>
#include <linux/tracepoint.h>

struct pl_probe {
	const char *name;
	void *func;
	struct tracepoint *tracepoint;
};

/* Fails to compile unless @fn has the tracepoint's prototype. */
#define PL_PROBE(tp, fn) {						\
	.name = #tp,							\
	.func = (void *)(fn) + 0 * sizeof(check_trace_callback_type_##tp(fn), 0), \
}

/* @probes ends with an empty entry. */
int pl_probes_register(struct pl_probe *probes, struct netlink_ext_ack *extack);
void pl_probes_unregister(struct pl_probe *probes);

#endif /* _PL_TRACEPOINTS_H */
