// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family. include/uapi/linux/perfledger.h is its reference. */
#include <linux/file.h>
#include <linux/pid_namespace.h>
#include <linux/sizes.h>
#include <net/genetlink.h>

#include "argv.h"
#include "cgroups.h"
#include "counters.h"
#include "ledger.h"
#include "lifetime.h"
#include "mappings.h"
#include "mmap_hook.h"
#include "netlink.h"
#include "tasks.h"
#include "wait_stacks.h"

/* Holds the largest record: CPU_COUNTS with PERFLEDGER_MAX_COUNTERS. */
#define DUMP_SKB_SIZE	SKB_WITH_OVERHEAD(SZ_16K)

#define SESSION_FLAGS	(PERFLEDGER_SESSION_THREADS | PL_SESSION_MAPS | PERFLEDGER_SESSION_ARGV | \
			 PERFLEDGER_SESSION_ALL_FILES | PERFLEDGER_SESSION_NO_WAKE | \
			 PERFLEDGER_SESSION_WAITS | PERFLEDGER_SESSION_TICKS | \
			 PERFLEDGER_SESSION_IRQS | PERFLEDGER_SESSION_PACKED)

static struct genl_family family;

/* Not const: older kernels' policies point to writable ranges. */
static struct netlink_range_validation queue_size_range __ro_after_init = {
	.min = PERFLEDGER_MIN_QUEUE_SIZE,
	.max = PERFLEDGER_MAX_QUEUE_SIZE,
};

static struct netlink_range_validation table_size_range __ro_after_init = {
	.min = PERFLEDGER_MIN_TABLE_SIZE,
	.max = PERFLEDGER_MAX_TABLE_SIZE,
};

static const struct nla_policy open_policy[] = {
	[PERFLEDGER_A_FLAGS]		= NLA_POLICY_MASK(NLA_U32, SESSION_FLAGS),
	[PERFLEDGER_A_NR_COUNTERS]	= NLA_POLICY_RANGE(NLA_U32, 1, PERFLEDGER_MAX_COUNTERS),
	[PERFLEDGER_A_QUEUE_SIZE]	= NLA_POLICY_FULL_RANGE(NLA_U32, &queue_size_range),
	[PERFLEDGER_A_TABLE_SIZE]	= NLA_POLICY_FULL_RANGE(NLA_U32, &table_size_range),
};

static const struct nla_policy attach_policy[] = {
	[PERFLEDGER_A_CPU]		= { .type = NLA_U32 },
	[PERFLEDGER_A_COUNTER]		= NLA_POLICY_NESTED(pl_counter_policy),
};

static const struct nla_policy read_policy[] = {
	[PERFLEDGER_A_SNAPSHOT]		= { .type = NLA_FLAG },
};

static const struct nla_policy get_maps_policy[] = {
	[PERFLEDGER_A_PID]		= { .type = NLA_U32 },
};

static const struct nla_policy take_file_policy[] = {
	[PERFLEDGER_A_FILE]		= { .type = NLA_U64 },
};

static const struct nla_policy attach_stacks_policy[] = {
	[PERFLEDGER_A_FD]		= { .type = NLA_U32 },
};

/*
 * Records give away every process's address layout, which takes what perf takes
 * and not GENL_ADMIN_PERM's CAP_NET_ADMIN. They hold pids of the initial namespace.
 */
static int check_caller(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	if (!netlink_capable(request, CAP_PERFMON) && !netlink_capable(request, CAP_SYS_ADMIN)) {
		NL_SET_ERR_MSG(extack, "CAP_PERFMON or CAP_SYS_ADMIN is needed");
		return -EPERM;
	}
	if (task_active_pid_ns(current) != &init_pid_ns) {
		NL_SET_ERR_MSG(extack, "the caller is not in the initial pid namespace");
		return -EXDEV;
	}
	return 0;
}

static struct pl_session *get_session(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	struct pl_session *session;
	int err;

	err = check_caller(request, extack);
	if (err)
		return ERR_PTR(err);

	session = pl_session_find(NETLINK_CB(request).sk);
	if (!session) {
		NL_SET_ERR_MSG(extack, "this socket has no session");
		return ERR_PTR(-ENOTCONN);
	}
	return session;
}

static int require(struct genl_info *info, enum perfledger_attr type)
{
	if (!GENL_REQ_ATTR_CHECK(info, type))
		return 0;
	GENL_SET_ERR_MSG(info, "a required attribute is missing");
	return -EINVAL;
}

static u32 optional_u32(const struct genl_info *info, enum perfledger_attr type)
{
	return info->attrs[type] ? nla_get_u32(info->attrs[type]) : 0;
}

/* Made before the work is done, so that no failure to allocate has to undo it. */
static struct sk_buff *reply_new(struct genl_info *info, unsigned int nr_u32)
{
	struct sk_buff *msg = genlmsg_new(nr_u32 * nla_total_size(sizeof(u32)), GFP_KERNEL);

	if (msg)
		genlmsg_put_reply(msg, info, &family, 0, info->genlhdr->cmd);
	return msg;
}

static int reply_send(struct genl_info *info, struct sk_buff *msg)
{
	nlmsg_end(msg, (struct nlmsghdr *)msg->data);
	return genlmsg_reply(msg, info);
}

static int open_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct pl_config config = {
		.flags = optional_u32(info, PERFLEDGER_A_FLAGS),
		.nr_counters = optional_u32(info, PERFLEDGER_A_NR_COUNTERS),
		.queue_size = optional_u32(info, PERFLEDGER_A_QUEUE_SIZE),
		.table_size = optional_u32(info, PERFLEDGER_A_TABLE_SIZE),
	};
	struct pl_session *session;
	struct sk_buff *msg;
	int err;

	err = check_caller(skb, info->extack) ?: require(info, PERFLEDGER_A_NR_COUNTERS);
	if (err)
		return err;

	msg = reply_new(info, 4);
	if (!msg)
		return -ENOMEM;

	session = pl_session_open(info, NETLINK_CB(skb).sk, &config);
	if (IS_ERR(session)) {
		nlmsg_free(msg);
		return PTR_ERR(session);
	}

	nla_put_u32(msg, PERFLEDGER_A_QUEUE_SIZE, session->config.queue_size);
	nla_put_u32(msg, PERFLEDGER_A_TABLE_SIZE, session->config.table_size);
	nla_put_u32(msg, PERFLEDGER_A_HIERARCHY, session->config.hierarchy);
	if ((config.flags & PL_SESSION_MAPS) && pl_mmap_hook_missing())
		nla_put_u32(msg, PERFLEDGER_A_MISSING_HOOKS, pl_mmap_hook_missing());
	return reply_send(info, msg);
}

static int attach_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct pl_session *session = get_session(skb, info->extack);

	if (IS_ERR(session))
		return PTR_ERR(session);

	return require(info, PERFLEDGER_A_CPU) ?:
	       pl_ledgers_set_counters(session, nla_get_u32(info->attrs[PERFLEDGER_A_CPU]),
				       nlmsg_attrdata(info->nlhdr, GENL_HDRLEN),
				       nlmsg_attrlen(info->nlhdr, GENL_HDRLEN), info->extack);
}

static int require_waits(const struct pl_session *session, struct netlink_ext_ack *extack)
{
	if (IS_ERR(session))
		return PTR_ERR(session);
	if (session->waits)
		return 0;
	NL_SET_ERR_MSG(extack, "the session does not follow waits");
	return -EINVAL;
}

static int attach_stacks_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct pl_session *session = get_session(skb, info->extack);

	return require_waits(session, info->extack) ?: require(info, PERFLEDGER_A_FD) ?:
	       pl_wait_stacks_attach(session->waits, nla_get_u32(info->attrs[PERFLEDGER_A_FD]),
				     info->extack);
}

/* The descriptor is installed last: that cannot be undone if the reply fails. */
static int send_file(struct pl_session *session, struct genl_info *info, int fd)
{
	struct sk_buff *msg = reply_new(info, 1);
	struct file *file;
	int err;

	if (!msg)
		return -ENOMEM;

	file = pl_files_take(&session->files, nla_get_u64(info->attrs[PERFLEDGER_A_FILE]));
	if (IS_ERR(file)) {
		GENL_SET_ERR_MSG(info, "the file is not held, or cannot be opened");
		nlmsg_free(msg);
		return PTR_ERR(file);
	}

	nla_put_u32(msg, PERFLEDGER_A_FD, fd);
	err = reply_send(info, msg);
	if (err)
		fput(file);
	else
		fd_install(fd, file);
	return err;
}

/*
 * For requests that give away another process's files or memory. This is what following a link in
 * another user's /proc/PID/map_files takes. Less would not do: a memfd's mode lets whoever can name
 * it write to it.
 */
static int check_may_inspect(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	if (netlink_capable(request, CAP_SYS_ADMIN) ||
	    (netlink_capable(request, CAP_CHECKPOINT_RESTORE) &&
	     netlink_capable(request, CAP_SYS_PTRACE)))
		return 0;
	NL_SET_ERR_MSG(extack, "CAP_SYS_ADMIN, or CAP_CHECKPOINT_RESTORE and CAP_SYS_PTRACE, is needed");
	return -EPERM;
}

static int take_file_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct pl_session *session = get_session(skb, info->extack);
	int fd, err;

	if (IS_ERR(session))
		return PTR_ERR(session);

	err = check_may_inspect(skb, info->extack) ?: require(info, PERFLEDGER_A_FILE);
	if (err)
		return err;

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0) {
		GENL_SET_ERR_MSG(info, "no free descriptor");
		return fd;
	}
	err = send_file(session, info, fd);
	if (err)
		put_unused_fd(fd);
	return err;
}

/*
 * Older kernels give a start callback no extended ack to fill in, so a refusal
 * is sent from here. -EINTR tells netlink that the request has had its answer.
 */
static int dump_start_with(struct netlink_callback *cb, int (*begin)(struct netlink_callback *cb))
{
	struct netlink_ext_ack extack = {}, *outer = cb->extack;
	int err;

	cb->min_dump_alloc = DUMP_SKB_SIZE;
	cb->extack = &extack;
	err = check_caller(cb->skb, &extack);
	if (!err && begin)
		err = begin(cb);
	cb->extack = outer;
	if (!err)
		return 0;

	netlink_ack(cb->skb, (struct nlmsghdr *)cb->nlh, err, &extack);
	return -EINTR;
}

static int dump_start(struct netlink_callback *cb)
{
	return dump_start_with(cb, NULL);
}

/* Never in a done callback: by then the session may have ended. */
static struct pl_session *dump_session(const struct netlink_callback *cb)
{
	return pl_session_find(NETLINK_CB(cb->skb).sk);
}

static int require_session(struct netlink_callback *cb)
{
	return PTR_ERR_OR_ZERO(get_session(cb->skb, cb->extack));
}

/* Generic clients send one request to a socket, so what needs no session does without. */
static u32 dump_hierarchy(const struct netlink_callback *cb)
{
	const struct pl_session *session = dump_session(cb);

	return session ? session->config.hierarchy : pl_cgroups_hierarchy();
}

/* The policy has checked it. Where the parsed ones are kept differs between kernels. */
static struct nlattr *dump_attr(const struct netlink_callback *cb, enum perfledger_attr type)
{
	return nlmsg_find_attr(cb->nlh, GENL_HDRLEN, type);
}

/* A dump goes on for as long as it returns a length. */
static int dump_result(const struct sk_buff *skb, int err)
{
	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

static int read_start(struct netlink_callback *cb)
{
	int err = dump_start_with(cb, require_session);

	if (!err)
		pl_reader_start(dump_session(cb), dump_attr(cb, PERFLEDGER_A_SNAPSHOT));
	return err;
}

static int read_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_result(skb, pl_reader_dump(dump_session(cb), skb, cb));
}

static int get_tasks_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct pl_session *session = dump_session(cb);
	bool packed = session && pl_session_is_packed(session);
	int err = pl_tasks_dump(dump_hierarchy(cb), packed, skb, cb);

	if (!err && session && (session->config.flags & PERFLEDGER_SESSION_ARGV))
		err = pl_argv_dump(skb, cb);
	return dump_result(skb, err);
}

static int get_maps_begin(struct netlink_callback *cb)
{
	const struct nlattr *pid = dump_attr(cb, PERFLEDGER_A_PID);
	int err = require_session(cb);

	if (err)
		return err;
	if (!pid) {
		NL_SET_ERR_MSG(cb->extack, "a required attribute is missing");
		return -EINVAL;
	}
	return pl_mappings_dump_start(cb, nla_get_u32(pid));
}

static int get_maps_start(struct netlink_callback *cb)
{
	return dump_start_with(cb, get_maps_begin);
}

static int get_maps_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_result(skb, pl_mappings_dump(dump_session(cb), skb, cb));
}

static int get_cgroups_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_result(skb, pl_cgroups_dump(dump_hierarchy(cb), skb, cb));
}

static int get_stacks_begin(struct netlink_callback *cb)
{
	return require_waits(get_session(cb->skb, cb->extack), cb->extack) ?:
	       check_may_inspect(cb->skb, cb->extack);
}

static int get_stacks_start(struct netlink_callback *cb)
{
	return dump_start_with(cb, get_stacks_begin);
}

static int get_stacks_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_result(skb, pl_open_stacks_dump(dump_session(cb)->waits, skb, cb));
}

static const struct genl_ops ops[] = {
	{
		.cmd		= PERFLEDGER_CMD_OPEN,
		.doit		= open_doit,
		.policy		= open_policy,
		.maxattr	= ARRAY_SIZE(open_policy) - 1,
	}, {
		.cmd		= PERFLEDGER_CMD_ATTACH,
		.doit		= attach_doit,
		.policy		= attach_policy,
		.maxattr	= ARRAY_SIZE(attach_policy) - 1,
	}, {
		.cmd		= PERFLEDGER_CMD_READ,
		.start		= read_start,
		.dumpit		= read_dumpit,
		.policy		= read_policy,
		.maxattr	= ARRAY_SIZE(read_policy) - 1,
	}, {
		.cmd		= PERFLEDGER_CMD_GET_TASKS,
		.start		= dump_start,
		.dumpit		= get_tasks_dumpit,
	}, {
		.cmd		= PERFLEDGER_CMD_GET_MAPS,
		.start		= get_maps_start,
		.dumpit		= get_maps_dumpit,
		.done		= pl_mappings_dump_done,
		.policy		= get_maps_policy,
		.maxattr	= ARRAY_SIZE(get_maps_policy) - 1,
	}, {
		.cmd		= PERFLEDGER_CMD_GET_CGROUPS,
		.start		= dump_start,
		.dumpit		= get_cgroups_dumpit,
		.done		= pl_cgroups_dump_done,
	}, {
		.cmd		= PERFLEDGER_CMD_TAKE_FILE,
		.doit		= take_file_doit,
		.policy		= take_file_policy,
		.maxattr	= ARRAY_SIZE(take_file_policy) - 1,
	}, {
		.cmd		= PERFLEDGER_CMD_ATTACH_STACKS,
		.doit		= attach_stacks_doit,
		.policy		= attach_stacks_policy,
		.maxattr	= ARRAY_SIZE(attach_stacks_policy) - 1,
	}, {
		.cmd		= PERFLEDGER_CMD_GET_STACKS,
		.start		= get_stacks_start,
		.dumpit		= get_stacks_dumpit,
	},
};

static struct genl_family family __ro_after_init = {
	.name		= PERFLEDGER_FAMILY_NAME,
	.version	= PERFLEDGER_FAMILY_VERSION,
	.module		= THIS_MODULE,
	.ops		= ops,
	.n_ops		= ARRAY_SIZE(ops),
	.parallel_ops	= true,
};

int __init pl_netlink_init(void)
{
	return genl_register_family(&family);
}

void pl_netlink_exit(void)
{
	genl_unregister_family(&family);
}
