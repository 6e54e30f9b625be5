// SPDX-License-Identifier: GPL-2.0
#include "record.h"

#include <stddef.h>
#include <string.h>

#include "must.h"

enum format { U32 = 1, U64, STRING, COMM, ARRAY, WAIT_ARRAY, BUILD_ID, ARGV, PAIR, WORDS, STACK };

#define FIELD(attr, format, member) \
	[PERFLEDGER_REC_##attr] = { format, offsetof(struct record, member) }

static const struct {
	enum format format;
	size_t offset;
} fields[PERFLEDGER_REC_MAX + 1] = {
	FIELD(TIME, U64, time),
	FIELD(CPU, U32, cpu),
	FIELD(TID, U32, tid),
	FIELD(PID, U32, pid),
	FIELD(START_TIME, U64, start_time),
	FIELD(EXEC_ID, U64, exec_id),
	FIELD(COMM, COMM, comm),
	FIELD(CGROUP, U64, cgroup),
	FIELD(RUNTIME, U64, runtime),
	FIELD(COUNTS, ARRAY, counts),
	FIELD(PARENT_PID, U32, parent_pid),
	FIELD(PARENT_TID, U32, parent_tid),
	FIELD(PARENT_CGROUP, U64, parent_cgroup),
	FIELD(NAME, STRING, name),
	FIELD(ADDR, U64, addr),
	FIELD(LEN, U64, len),
	FIELD(OFFSET, U64, offset),
	FIELD(PROT, U32, prot),
	FIELD(MAP_FLAGS, U32, map_flags),
	FIELD(PATH, STRING, path),
	FIELD(DEV_MAJOR, U32, dev_major),
	FIELD(DEV_MINOR, U32, dev_minor),
	FIELD(INODE, U64, inode),
	FIELD(BUILD_ID_STATUS, U32, build_id_status),
	FIELD(BUILD_ID, BUILD_ID, build_id),
	FIELD(SIZE, U64, size),
	FIELD(MTIME, U64, mtime),
	FIELD(FILE, U64, file),
	FIELD(DIGEST, U64, digest),
	FIELD(CPU_FLAGS, U32, cpu_flags),
	FIELD(IDLE_RUNTIME, U64, idle_runtime),
	FIELD(IDLE_COUNTS, ARRAY, idle_counts),
	FIELD(UNATTRIBUTED_RUNTIME, U64, unattributed_runtime),
	FIELD(UNATTRIBUTED_COUNTS, ARRAY, unattributed_counts),
	FIELD(UNATTRIBUTED_SLICES, U64, unattributed_slices),
	FIELD(UNMEASURED, U64, unmeasured),
	FIELD(PRODUCED, U64, produced),
	FIELD(LOST_TASK, U64, lost_task),
	FIELD(LOST_MMAP, U64, lost_mmap),
	FIELD(LOST_CGROUP, U64, lost_cgroup),
	FIELD(ARGV, ARGV, argv),
	FIELD(ARGV_SIZE, U32, argv_size),
	FIELD(LOST_ARGV, U64, lost_argv),
	FIELD(WAIT_STATUS, U32, wait_status),
	FIELD(WAITS, WAIT_ARRAY, waits),
	FIELD(CAUSE, U32, cause),
	FIELD(WAIT_STATE, U32, wait_state),
	FIELD(NR_WAITS, U64, nr_waits),
	FIELD(DURATION, U64, duration),
	FIELD(BY_TID, U32, by_tid),
	FIELD(BY_PID, U32, by_pid),
	FIELD(BY_NAME, COMM, by_name),
	FIELD(BY_CGROUP, U64, by_cgroup),
	FIELD(LOST_WAITS, U64, lost_waits),
	FIELD(LOST_CAUSES, U64, lost_causes),
	FIELD(TICKS, PAIR, ticks),
	FIELD(INTERRUPTED, U64, interrupted),
	FIELD(IRQ_KIND, U32, irq_kind),
	FIELD(IRQ, U32, irq),
	FIELD(KERNEL_STACK, WORDS, kernel_stack),
	FIELD(USER_REGS, WORDS, user_regs),
	FIELD(USER_STACK, STACK, user_stack),
};

#define A(attr) (1ULL << PERFLEDGER_REC_##attr)
#define THREAD (A(TID) | A(PID) | A(START_TIME) | A(EXEC_ID) | A(COMM))
#define AMOUNTS (A(CPU) | A(RUNTIME) | A(COUNTS))
#define NAMED_CGROUP (A(TIME) | A(CGROUP) | A(PARENT_CGROUP) | A(NAME))

/* The UAPI header's table. Attributes in one bracket are all present or all absent. */
static const struct layout {
	uint64_t required;
	uint64_t brackets[5];
} layouts[PERFLEDGER_A_MAX + 1] = {
	[PERFLEDGER_A_TASK] = { .required = A(TIME) | THREAD | A(CGROUP) | A(PARENT_PID) },
	[PERFLEDGER_A_FORK] = {
		.required = A(TIME) | THREAD | A(CGROUP) | A(PARENT_PID) | A(PARENT_TID),
	},
	[PERFLEDGER_A_EXEC] = { .required = A(TIME) | THREAD | A(CGROUP) },
	[PERFLEDGER_A_RENAME] = { .required = A(TIME) | THREAD },
	[PERFLEDGER_A_EXIT] = { .required = A(TIME) | THREAD, .brackets = { A(WAIT_STATUS) } },
	[PERFLEDGER_A_ARGV] = {
		.required = A(TIME) | A(PID) | A(EXEC_ID) | A(ARGV) | A(ARGV_SIZE),
	},
	[PERFLEDGER_A_MMAP] = {
		.required = A(TIME) | A(TID) | A(PID) | A(EXEC_ID) | A(CGROUP) | A(ADDR) | A(LEN) |
			    A(OFFSET) | A(PROT) | A(MAP_FLAGS) | A(BUILD_ID_STATUS),
		.brackets = { A(BUILD_ID), A(PATH), A(DEV_MAJOR) | A(DEV_MINOR) | A(INODE),
			      A(SIZE) | A(MTIME) | A(FILE), A(DIGEST) },
	},
	[PERFLEDGER_A_CGROUP] = {
		.required = A(TIME) | A(CGROUP),
		.brackets = { A(PARENT_CGROUP) | A(NAME) },
	},
	[PERFLEDGER_A_CGROUP_MKDIR] = { .required = NAMED_CGROUP },
	[PERFLEDGER_A_CGROUP_RENAME] = { .required = NAMED_CGROUP },
	[PERFLEDGER_A_CGROUP_RMDIR] = { .required = NAMED_CGROUP },
	[PERFLEDGER_A_THREAD_COUNTS] = {
		.required = AMOUNTS | THREAD | A(CGROUP),
		.brackets = { A(WAITS), A(TICKS), A(INTERRUPTED) },
	},
	[PERFLEDGER_A_CGROUP_COUNTS] = {
		.required = AMOUNTS | A(CGROUP),
		.brackets = { A(WAITS), A(TICKS), A(INTERRUPTED) },
	},
	[PERFLEDGER_A_IRQ_COUNTS] = { .required = AMOUNTS | A(IRQ_KIND) | A(IRQ) | A(COMM) },
	[PERFLEDGER_A_WAIT_STACK] = {
		.required = A(TIME) | THREAD | A(CGROUP) | A(DURATION) | A(KERNEL_STACK),
		.brackets = { A(USER_REGS) | A(USER_STACK) },
	},
	[PERFLEDGER_A_OPEN_WAIT] = { .required = A(CPU) | A(CGROUP) | A(WAITS), .brackets = { THREAD } },
	[PERFLEDGER_A_WAIT_CAUSE] = {
		.required = A(CPU) | A(CGROUP) | A(CAUSE) | A(WAIT_STATE) | A(NR_WAITS) | A(DURATION),
		.brackets = { THREAD, A(BY_TID) | A(BY_PID), A(BY_NAME), A(BY_CGROUP) },
	},
	[PERFLEDGER_A_CPU_COUNTS] = {
		.required = AMOUNTS | A(CPU_FLAGS) | A(IDLE_RUNTIME) | A(IDLE_COUNTS) |
			    A(UNATTRIBUTED_RUNTIME) | A(UNATTRIBUTED_COUNTS) |
			    A(UNATTRIBUTED_SLICES) | A(UNMEASURED),
	},
	[PERFLEDGER_A_STATUS] = {
		.required = A(TIME) | A(PRODUCED) | A(LOST_TASK) | A(LOST_MMAP) | A(LOST_CGROUP),
		.brackets = { A(LOST_ARGV), A(LOST_WAITS) | A(LOST_CAUSES) },
	},
};

bool attr__is_before(const struct nlattr *attr, const char *end)
{
	const char *start = (const char *)attr;

	if (start >= end)
		return false;
	MUST(end - start >= NLA_HDRLEN);
	MUST(attr->nla_len >= NLA_HDRLEN && attr->nla_len <= end - start);
	return true;
}

int64_t attr__number(const struct nlattr *attr, int size)
{
	int64_t wide;

	MUST_BE(attr__size(attr) == size, "attribute %d has %d bytes, not %d", attr->nla_type,
		attr__size(attr), size);
	if (size == sizeof(uint32_t))
		return *(const uint32_t *)attr__data(attr);
	memcpy(&wide, attr__data(attr), sizeof(wide));
	return wide;
}

static void check_bytes(enum format format, const char *data, int size, int nr_counters)
{
	switch (format) {
	case STRING:
		MUST(size > 1 && (int)strnlen(data, size) == size - 1);
		break;
	case COMM:
		MUST(size <= 16 && (int)strnlen(data, size) == size - 1);
		break;
	case ARRAY:
		MUST(size == nr_counters * (int)sizeof(uint64_t));
		break;
	case ARGV:
		MUST(size <= PERFLEDGER_MAX_ARGV);
		break;
	case PAIR:
		MUST(size == 2 * sizeof(uint64_t));
		break;
	case WORDS:
		MUST(size % sizeof(uint64_t) == 0);
		break;
	case STACK:
		MUST(size <= PERFLEDGER_MAX_STACK_COPY);
		break;
	case WAIT_ARRAY:
		MUST(size == PERFLEDGER_WAITS_LEN * (int)sizeof(uint64_t));
		break;
	default:
		MUST(size >= 1 && size <= PERFLEDGER_MAX_BUILD_ID);
	}
}

static void decode_field(struct record *record, const struct nlattr *attr, int nr_counters)
{
	int type = attr->nla_type, size = attr__size(attr);
	enum format format;
	void *member;

	MUST_BE(type <= PERFLEDGER_REC_MAX && fields[type].format, "unknown attribute %d", type);
	MUST_BE(!(record->present & 1ULL << type), "attribute %d came twice", type);
	for (int i = size; i < NLA_ALIGN(size); i++)
		MUST_BE(!((const char *)attr__data(attr))[i], "attribute %d has stale padding", type);
	record->present |= 1ULL << type;
	format = fields[type].format;
	member = (char *)record + fields[type].offset;

	if (format == U32 || format == U64) {
		*(int64_t *)member = attr__number(attr, format == U32 ? 4 : 8);
		return;
	}
	check_bytes(format, attr__data(attr), size, nr_counters);
	*(void **)member = memcpy(malloc(size), attr__data(attr), size);
	if (format == BUILD_ID)
		record->build_id_len = size;
	if (format == ARGV)
		record->argv_len = size;
	if (format == STACK)
		record->user_stack_len = size;
	if (type == PERFLEDGER_REC_KERNEL_STACK)
		record->nr_frames = size / sizeof(uint64_t);
}

static void check_layout(const struct record *record)
{
	const struct layout *layout = &layouts[record->type];
	uint64_t expected = layout->required;

	for (int i = 0; i < 5; i++)
		if (record->present & layout->brackets[i])
			expected |= layout->brackets[i];
	MUST_BE(record->present == expected, "record %d has attributes %#lx, not %#lx",
		record->type, record->present, expected);
}

static void check_mmap(const struct record *map)
{
	MUST(map->build_id_status <= PERFLEDGER_BUILD_ID_TOO_LONG);
	MUST(HAS(map, BUILD_ID) == (map->build_id_status == PERFLEDGER_BUILD_ID_OK));
	MUST(HAS(map, FILE) || !(map->map_flags & PERFLEDGER_MAP_HELD));
	MUST(!HAS(map, DIGEST) || (HAS(map, FILE) && !HAS(map, BUILD_ID)));
	MUST(!HAS(map, PATH) || !(map->map_flags & PERFLEDGER_MAP_LONG_PATH));
	MUST(HAS(map, INODE) || !map->offset);
}

static void *copy_of(const void *data, size_t size)
{
	return memcpy(calloc(1, size + 1), data, size);
}

static void unpack_thread(struct record *record, const struct perfledger_thread *thread)
{
	record->tid = thread->tid;
	record->pid = thread->pid;
	record->start_time = thread->start_time;
	record->exec_id = thread->exec_id;
	record->comm = copy_of(thread->comm, sizeof(thread->comm) - 1);
}

static void unpack_task(struct record *record, const struct nlattr *attr)
{
	struct perfledger_task task;

	MUST(attr__size(attr) == sizeof(task));
	memcpy(&task, attr__data(attr), sizeof(task));
	MUST(task.type >= PERFLEDGER_A_TASK && task.type <= PERFLEDGER_A_EXIT);
	record->type = task.type;
	record->present = layouts[task.type].required | (task.wait_status >= 0) * A(WAIT_STATUS);
	record->time = task.time;
	record->cgroup = task.cgroup;
	record->parent_pid = task.parent_pid;
	record->parent_tid = task.parent_tid;
	record->wait_status = task.wait_status >= 0 ? task.wait_status : 0;
	unpack_thread(record, &task.thread);
}

static void unpack_mmap(struct record *record, const struct nlattr *attr)
{
	const char *tail = (const char *)attr__data(attr) + sizeof(struct perfledger_mmap);
	const uint64_t *brackets = layouts[PERFLEDGER_A_MMAP].brackets;
	struct perfledger_mmap map;
	int len;

	MUST(attr__size(attr) >= (int)sizeof(map));
	memcpy(&map, attr__data(attr), sizeof(map));
	len = map.build_id_len + map.path_len;
	MUST(attr__size(attr) == (int)sizeof(map) + NLA_ALIGN(len));
	for (int i = len; i < NLA_ALIGN(len); i++)
		MUST_BE(!tail[i], "a mapping has stale padding");
	if (map.path_len)
		check_bytes(STRING, tail + map.build_id_len, map.path_len, 0);

	*record = (struct record){
		.type = PERFLEDGER_A_MMAP,
		.present = layouts[PERFLEDGER_A_MMAP].required | !!map.build_id_len * brackets[0] |
			   !!map.path_len * brackets[1] | map.has_inode * brackets[2] |
			   !!map.file * brackets[3] | !!map.digest * brackets[4],
		.time = map.time, .tid = map.tid, .pid = map.pid, .exec_id = map.exec_id,
		.cgroup = map.cgroup, .addr = map.addr, .len = map.len, .offset = map.offset,
		.prot = map.prot, .map_flags = map.map_flags, .dev_major = map.dev_major,
		.dev_minor = map.dev_minor, .inode = map.inode, .size = map.size, .mtime = map.mtime,
		.file = map.file, .digest = map.digest, .build_id_status = map.build_id_status,
		.build_id_len = map.build_id_len, .build_id = copy_of(tail, map.build_id_len),
		.path = map.path_len ? copy_of(tail + map.build_id_len, map.path_len) : NULL,
	};
}

static void unpack_counts(struct record *record, const struct nlattr *attr, int nr_counters)
{
	struct perfledger_counts counts;
	size_t size = nr_counters * sizeof(uint64_t);

	MUST((size_t)attr__size(attr) == sizeof(counts) + size);
	memcpy(&counts, attr__data(attr), sizeof(counts));
	MUST(!counts.reserved);
	record->type = PERFLEDGER_A_THREAD_COUNTS;
	record->present = layouts[record->type].required | !!counts.interrupted * A(INTERRUPTED) |
			  (counts.ticks[0] || counts.ticks[1]) * A(TICKS);
	record->cpu = counts.cpu;
	record->cgroup = counts.cgroup;
	record->runtime = counts.runtime;
	record->interrupted = counts.interrupted;
	record->ticks = copy_of(counts.ticks, sizeof(counts.ticks));
	record->counts = copy_of((const char *)attr__data(attr) + sizeof(counts), size);
	unpack_thread(record, &counts.thread);
}

static void decode_nest(struct record *record, const struct nlattr *nest, int nr_counters)
{
	record->type = nest->nla_type & NLA_TYPE_MASK;
	MUST(nest->nla_type & NLA_F_NESTED);
	MUST_BE(record->type <= PERFLEDGER_A_MAX && layouts[record->type].required,
		"unknown record %d", record->type);
	for_each_attr(attr, attr__data(nest), attr__size(nest))
		decode_field(record, attr, nr_counters);
}

struct record *record__decode(const struct nlattr *attr, int nr_counters)
{
	struct record *record = calloc(1, sizeof(*record));

	if (attr->nla_type == PERFLEDGER_A_PACKED_TASK)
		unpack_task(record, attr);
	else if (attr->nla_type == PERFLEDGER_A_PACKED_MMAP)
		unpack_mmap(record, attr);
	else if (attr->nla_type == PERFLEDGER_A_PACKED_COUNTS)
		unpack_counts(record, attr, nr_counters);
	else
		decode_nest(record, attr, nr_counters);
	record->is_packed = !(attr->nla_type & NLA_F_NESTED);
	check_layout(record);
	if (record->type == PERFLEDGER_A_MMAP)
		check_mmap(record);
	return record;
}
