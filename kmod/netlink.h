/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_NETLINK_H
#define _PL_NETLINK_H

#include <linux/netlink.h>

int pl_netlink_init(void);
void pl_netlink_exit(void);

void *pl_netlink_reserve(struct sk_buff *skb, struct netlink_callback *cb, unsigned int len);
int pl_netlink_put(struct sk_buff *skb, struct netlink_callback *cb, const struct nlattr *record);
int pl_netlink_wake(u32 portid, bool snapshot);

#endif /* _PL_NETLINK_H */
