/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A decoder written from the protocol's header alone. Unlike a real reader it
 * aborts on anything that the header does not promise, so that every record of
 * every test is checked for the presence and size of its attributes.
 */
#ifndef SELFTESTS_RECORD_H
#define SELFTESTS_RECORD_H

#include <linux/netlink.h>
#include <linux/perfledger.h>
#include <stdbool.h>
#include <stdint.h>

/* All numbers have one signed type, so that the harness compares them without warnings. */
struct record {
	int type;
	bool is_packed;		/* it was a struct, and stands here for the nest of this type */
	uint64_t present;
	int64_t time, cpu, tid, pid, start_time, exec_id, cgroup, runtime;
	int64_t parent_pid, parent_tid, parent_cgroup;
	int64_t addr, len, offset, prot, map_flags, dev_major, dev_minor, inode;
	int64_t build_id_status, build_id_len, size, mtime, file, digest;
	int64_t cpu_flags, idle_runtime, unattributed_runtime, unattributed_slices, unmeasured;
	int64_t produced, lost_task, lost_mmap, lost_cgroup;
	int64_t argv_len, argv_size, lost_argv, wait_status;
	const char *comm, *name, *path, *argv;
	int64_t cause, wait_state, nr_waits, duration, by_tid, by_pid, by_cgroup;
	int64_t lost_waits, lost_causes;
	const char *by_name;
	const int64_t *waits;
	int64_t interrupted, irq_kind, irq, nr_frames, user_stack_len;
	const int64_t *ticks, *kernel_stack, *user_regs;
	const char *user_stack;
	const uint8_t *build_id;
	const int64_t *counts, *idle_counts, *unattributed_counts;
};

struct records {
	struct record **at;
	int nr;
};

/* Zero and NULL match anything. */
struct pattern {
	int type;
	int64_t tid, pid, start_time, exec_id, cgroup, addr, inode;
	const char *comm, *name, *path;
};

/* The counters of session__start(). */
enum { FAULTS, SWITCHES, CLOCK, MIGRATIONS, NR_COUNTERS };

struct sum {
	int64_t runtime;
	int64_t counts[NR_COUNTERS];
};

#define for_each_attr(attr, start, size)						\
	for (const struct nlattr *attr = (const void *)(start);				\
	     attr__is_before(attr, (const char *)(start) + (size));			\
	     attr = (const void *)((const char *)attr + NLA_ALIGN(attr->nla_len)))

bool attr__is_before(const struct nlattr *attr, const char *end);
int64_t attr__number(const struct nlattr *attr, int size);

static inline const void *attr__data(const struct nlattr *attr)
{
	return attr + 1;
}

static inline int attr__size(const struct nlattr *attr)
{
	return attr->nla_len - NLA_HDRLEN;
}

struct record *record__decode(const struct nlattr *attr, int nr_counters);

#define HAS(record, attr) (!!((record)->present & 1ULL << PERFLEDGER_REC_##attr))

#define for_each_record(each, list)							\
	for (struct record **next_##each = (list)->at, *each;				\
	     next_##each < (list)->at + (list)->nr && (each = *next_##each++);)

struct records *records__new(void);
void records__add(struct records *records, struct record *record);
void records__extend(struct records *records, const struct records *more);
struct records *records__select(const struct records *records, struct pattern pattern);
struct record *records__only(const struct records *records, const char *what);
struct sum records__sum(const struct records *records);
struct record *records__cpu(const struct records *snapshot, int cpu);
struct record *records__last(const struct records *records);

/* For example, ONLY(records, FORK, .tid = child). */
#define SELECT(records, kind, ...) \
	records__select(records, (struct pattern){ .type = PERFLEDGER_A_##kind, __VA_ARGS__ })
#define COUNT(...) (SELECT(__VA_ARGS__)->nr)
#define ONLY(...) records__only(SELECT(__VA_ARGS__), #__VA_ARGS__)
#define SUM(...) records__sum(SELECT(__VA_ARGS__))

#endif
