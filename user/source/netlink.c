// SPDX-License-Identifier: GPL-2.0
/* This runs for every program and, with waits, every thread. nla_parse() costs several times more. */
#include <glib.h>

#include "source/netlink.h"
#include "source/open_stack.h"
#include "source/packed.h"

enum record_result {
	RECORD_OK,
	RECORD_UNKNOWN,		/* from a newer module: skip it */
	RECORD_MALFORMED,
};

/* A number's shape is the length of its attribute, so that one comparison validates it. */
enum shape {
	UNKNOWN, COMM, STRING, COUNTS, WAITS, BYTES,
	U32 = NLA_HDRLEN + 4, U64 = NLA_HDRLEN + 8, TWO_U64 = NLA_HDRLEN + 16
};

#define SHAPE(name, shape) \
	[PERFLEDGER_REC_##name] = shape

static const uint8_t shapes[PERFLEDGER_REC_MAX + 1] = {
	SHAPE(TIME, U64), SHAPE(CPU, U32), SHAPE(TID, U32), SHAPE(PID, U32),
	SHAPE(START_TIME, U64), SHAPE(EXEC_ID, U64), SHAPE(COMM, COMM), SHAPE(CGROUP, U64),
	SHAPE(RUNTIME, U64), SHAPE(COUNTS, COUNTS), SHAPE(PARENT_CGROUP, U64), SHAPE(NAME, STRING),

	SHAPE(CPU_FLAGS, U32), SHAPE(IDLE_RUNTIME, U64), SHAPE(IDLE_COUNTS, COUNTS),
	SHAPE(UNATTRIBUTED_RUNTIME, U64), SHAPE(UNATTRIBUTED_COUNTS, COUNTS),
	SHAPE(UNATTRIBUTED_SLICES, U64), SHAPE(UNMEASURED, U64),

	SHAPE(PRODUCED, U64), SHAPE(LOST_TASK, U64), SHAPE(LOST_MMAP, U64), SHAPE(LOST_CGROUP, U64),

	SHAPE(ARGV, BYTES), SHAPE(ARGV_SIZE, U32), SHAPE(LOST_ARGV, U64),
	SHAPE(WAITS, WAITS), SHAPE(CAUSE, U32), SHAPE(WAIT_STATE, U32), SHAPE(NR_WAITS, U64),
	SHAPE(DURATION, U64), SHAPE(BY_TID, U32), SHAPE(BY_PID, U32), SHAPE(BY_NAME, COMM),
	SHAPE(BY_CGROUP, U64), SHAPE(LOST_WAITS, U64), SHAPE(LOST_CAUSES, U64),

	SHAPE(TICKS, TWO_U64), SHAPE(INTERRUPTED, U64), SHAPE(IRQ_KIND, U32), SHAPE(IRQ, U32),
	SHAPE(KERNEL_STACK, BYTES), SHAPE(USER_REGS, BYTES), SHAPE(USER_STACK, BYTES),
};

#define HAS(name)	(UINT64_C(1) << PERFLEDGER_REC_##name)
#define HAS_THREAD	(HAS(TID) | HAS(PID) | HAS(START_TIME) | HAS(EXEC_ID) | HAS(COMM))
#define HAS_AMOUNTS	(HAS(CPU) | HAS(RUNTIME) | HAS(COUNTS))
#define HAS_NAME	(HAS(TIME) | HAS(CGROUP) | HAS(PARENT_CGROUP) | HAS(NAME))

G_STATIC_ASSERT(PERFLEDGER_REC_MAX < 64);
G_STATIC_ASSERT(STAT_RUNNABLE_LAST_BUCKET + 1 - STAT_RUNNABLE == PERFLEDGER_WAITS_LEN);

static const uint64_t required[PERFLEDGER_A_MAX + 1] = {
	[PERFLEDGER_A_ARGV]		= HAS(TIME) | HAS(PID) | HAS(EXEC_ID) | HAS(ARGV) |
					  HAS(ARGV_SIZE),
	[PERFLEDGER_A_CGROUP]		= HAS(TIME) | HAS(CGROUP),
	[PERFLEDGER_A_CGROUP_MKDIR]	= HAS_NAME,
	[PERFLEDGER_A_CGROUP_RENAME]	= HAS_NAME,
	[PERFLEDGER_A_CGROUP_RMDIR]	= HAS_NAME,
	[PERFLEDGER_A_THREAD_COUNTS]	= HAS_AMOUNTS | HAS_THREAD | HAS(CGROUP),
	[PERFLEDGER_A_CGROUP_COUNTS]	= HAS_AMOUNTS | HAS(CGROUP),
	[PERFLEDGER_A_CPU_COUNTS]	= HAS_AMOUNTS | HAS(CPU_FLAGS) | HAS(IDLE_RUNTIME) |
					  HAS(IDLE_COUNTS) | HAS(UNATTRIBUTED_RUNTIME) |
					  HAS(UNATTRIBUTED_COUNTS) | HAS(UNATTRIBUTED_SLICES) |
					  HAS(UNMEASURED),
	[PERFLEDGER_A_IRQ_COUNTS]	= HAS_AMOUNTS | HAS(IRQ_KIND) | HAS(IRQ) | HAS(COMM),
	[PERFLEDGER_A_WAIT_STACK]	= HAS(TIME) | HAS_THREAD | HAS(CGROUP) | HAS(DURATION) |
					  HAS(KERNEL_STACK),
	[PERFLEDGER_A_OPEN_WAIT]	= HAS(CPU) | HAS(CGROUP) | HAS(WAITS),
	[PERFLEDGER_A_WAIT_CAUSE]	= HAS(CGROUP) | HAS(CAUSE) | HAS(WAIT_STATE) |
					  HAS(NR_WAITS) | HAS(DURATION),
	[PERFLEDGER_A_STATUS]		= HAS(TIME) | HAS(PRODUCED) | HAS(LOST_TASK) |
					  HAS(LOST_MMAP) | HAS(LOST_CGROUP),
};

static bool fits(const struct nlattr *attr, enum shape shape, unsigned int nr_counters)
{
	size_t len = attr->nla_len - NLA_HDRLEN;

	if (shape >= U32)
		return attr->nla_len == shape;
	if (shape == COUNTS)
		return len == nr_counters * sizeof(uint64_t);
	if (shape == BYTES)
		return true;
	if (shape == WAITS)
		return len == PERFLEDGER_WAITS_LEN * sizeof(uint64_t);
	return len && (shape != COMM || len <= COMM_SIZE) && !attr__data(attr)[len - 1];
}

static enum record_result parse_nest(struct record *rec, const struct nlattr *nest,
				     unsigned int nr_counters)
{
	const char *at = (const char *)nest + NLA_HDRLEN, *end = (const char *)nest + nest->nla_len;
	uint64_t found = 0;

	memset(rec->attrs, 0, sizeof(rec->attrs));
	while (end - at >= NLA_HDRLEN) {
		const struct nlattr *attr = (const struct nlattr *)at;
		size_t type = attr->nla_type, len = attr->nla_len;

		if (G_UNLIKELY(len > (size_t)(end - at)))
			return RECORD_MALFORMED;
		if (G_LIKELY(type <= PERFLEDGER_REC_MAX && len == shapes[type] && len >= U32)) {
			at += len;
		} else {
			if (len < NLA_HDRLEN)
				return RECORD_MALFORMED;
			at += NLA_ALIGN(len);
			type &= NLA_TYPE_MASK;
			if (type > PERFLEDGER_REC_MAX || shapes[type] == UNKNOWN)
				continue;
			if (!fits(attr, shapes[type], nr_counters))
				return RECORD_MALFORMED;
		}
		rec->attrs[type] = attr;
		found |= UINT64_C(1) << type;
	}
	return at < end || required[rec->type] & ~found ? RECORD_MALFORMED : RECORD_OK;
}

static inline void decode_thread(const struct record *rec, struct thread_info *thread)
{
	thread->key.start_time = record__u64(rec, START_TIME);
	thread->key.exec_id = record__u64(rec, EXEC_ID);
	thread->key.tid = record__u32(rec, TID);
	thread->pid = record__u32(rec, PID);
	memset(thread->comm, 0, COMM_SIZE);
	memcpy(thread->comm, record__data(rec, COMM), record__len(rec, COMM));
}

static void decode_argv(const struct record *rec, struct source_event *event)
{
	event->argv = (struct argv_event) {
		.pid = record__u32(rec, PID),
		.exec_id = record__u64(rec, EXEC_ID),
		.bytes = record__data(rec, ARGV),
		.len = record__len(rec, ARGV),
		.size = record__u32(rec, ARGV_SIZE),
	};
}

static void decode_cgroup(const struct record *rec, struct source_event *event)
{
	event->cgroup = (struct cgroup_event) {
		.id = record__u64(rec, CGROUP),
		.parent = record__u64(rec, PARENT_CGROUP),
		.name = record__data(rec, NAME),
	};
}

#define AMOUNTS(rec, time, values) ((struct amounts) {	\
	.runtime = record__u64(rec, time),			\
	.counts = (const void *)record__data(rec, values),	\
})

/* The module leaves these out if they are zero. */
#define STATS(rec, name) ((const struct count *)record__data(rec, name) ?: zeros)

static void decode_counts(const struct record *rec, struct source_event *event)
{
	static const struct count zeros[2];

	event->counts.cgroup = record__u64(rec, CGROUP);
	event->counts.cpu = record__u32(rec, CPU);
	event->counts.amounts = AMOUNTS(rec, RUNTIME, COUNTS);
	event->counts.amounts.stats[STATS_TICKS] = STATS(rec, TICKS);
	event->counts.amounts.stats[STATS_IRQS] = STATS(rec, INTERRUPTED);
	event->counts.amounts.stats[STATS_WAITS] = (const void *)record__data(rec, WAITS);
	if (event->type == EVENT_THREAD_COUNTS)
		decode_thread(rec, &event->counts.thread);
}

static void decode_open_wait(const struct record *rec, struct source_event *event)
{
	if (!record__has(rec, COMM))
		event->type = EVENT_CGROUP_COUNTS;
	decode_counts(rec, event);
}

static void decode_cause(const struct record *rec, struct source_event *event)
{
	event->cause = (struct cause_event) {
		.cgroup = record__u64(rec, CGROUP),
		.cause = record__u32(rec, CAUSE),
		.state = record__u32(rec, WAIT_STATE),
		.count = record__u64(rec, NR_WAITS),
		.duration = record__u64(rec, DURATION),
		.by_tid = record__u32(rec, BY_TID),
		.by_pid = record__u32(rec, BY_PID),
		.by_cgroup = record__u64(rec, BY_CGROUP),
	};
	if (record__has(rec, COMM))
		decode_thread(rec, &event->cause.thread);
	if (record__has(rec, BY_NAME))
		memcpy(event->cause.by_name, record__data(rec, BY_NAME), record__len(rec, BY_NAME));
}

static void decode_irq(const struct record *rec, struct source_event *event)
{
	event->irq = (struct irq_event) {
		.cpu = record__u32(rec, CPU),
		.kind = record__u32(rec, IRQ_KIND),
		.number = record__u32(rec, IRQ),
		.amounts = AMOUNTS(rec, RUNTIME, COUNTS),
	};
	memcpy(event->irq.name, record__data(rec, COMM), record__len(rec, COMM));
}

static void decode_cpu(const struct record *rec, struct source_event *event)
{
	event->cpu = (struct cpu_event) {
		.cpu = record__u32(rec, CPU),
		.flags = record__u32(rec, CPU_FLAGS),
		.total = AMOUNTS(rec, RUNTIME, COUNTS),
		.idle = AMOUNTS(rec, IDLE_RUNTIME, IDLE_COUNTS),
		.unattributed = AMOUNTS(rec, UNATTRIBUTED_RUNTIME, UNATTRIBUTED_COUNTS),
		.unattributed_slices = record__u64(rec, UNATTRIBUTED_SLICES),
		.unmeasured = record__u64(rec, UNMEASURED),
	};
}

static void decode_status(const struct record *rec, struct source_event *event)
{
	event->status = (struct status_event) {
		.lost[LOSS_TASK_RECORDS] = record__u64(rec, LOST_TASK),
		.lost[LOSS_MMAP_RECORDS] = record__u64(rec, LOST_MMAP),
		.lost[LOSS_CGROUP_RECORDS] = record__u64(rec, LOST_CGROUP),
		.lost[LOSS_ARGV_RECORDS] = record__u64(rec, LOST_ARGV),
		.lost[LOSS_WAITS] = record__u64(rec, LOST_WAITS),
		.lost[LOSS_WAIT_CAUSES] = record__u64(rec, LOST_CAUSES),
	};
}

/* Every type in required[] has one. */
static const struct decoder {
	enum event_type type;
	void (*decode)(const struct record *rec, struct source_event *event);
} decoders[PERFLEDGER_A_MAX + 1] = {
	[PERFLEDGER_A_ARGV]		= { EVENT_ARGV,		 decode_argv },
	[PERFLEDGER_A_CGROUP]		= { EVENT_CGROUP,	 decode_cgroup },
	[PERFLEDGER_A_CGROUP_MKDIR]	= { EVENT_CGROUP_MKDIR,	 decode_cgroup },
	[PERFLEDGER_A_CGROUP_RENAME]	= { EVENT_CGROUP_RENAME, decode_cgroup },
	[PERFLEDGER_A_CGROUP_RMDIR]	= { EVENT_CGROUP_RMDIR,	 decode_cgroup },
	[PERFLEDGER_A_THREAD_COUNTS]	= { EVENT_THREAD_COUNTS, decode_counts },
	[PERFLEDGER_A_CGROUP_COUNTS]	= { EVENT_CGROUP_COUNTS, decode_counts },
	[PERFLEDGER_A_CPU_COUNTS]	= { EVENT_CPU_COUNTS,	 decode_cpu },
	[PERFLEDGER_A_OPEN_WAIT]	= { EVENT_THREAD_COUNTS, decode_open_wait },
	[PERFLEDGER_A_WAIT_CAUSE]	= { EVENT_WAIT_CAUSE,	 decode_cause },
	[PERFLEDGER_A_IRQ_COUNTS]	= { EVENT_IRQ_COUNTS,	 decode_irq },
	[PERFLEDGER_A_WAIT_STACK]	= { EVENT_SAMPLE,	 open_stack__decode },
	[PERFLEDGER_A_STATUS]		= { EVENT_STATUS,	 decode_status },
};

static G_GNUC_NO_INLINE enum record_result decode_nest(const struct nlattr *nest,
						       unsigned int nr_counters,
						       struct source_event *event)
{
	struct record rec;

	rec.type = nest->nla_type & NLA_TYPE_MASK;
	if (rec.type > PERFLEDGER_A_MAX || !required[rec.type])
		return RECORD_UNKNOWN;
	if (parse_nest(&rec, nest, nr_counters))
		return RECORD_MALFORMED;
	event->type = decoders[rec.type].type;
	event->time = record__u64(&rec, TIME);
	decoders[rec.type].decode(&rec, event);
	return RECORD_OK;
}

static inline enum record_result decode(const struct nlattr *attr, unsigned int nr_counters,
					struct source_event *event)
{
	const void *data = attr__data(attr);
	size_t len = attr->nla_len - NLA_HDRLEN;

	switch (attr->nla_type) {
	case PERFLEDGER_A_PACKED_TASK:
		return packed__task(data, len, event) ? RECORD_OK : RECORD_MALFORMED;
	case PERFLEDGER_A_PACKED_MMAP:
		return packed__mmap(data, len, event) ? RECORD_OK : RECORD_MALFORMED;
	case PERFLEDGER_A_PACKED_COUNTS:
		return packed__counts(data, len, nr_counters, event) ? RECORD_OK : RECORD_MALFORMED;
	default:
		return decode_nest(attr, nr_counters, event);
	}
}

bool records__deliver(const void *payload, size_t len, unsigned int nr_counters, struct source *source)
{
	const struct nlattr *attr;

	for (size_t at = 0; at < len; at += NLA_ALIGN(attr->nla_len)) {
		struct source_event event;
		enum record_result result;

		attr = (const struct nlattr *)((const char *)payload + at);
		if (len - at < NLA_HDRLEN || attr->nla_len < NLA_HDRLEN || attr->nla_len > len - at)
			return false;
		result = decode(attr, nr_counters, &event);
		if (result == RECORD_MALFORMED)
			return false;
		if (result == RECORD_OK)
			source__deliver(source, &event);
	}
	return true;
}
