/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_MESSAGE_H
#define _PL_MESSAGE_H

#include <net/genetlink.h>

#define PL_MESSAGE_HEADERS	(NLMSG_HDRLEN + GENL_HDRLEN)

/* For the records of one more reply. */
static inline unsigned int pl_message_room(const struct sk_buff *skb)
{
	return max_t(int, skb_tailroom(skb) - PL_MESSAGE_HEADERS, 0);
}

void *pl_message_extend(struct sk_buff *skb, struct netlink_callback *cb, unsigned int len);
void *pl_message_reserve(struct sk_buff *skb, struct netlink_callback *cb, unsigned int len);
int pl_message_put(struct sk_buff *skb, struct netlink_callback *cb, const struct nlattr *record);
int pl_message_put_unpacked(struct sk_buff *skb, struct netlink_callback *cb,
			    const struct nlattr *record);
int pl_message_send_wake(u16 family_id, u32 portid, bool snapshot);

#endif /* _PL_MESSAGE_H */
