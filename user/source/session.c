// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <unistd.h>

#include "base/error.h"
#include "source/netlink.h"
#include "source/session.h"

struct session {
	struct nl_sock *sock;
	int family;
	unsigned int nr_counters;
	uint32_t hierarchy;
	uint32_t missing_hooks;
	unsigned int wakeups;
	struct source *source;
	char buf[PERFLEDGER_RECV_SIZE] __attribute__((aligned(NLMSG_ALIGNTO)));
};

/* A request that is being answered. */
struct exchange {
	uint32_t seq;
	int wanted;		/* the u32 attribute to take from the reply; 0 if replies are records */
	uint32_t value;
	bool done;
	int errnum;
	char reason[128];
};

static struct nlattr *find_attr(struct nlmsghdr *head, int type)
{
	return nlmsg_find_attr(head, GENL_HDRLEN, type);
}

/* An acknowledgement and the end of a dump both start with the error, and may explain it. */
static void take_result(struct exchange *exchange, struct nlmsghdr *head)
{
	int skip = head->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	struct nlattr *reason = nlmsg_find_attr(head, skip, NLMSGERR_ATTR_MSG);

	exchange->done = true;
	if (exchange->errnum)
		return;
	exchange->errnum = -*(int *)nlmsg_data(head);
	if (reason)
		nla_strlcpy(exchange->reason, reason, sizeof(exchange->reason));
}

static void take_reply(struct session *session, struct exchange *exchange, struct nlmsghdr *head)
{
	if (exchange->wanted) {
		exchange->value = attr__u32(find_attr(head, exchange->wanted));
		session->missing_hooks |= attr__u32(find_attr(head, PERFLEDGER_A_MISSING_HOOKS));
		return;
	}

	if (!records__deliver((char *)NLMSG_DATA(head) + GENL_HDRLEN,
			      head->nlmsg_len - NLMSG_LENGTH(GENL_HDRLEN), session->nr_counters,
			      session->source))
		exchange->errnum = EBADMSG;
}

static void take_message(struct session *session, struct exchange *exchange, struct nlmsghdr *head)
{
	const struct genlmsghdr *genl = NLMSG_DATA(head);
	bool awaited = exchange && head->nlmsg_seq == exchange->seq;

	if (head->nlmsg_type == NLMSG_ERROR || head->nlmsg_type == NLMSG_DONE) {
		if (awaited)
			take_result(exchange, head);
	} else if (head->nlmsg_type != session->family ||
		   head->nlmsg_len < NLMSG_LENGTH(GENL_HDRLEN)) {
		return;
	} else if (genl->cmd == PERFLEDGER_CMD_WAKE) {
		session->wakeups |= WAKEUP_READ;
		if (find_attr(head, PERFLEDGER_A_SNAPSHOT))
			session->wakeups |= WAKEUP_SNAPSHOT;
	} else if (awaited) {
		take_reply(session, exchange, head);
	}
}

/* nl_recvmsgs() would allocate and copy each reply in a datagram. */
static int receive(struct session *session, struct exchange *exchange)
{
	struct nlmsghdr *head = (struct nlmsghdr *)session->buf;
	struct sockaddr_nl from = {};
	socklen_t from_len = sizeof(from);
	int len;

	len = recvfrom(session__fd(session), session->buf, sizeof(session->buf),
		       exchange ? 0 : MSG_DONTWAIT, (struct sockaddr *)&from, &from_len);
	if (len < 0)
		return errno == EINTR || errno == EAGAIN ? 0 : -1;
	/* Other processes can send to this port too. */
	if (from.nl_pid)
		return 0;

	for (; nlmsg_ok(head, len); head = nlmsg_next(head, &len))
		take_message(session, exchange, head);
	return 0;
}

int session__receive(struct session *session, GError **err)
{
	if (receive(session, NULL))
		return fail(err, "cannot hear from the module: %s", g_strerror(errno));
	return 0;
}

static const char *advice(int errnum)
{
	switch (errnum) {
	case EPERM:
		return "; run as root";
	case EXDEV:
		return "; run on the host, not in a container";
	case EUSERS:
		return "; stop another perfledger first";
	case ENOMEM:
		return "; free memory, or lower --queue-size or --table-size";
	case EBADMSG:
	case EOPNOTSUPP:
		return "; load the module that belongs to this perfledger";
	default:
		return "";
	}
}

static struct nl_msg *request__new(struct session *session, enum perfledger_cmd cmd, int flags)
{
	/* Room for PERFLEDGER_MAX_COUNTERS in an ATTACH. */
	struct nl_msg *msg = nlmsg_alloc_size(cmd == PERFLEDGER_CMD_ATTACH ? 16384 : 128);

	if (!msg)
		g_error("out of memory");
	genlmsg_put(msg, NL_AUTO_PORT, NL_AUTO_SEQ, session->family, 0, flags, cmd,
		    PERFLEDGER_FAMILY_VERSION);
	return msg;
}

/* Frees @msg. Returns the reply's attribute @wanted, or 0 if none is wanted. */
static int request__run(struct session *session, struct nl_msg *msg, int wanted, const char *what,
			GError **err)
{
	struct exchange exchange = { .wanted = wanted };
	int failed = nl_send_auto(session->sock, msg) < 0;

	exchange.seq = nlmsg_hdr(msg)->nlmsg_seq;
	while (!failed && !exchange.done)
		failed = receive(session, &exchange);
	if (failed)
		exchange.errnum = errno;
	nlmsg_free(msg);
	if (!exchange.errnum)
		return exchange.value;

	error__set(err, "cannot %s: %s%s", what,
		   *exchange.reason ? exchange.reason : g_strerror(exchange.errnum),
		   advice(exchange.errnum));
	errno = exchange.errnum;
	return -1;
}

static int find_module(struct session *session, GError **err)
{
	int ret = genl_connect(session->sock);
	int on = 1;

	if (ret)
		return fail(err, "cannot open a generic netlink socket: %s", g_strerror(errno));

	session->family = genl_ctrl_resolve(session->sock, PERFLEDGER_FAMILY_NAME);
	if (session->family < 0 && !access("/sys/module/perfledger/initstate", F_OK))
		return fail(err, "the module cannot be reached from this network namespace; %s",
			    "run on the host, not in a container");
	if (session->family < 0)
		return fail(err, "the perfledger module is not loaded; %s",
			    "run 'insmod perfledger.ko' as root, or 'perfledger doctor' to see why");

	/* Leave room for a wake-up beside the datagrams of a dump. */
	nl_socket_set_buffer_size(session->sock, 4 * PERFLEDGER_RECV_SIZE, 0);
	setsockopt(session__fd(session), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(session__fd(session), SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	return 0;
}

/* Without a session, ATTACH fails with ENOTCONN only if we have passed the permission checks. */
static int check_access(struct session *session, GError **err)
{
	struct nl_msg *msg = request__new(session, PERFLEDGER_CMD_ATTACH, 0);

	if (request__run(session, msg, 0, "use the module", err) && errno != ENOTCONN)
		return -1;
	g_clear_error(err);
	return 0;
}

struct session *session__connect(GError **err)
{
	struct session *session = g_new0(struct session, 1);

	session->sock = nl_socket_alloc();
	if (!session->sock)
		g_error("out of memory");
	if (find_module(session, err) || check_access(session, err)) {
		session__free(session);
		return NULL;
	}
	return session;
}

void session__free(struct session *session)
{
	if (session)
		nl_socket_free(session->sock);
	g_free(session);
}

int session__open(struct session *session, const struct session_params *params,
		  struct source *source, GError **err)
{
	struct nl_msg *msg = request__new(session, PERFLEDGER_CMD_OPEN, 0);
	int hierarchy;

	nla_put_u32(msg, PERFLEDGER_A_FLAGS, params->flags | PERFLEDGER_SESSION_PACKED);
	nla_put_u32(msg, PERFLEDGER_A_NR_COUNTERS, params->nr_counters);
	if (params->queue_size)
		nla_put_u32(msg, PERFLEDGER_A_QUEUE_SIZE, params->queue_size);
	if (params->table_size)
		nla_put_u32(msg, PERFLEDGER_A_TABLE_SIZE, params->table_size);
	hierarchy = request__run(session, msg, PERFLEDGER_A_HIERARCHY, "start a session", err);
	if (hierarchy < 0)
		return -1;

	session->hierarchy = hierarchy;
	session->nr_counters = params->nr_counters;
	session->source = source;
	return 0;
}

int session__attach(struct session *session, int cpu, const int *fds, GError **err)
{
	struct nl_msg *msg = request__new(session, PERFLEDGER_CMD_ATTACH, 0);

	nla_put_u32(msg, PERFLEDGER_A_CPU, cpu);
	for (uint32_t i = 0; i < session->nr_counters; i++) {
		struct nlattr *nest;

		if (fds[i] < 0)
			continue;
		nest = nla_nest_start(msg, PERFLEDGER_A_COUNTER | NLA_F_NESTED);
		nla_put_u32(msg, PERFLEDGER_COUNTER_INDEX, i);
		nla_put_u32(msg, PERFLEDGER_COUNTER_FD, fds[i]);
		nla_nest_end(msg, nest);
	}
	return request__run(session, msg, 0, "hand the counters to the module", err);
}

int session__attach_stacks(struct session *session, int fd, GError **err)
{
	struct nl_msg *msg = request__new(session, PERFLEDGER_CMD_ATTACH_STACKS, 0);

	nla_put_u32(msg, PERFLEDGER_A_FD, fd);
	return request__run(session, msg, 0, "ask the module for the stacks of waits", err);
}

int session__read(struct session *session, bool snapshot, GError **err)
{
	struct nl_msg *msg = request__new(session, PERFLEDGER_CMD_READ, NLM_F_DUMP);

	session->wakeups &= snapshot ? 0 : WAKEUP_SNAPSHOT;
	if (snapshot)
		nla_put_flag(msg, PERFLEDGER_A_SNAPSHOT);
	return request__run(session, msg, 0, "read from the module", err);
}

int session__dump(struct session *session, enum source_dump what, uint32_t pid, GError **err)
{
	static const struct {
		enum perfledger_cmd cmd;
		const char *purpose;
	} dumps[] = {
		[DUMP_TASKS]	= { PERFLEDGER_CMD_GET_TASKS,	"list the threads" },
		[DUMP_CGROUPS]	= { PERFLEDGER_CMD_GET_CGROUPS,	"list the cgroups" },
		[DUMP_MAPS]	= { PERFLEDGER_CMD_GET_MAPS,	"list a process's mappings" },
		[DUMP_WAIT_STACKS] = { PERFLEDGER_CMD_GET_STACKS, "take the stacks of waits" },
	};
	struct nl_msg *msg = request__new(session, dumps[what].cmd, NLM_F_DUMP);

	if (what == DUMP_MAPS)
		nla_put_u32(msg, PERFLEDGER_A_PID, pid);
	return request__run(session, msg, 0, dumps[what].purpose, err);
}

int session__take_file(struct session *session, uint64_t token, GError **err)
{
	struct nl_msg *msg = request__new(session, PERFLEDGER_CMD_TAKE_FILE, 0);

	nla_put_u64(msg, PERFLEDGER_A_FILE, token);
	return request__run(session, msg, PERFLEDGER_A_FD, "take a mapped file", err);
}

int session__fd(const struct session *session)
{
	return nl_socket_get_fd(session->sock);
}

uint32_t session__hierarchy(const struct session *session)
{
	return session->hierarchy;
}

uint32_t session__missing_hooks(const struct session *session)
{
	return session->missing_hooks;
}

unsigned int session__wakeups(const struct session *session)
{
	return session->wakeups;
}
