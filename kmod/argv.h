/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_ARGV_H
#define _PL_ARGV_H

#include <linux/netlink.h>

int pl_argv_attach(struct netlink_ext_ack *extack);
void pl_argv_detach(void);
int pl_argv_dump(struct sk_buff *skb, struct netlink_callback *cb);

#endif /* _PL_ARGV_H */
