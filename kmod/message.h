/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_MESSAGE_H
#define _PL_MESSAGE_H

#include <linux/netlink.h>

void *pl_message_reserve(struct sk_buff *skb, struct netlink_callback *cb, unsigned int len);
int pl_message_put(struct sk_buff *skb, struct netlink_callback *cb, const struct nlattr *record);
int pl_message_send_wake(u16 family_id, u32 portid, bool snapshot);

#endif /* _PL_MESSAGE_H */
