// SPDX-License-Identifier: GPL-2.0
/* This runs for every record of every short thread. nla_parse() would cost several times more. */
#include <glib.h>

#include "source/netlink.h"
#include "source/open_stack.h"

/* A number's shape is the length of its attribute, so that one comparison validates it. */
enum shape {
	UNKNOWN, COMM, STRING, COUNTS, WAITS, BUILD_ID, BYTES,
	U32 = NLA_HDRLEN + 4, U64 = NLA_HDRLEN + 8, TWO_U64 = NLA_HDRLEN + 16
};

#define SHAPE(name, shape) \
	[PERFLEDGER_REC_##name] = shape

static const uint8_t shapes[PERFLEDGER_REC_MAX + 1] = {
	SHAPE(TIME, U64), SHAPE(CPU, U32), SHAPE(TID, U32), SHAPE(PID, U32),
	SHAPE(START_TIME, U64), SHAPE(EXEC_ID, U64), SHAPE(COMM, COMM), SHAPE(CGROUP, U64),
	SHAPE(RUNTIME, U64), SHAPE(COUNTS, COUNTS), SHAPE(PARENT_PID, U32), SHAPE(PARENT_TID, U32),
	SHAPE(PARENT_CGROUP, U64), SHAPE(NAME, STRING),

	SHAPE(ADDR, U64), SHAPE(LEN, U64), SHAPE(OFFSET, U64), SHAPE(PROT, U32),
	SHAPE(MAP_FLAGS, U32), SHAPE(PATH, STRING), SHAPE(DEV_MAJOR, U32), SHAPE(DEV_MINOR, U32),
	SHAPE(INODE, U64), SHAPE(BUILD_ID_STATUS, U32), SHAPE(BUILD_ID, BUILD_ID), SHAPE(SIZE, U64),
	SHAPE(MTIME, U64), SHAPE(FILE, U64), SHAPE(DIGEST, U64),

	SHAPE(CPU_FLAGS, U32), SHAPE(IDLE_RUNTIME, U64), SHAPE(IDLE_COUNTS, COUNTS),
	SHAPE(UNATTRIBUTED_RUNTIME, U64), SHAPE(UNATTRIBUTED_COUNTS, COUNTS),
	SHAPE(UNATTRIBUTED_SLICES, U64), SHAPE(UNMEASURED, U64),

	SHAPE(PRODUCED, U64), SHAPE(LOST_TASK, U64), SHAPE(LOST_MMAP, U64), SHAPE(LOST_CGROUP, U64),

	SHAPE(ARGV, BYTES), SHAPE(ARGV_SIZE, U32), SHAPE(LOST_ARGV, U64), SHAPE(WAIT_STATUS, U32),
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
	[PERFLEDGER_A_TASK]		= HAS(TIME) | HAS_THREAD | HAS(CGROUP) | HAS(PARENT_PID),
	[PERFLEDGER_A_FORK]		= HAS(TIME) | HAS_THREAD | HAS(CGROUP) | HAS(PARENT_PID),
	[PERFLEDGER_A_EXEC]		= HAS(TIME) | HAS_THREAD | HAS(CGROUP),
	[PERFLEDGER_A_ARGV]		= HAS(TIME) | HAS(PID) | HAS(EXEC_ID) | HAS(ARGV) |
					  HAS(ARGV_SIZE),
	[PERFLEDGER_A_RENAME]		= HAS(TIME) | HAS_THREAD,
	[PERFLEDGER_A_EXIT]		= HAS(TIME) | HAS_THREAD,
	[PERFLEDGER_A_MMAP]		= HAS(TIME) | HAS(TID) | HAS(PID) | HAS(EXEC_ID) |
					  HAS(CGROUP) | HAS(ADDR) | HAS(LEN) | HAS(OFFSET) |
					  HAS(PROT) | HAS(MAP_FLAGS) | HAS(BUILD_ID_STATUS),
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
	if (shape == BUILD_ID)
		return len && len <= PERFLEDGER_MAX_BUILD_ID;
	return len && (shape != COMM || len <= COMM_SIZE) && !attr__data(attr)[len - 1];
}

/* The attribute at @at, or NULL if it runs past @len. */
static const struct nlattr *attr_at(const char *base, size_t len, size_t at)
{
	const struct nlattr *attr = (const struct nlattr *)(base + at);

	if (len - at < NLA_HDRLEN || attr->nla_len < NLA_HDRLEN || attr->nla_len > len - at)
		return NULL;
	return attr;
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

static void remember(struct record_layout *layout, const struct record *rec,
		     const struct nlattr *nest)
{
	const struct nlattr *words = memcpy(layout->words, nest, nest->nla_len);
	uint8_t *header = layout->headers;

	layout->comm = record__attr(rec, COMM) - nest;
	for (size_t i = 1; i * NLA_ALIGNTO < nest->nla_len;
	     i += NLA_ALIGN(words[i].nla_len) / NLA_ALIGNTO)
		if (i != layout->comm)
			*header++ = i;
	*header = 0;

	layout->rec.type = rec->type;
	for (int type = 0; type <= PERFLEDGER_REC_MAX; type++)
		layout->rec.attrs[type] = rec->attrs[type] ? words + (rec->attrs[type] - nest) : NULL;
}

/* If the other headers are the same, the comm may differ as long as it takes the same room. */
static bool refill(struct record_layout *layout, const struct nlattr *nest)
{
	const struct nlattr *comm, *old = record__attr(&layout->rec, COMM);
	const uint32_t *words = (const uint32_t *)nest;

	if (words[0] != layout->words[0])
		return false;
	comm = nest + layout->comm;
	if (comm->nla_type != old->nla_type || NLA_ALIGN(comm->nla_len) != NLA_ALIGN(old->nla_len) ||
	    layout->comm * NLA_ALIGNTO + comm->nla_len > nest->nla_len)
		return false;
	for (const uint8_t *header = layout->headers; *header; header++)
		if (words[*header] != layout->words[*header])
			return false;
	memcpy(layout->words, nest, nest->nla_len);
	return !record__data(&layout->rec, COMM)[record__len(&layout->rec, COMM) - 1];
}

static enum record_result parse_record(struct record_parser *parser, enum perfledger_attr type,
				       const struct nlattr *nest, const struct record **result)
{
	struct record_layout *layout =
		&parser->layouts[type][nest->nla_len / NLA_ALIGNTO % LAYOUTS_PER_TYPE];
	struct record *rec = &parser->rec;

	if (refill(layout, nest)) {
		*result = &layout->rec;
		return RECORD_OK;
	}

	rec->type = type;
	if (parse_nest(rec, nest, parser->nr_counters))
		return RECORD_MALFORMED;
	if (record__has(rec, COMM) && !record__has(rec, NAME) && !record__has(rec, PATH) &&
	    !record__has(rec, BY_NAME) && nest->nla_len <= sizeof(layout->words))
		remember(layout, rec, nest);
	*result = rec;
	return RECORD_OK;
}

enum record_result record__parse(struct record_parser *parser, const void *payload, size_t len,
				 const struct record **rec)
{
	const struct nlattr *attr;

	for (size_t at = 0; at < len; at += NLA_ALIGN(attr->nla_len)) {
		unsigned int type;

		attr = attr_at(payload, len, at);
		if (!attr)
			return RECORD_MALFORMED;
		type = attr->nla_type & NLA_TYPE_MASK;
		if (type <= PERFLEDGER_A_MAX && required[type])
			return parse_record(parser, type, attr, rec);
	}
	return RECORD_UNKNOWN;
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

static void decode_task(const struct record *rec, struct source_event *event)
{
	event->task.cgroup = record__u64(rec, CGROUP);
	event->task.parent_pid = record__u32(rec, PARENT_PID);
	event->task.wait_status = record__u32(rec, WAIT_STATUS);
	event->task.has_status = record__has(rec, WAIT_STATUS);
	decode_thread(rec, &event->task.thread);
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

static void decode_mmap(const struct record *rec, struct source_event *event)
{
	event->mmap = (struct mmap_event) {
		.pid = record__u32(rec, PID),
		.tid = record__u32(rec, TID),
		.exec_id = record__u64(rec, EXEC_ID),
		.cgroup = record__u64(rec, CGROUP),
		.addr = record__u64(rec, ADDR),
		.len = record__u64(rec, LEN),
		.offset = record__u64(rec, OFFSET),
		.prot = record__u32(rec, PROT),
		.flags = record__u32(rec, MAP_FLAGS),
		.path = record__data(rec, PATH),
		.dev_major = record__u32(rec, DEV_MAJOR),
		.dev_minor = record__u32(rec, DEV_MINOR),
		.inode = record__u64(rec, INODE),
		.build_id_status = record__u32(rec, BUILD_ID_STATUS),
		.build_id_len = record__has(rec, BUILD_ID) ? record__len(rec, BUILD_ID) : 0,
		.build_id = (const uint8_t *)record__data(rec, BUILD_ID),
		.token = record__u64(rec, FILE),
		.size = record__u64(rec, SIZE),
		.mtime = record__u64(rec, MTIME),
		.digest = record__u64(rec, DIGEST),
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
	[PERFLEDGER_A_TASK]		= { EVENT_TASK,		 decode_task },
	[PERFLEDGER_A_FORK]		= { EVENT_FORK,		 decode_task },
	[PERFLEDGER_A_EXEC]		= { EVENT_EXEC,		 decode_task },
	[PERFLEDGER_A_RENAME]		= { EVENT_COMM,		 decode_task },
	[PERFLEDGER_A_EXIT]		= { EVENT_EXIT,		 decode_task },
	[PERFLEDGER_A_ARGV]		= { EVENT_ARGV,		 decode_argv },
	[PERFLEDGER_A_MMAP]		= { EVENT_MMAP,		 decode_mmap },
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

void record__to_event(const struct record *rec, struct source_event *event)
{
	event->type = decoders[rec->type].type;
	event->time = record__u64(rec, TIME);
	decoders[rec->type].decode(rec, event);
}
