// SPDX-License-Identifier: GPL-2.0
/* Outgoing netlink messages: the replies of a dump, and WAKE. */
#include <linux/perfledger.h>
#include <net/genetlink.h>

#include "message.h"
#include "record.h"

/* Appends the headers of a message, and returns its payload. genlmsg_put() costs 3 times this. */
static __always_inline void *add_message(struct sk_buff *skb, struct nlmsghdr head, u8 cmd)
{
	struct nlmsghdr *nlh = __skb_put(skb, head.nlmsg_len);
	struct genlmsghdr *genl = nlmsg_data(nlh);

	*nlh = head;
	*genl = (struct genlmsghdr){ .cmd = cmd, .version = PERFLEDGER_FAMILY_VERSION };
	return genlmsg_data(genl);
}

/* Makes room for one record of @len bytes, in a reply of its own. The caller fills all of it. */
void *pl_message_reserve(struct sk_buff *skb, struct netlink_callback *cb, unsigned int len)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	struct nlmsghdr head = {
		.nlmsg_len = nlmsg_total_size(genlmsg_total_size(len)),
		.nlmsg_type = cb->nlh->nlmsg_type,
		.nlmsg_flags = NLM_F_MULTI,
		.nlmsg_seq = cb->nlh->nlmsg_seq,
		.nlmsg_pid = NETLINK_CB(cb->skb).portid,
	};

	return skb_tailroom(skb) < head.nlmsg_len ? NULL : add_message(skb, head, request->cmd);
}

/* Like pl_message_reserve(), but all of @skb is one reply. Nothing else may have been put there. */
void *pl_message_extend(struct sk_buff *skb, struct netlink_callback *cb, unsigned int len)
{
	if (!skb->len)
		return pl_message_reserve(skb, cb, len);
	if (skb_tailroom(skb) < len)
		return NULL;
	nlmsg_hdr(skb)->nlmsg_len += len;
	return __skb_put(skb, len);
}

int pl_message_put(struct sk_buff *skb, struct netlink_callback *cb, const struct nlattr *record)
{
	void *room = pl_message_reserve(skb, cb, record->nla_len);

	if (!room)
		return -EMSGSIZE;
	memcpy(room, record, record->nla_len);
	return 0;
}

/* Puts a record that may be packed as a nest. */
int pl_message_put_unpacked(struct sk_buff *skb, struct netlink_callback *cb,
			    const struct nlattr *record)
{
	if (pl_message_room(skb) < PL_RECORD_SIZE + record->nla_len)
		return -EMSGSIZE;
	record = pl_record_unpack(record, skb_tail_pointer(skb) + PL_MESSAGE_HEADERS);
	pl_message_reserve(skb, cb, record->nla_len);
	return 0;
}

/* The port may have just passed to another socket, so this must carry no secret. */
int pl_message_send_wake(u16 family_id, u32 portid, bool snapshot)
{
	unsigned int len = snapshot ? nla_total_size(0) : 0;
	struct sk_buff *skb = genlmsg_new(len, GFP_KERNEL);
	struct nlmsghdr head = {
		.nlmsg_len = nlmsg_total_size(genlmsg_total_size(len)),
		.nlmsg_type = family_id,
	};
	struct nlattr *flag;

	if (!skb)
		return -ENOMEM;

	flag = add_message(skb, head, PERFLEDGER_CMD_WAKE);
	if (snapshot)
		*flag = (struct nlattr){ .nla_len = len, .nla_type = PERFLEDGER_A_SNAPSHOT };
	return genlmsg_unicast(&init_net, skb, portid);
}
