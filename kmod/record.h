/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A record is built as a netlink attribute in a plain buffer, since the hooks cannot allocate an
 * skb. The caller sizes the buffer. The frequent records are structs, and the others are nests.
 */
#ifndef _PL_RECORD_H
#define _PL_RECORD_H

#include <linux/perfledger.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>
#include <net/netlink.h>

/* Room for any record, apart from its PATH, NAME, ARGV and COUNTS payloads. */
#define PL_RECORD_SIZE		320

#define PL_DECLARE_RECORD(name, extra)	u8 name[PL_RECORD_SIZE + (extra)] __aligned(NLA_ALIGNTO)

struct pl_record {
	struct nlattr *nest;
	u8 *tail;
};

/* The start of a packed record. The padding aligns the struct that follows. */
struct pl_packed_head {
	u32 padding;
	struct nlattr attr;
};

const struct nlattr *pl_record_unpack(const struct nlattr *record, void *buf);

/* Safe under any lock, the timekeeper's included. */
static inline u64 pl_now(void)
{
	return ktime_get_mono_fast_ns();
}

static inline void pl_record_start(struct pl_record *rec, void *buf, enum perfledger_attr type)
{
	rec->nest = buf;
	rec->nest->nla_type = type | NLA_F_NESTED;
	rec->tail = buf + NLA_HDRLEN;
}

static inline const struct nlattr *pl_record_end(struct pl_record *rec)
{
	rec->nest->nla_len = rec->tail - (u8 *)rec->nest;
	return rec->nest;
}

static __always_inline void pl_record_put(struct pl_record *rec, enum perfledger_rec_attr type,
					  const void *data, size_t len)
{
	struct nlattr *attr = (struct nlattr *)rec->tail;
	u8 *payload = rec->tail + NLA_HDRLEN;

	attr->nla_type = type;
	attr->nla_len = NLA_HDRLEN + len;
	if (len % NLA_ALIGNTO)
		memset(payload + round_down(len, NLA_ALIGNTO), 0, NLA_ALIGNTO);
	memcpy(payload, data, len);
	rec->tail = payload + NLA_ALIGN(len);
}

/* For a payload that is written in place, and then ended with pl_record_commit(). */
static inline u8 *pl_record_payload(const struct pl_record *rec)
{
	return rec->tail + NLA_HDRLEN;
}

static inline void pl_record_commit(struct pl_record *rec, enum perfledger_rec_attr type, size_t len)
{
	u8 *payload = pl_record_payload(rec);

	*(struct nlattr *)rec->tail = (struct nlattr){ .nla_len = NLA_HDRLEN + len, .nla_type = type };
	memset(payload + len, 0, NLA_ALIGNTO);
	rec->tail = payload + NLA_ALIGN(len);
}

static inline void pl_record_u32(struct pl_record *rec, enum perfledger_rec_attr type, u32 value)
{
	pl_record_put(rec, type, &value, sizeof(value));
}

static inline void pl_record_u64(struct pl_record *rec, enum perfledger_rec_attr type, u64 value)
{
	pl_record_put(rec, type, &value, sizeof(value));
}

static inline void pl_record_string(struct pl_record *rec, enum perfledger_rec_attr type,
				    const char *value)
{
	pl_record_put(rec, type, value, strlen(value) + 1);
}

/*
 * Names are copied from tasks without a lock. On older kernels strscpy() fills
 * all 16 bytes with a long name before it stores the NUL, so a copy may have none.
 */
static inline void pl_record_comm(struct pl_record *rec, const char *comm)
{
	u8 *payload = pl_record_payload(rec);
	size_t len = 0;

	memcpy(payload, comm, TASK_COMM_LEN - 1);
	payload[TASK_COMM_LEN - 1] = '\0';
	while (payload[len++])
		;
	pl_record_commit(rec, PERFLEDGER_REC_COMM, len);
}

static inline void pl_record_thread(struct pl_record *rec, const struct perfledger_thread *thread)
{
	pl_record_u32(rec, PERFLEDGER_REC_TID, thread->tid);
	pl_record_u32(rec, PERFLEDGER_REC_PID, thread->pid);
	pl_record_u64(rec, PERFLEDGER_REC_START_TIME, thread->start_time);
	pl_record_u64(rec, PERFLEDGER_REC_EXEC_ID, thread->exec_id);
	pl_record_comm(rec, thread->comm);
}

static inline void pl_thread_init(struct perfledger_thread *thread, const struct task_struct *task)
{
	thread->start_time = task->start_time;
	thread->exec_id = READ_ONCE(task->self_exec_id);
	thread->tid = task->pid;
	thread->pid = task->tgid;
	memcpy(thread->comm, task->comm, TASK_COMM_LEN);
}

#endif /* _PL_RECORD_H */
