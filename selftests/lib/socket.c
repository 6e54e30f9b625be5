// SPDX-License-Identifier: GPL-2.0
#include "socket.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "must.h"

#define for_each_genl_attr(attr, message)						\
	for_each_attr(attr, (const char *)NLMSG_DATA(message) + GENL_HDRLEN,		\
		      NLMSG_PAYLOAD(message, GENL_HDRLEN))

struct request *request__new(int cmd)
{
	bool is_dump = (cmd >= PERFLEDGER_CMD_READ && cmd <= PERFLEDGER_CMD_GET_CGROUPS) ||
		       cmd == PERFLEDGER_CMD_GET_STACKS;
	struct request *request = calloc(1, sizeof(*request));

	request->header.nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN);
	request->header.nlmsg_flags = NLM_F_REQUEST | (is_dump ? NLM_F_DUMP : NLM_F_ACK);
	request->genl.cmd = cmd;
	request->genl.version = PERFLEDGER_FAMILY_VERSION;
	return request;
}

struct request *request__put(struct request *request, int type, const void *data, int size)
{
	struct nlattr *attr = (void *)((char *)request + request->header.nlmsg_len);

	request->header.nlmsg_len += NLA_HDRLEN + NLA_ALIGN(size);
	MUST(request->header.nlmsg_len <= sizeof(*request));
	attr->nla_type = type;
	attr->nla_len = NLA_HDRLEN + size;
	memcpy(attr + 1, data, size);
	return request;
}

struct request *request__u32(struct request *request, int type, uint32_t value)
{
	return request__put(request, type, &value, sizeof(value));
}

struct request *request__u64(struct request *request, int type, uint64_t value)
{
	return request__put(request, type, &value, sizeof(value));
}

struct request *request__counter(struct request *request, int index, int fd)
{
	struct {
		struct nlattr attr;
		uint32_t value;
	} nest[] = {
		{ { sizeof(nest[0]), PERFLEDGER_COUNTER_INDEX }, index },
		{ { sizeof(nest[0]), PERFLEDGER_COUNTER_FD }, fd },
	};

	return request__put(request, PERFLEDGER_A_COUNTER | NLA_F_NESTED, nest, sizeof(nest));
}

static void take_family(struct session *session, const struct nlmsghdr *message)
{
	for_each_genl_attr(attr, message) {
		if (attr->nla_type == CTRL_ATTR_FAMILY_ID)
			session->family = *(const uint16_t *)attr__data(attr);
		if (attr->nla_type == CTRL_ATTR_VERSION)
			session->version = attr__number(attr, 4);
		if ((attr->nla_type & NLA_TYPE_MASK) == CTRL_ATTR_MCAST_GROUPS)
			session->has_multicast = true;
	}
}

static void take_wake(struct session *session, const struct nlmsghdr *message)
{
	const struct genlmsghdr *genl = NLMSG_DATA(message);

	MUST(message->nlmsg_type == session->family && genl->cmd == PERFLEDGER_CMD_WAKE);
	session->wakes++;
	for_each_genl_attr(attr, message) {
		MUST(attr->nla_type == PERFLEDGER_A_SNAPSHOT && !attr__size(attr));
		session->snapshot_wakes++;
	}
}

static void take_reply(struct session *session, const struct nlmsghdr *message)
{
	int before = session->records->nr;

	for_each_genl_attr(attr, message) {
		if (message->nlmsg_flags & NLM_F_MULTI) {
			records__add(session->records, record__decode(attr, session->nr_counters));
			continue;
		}
		MUST(attr->nla_type <= PERFLEDGER_A_FD ||
		     attr->nla_type == PERFLEDGER_A_MISSING_HOOKS);
		session->reply[attr->nla_type] = attr__number(attr, 4);
	}
	if (message->nlmsg_flags & NLM_F_MULTI && !(session->flags & PERFLEDGER_SESSION_PACKED))
		MUST(session->records->nr == before + 1 && !records__last(session->records)->is_packed);
}

static int take_verdict(struct session *session, const struct nlmsghdr *message)
{
	int skip = message->nlmsg_type == NLMSG_DONE ? sizeof(int) : sizeof(struct nlmsgerr);
	const char *payload = NLMSG_DATA(message);

	for_each_attr(attr, payload + skip, NLMSG_PAYLOAD(message, skip))
		if (attr->nla_type == NLMSGERR_ATTR_MSG)
			snprintf(session->error, sizeof(session->error), "%s",
				 (const char *)attr__data(attr));
	return -*(const int *)payload;
}

bool session__is_readable(const struct session *session, int64_t timeout)
{
	return TRY(poll(&(struct pollfd){ .fd = session->fd, .events = POLLIN }, 1, timeout / MSEC));
}

int session__receive(struct session *session)
{
	uint32_t buffer[PERFLEDGER_RECV_SIZE / sizeof(uint32_t)];
	const struct nlmsghdr *message = (void *)buffer;
	int verdict = EINPROGRESS;
	long size;

	MUST(session__is_readable(session, PATIENCE));
	size = TRY(recv(session->fd, buffer, sizeof(buffer), MSG_TRUNC));
	MUST(size <= PERFLEDGER_RECV_SIZE);
	for (; NLMSG_OK(message, size); message = NLMSG_NEXT(message, size)) {
		MUST(!message->nlmsg_seq || message->nlmsg_seq == session->seq);
		if (!message->nlmsg_seq)
			take_wake(session, message);
		else if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR)
			verdict = take_verdict(session, message);
		else if (message->nlmsg_type == GENL_ID_CTRL)
			take_family(session, message);
		else
			take_reply(session, message);
	}
	MUST(!size);
	return verdict;
}

void session__send(struct session *session, struct request *request)
{
	session->records = records__new();
	session->error[0] = '\0';
	request->header.nlmsg_type = session->family;
	request->header.nlmsg_seq = ++session->seq;
	TRY(send(session->fd, request, request->header.nlmsg_len, 0));
	free(request);
}

int session__call(struct session *session, struct request *request)
{
	int verdict;

	session__send(session, request);
	do {
		verdict = session__receive(session);
	} while (verdict == EINPROGRESS);
	return verdict;
}

struct session *session__connect(void)
{
	struct session *session = calloc(1, sizeof(*session));
	struct request *request = request__new(0);
	int on = 1;

	memset(session->reply, -1, sizeof(session->reply));
	session->fd = TRY(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC));
	TRY(setsockopt(session->fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)));
	TRY(setsockopt(session->fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)));

	session->family = GENL_ID_CTRL;
	request->genl.cmd = CTRL_CMD_GETFAMILY;
	request__put(request, CTRL_ATTR_FAMILY_NAME, PERFLEDGER_FAMILY_NAME,
		     sizeof(PERFLEDGER_FAMILY_NAME));
	MUST_BE(!session__call(session, request), "the module is not loaded");
	return session;
}
