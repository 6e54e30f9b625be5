// SPDX-License-Identifier: GPL-2.0
/* Lists of records, and searches in them. */
#include <string.h>

#include "must.h"
#include "record.h"

struct records *records__new(void)
{
	return calloc(1, sizeof(struct records));
}

void records__add(struct records *records, struct record *record)
{
	records->at = reallocarray(records->at, records->nr + 1, sizeof(*records->at));
	records->at[records->nr++] = record;
}

void records__extend(struct records *records, const struct records *more)
{
	for_each_record(record, more)
		records__add(records, record);
}

static bool number_fits(int64_t wanted, int64_t seen)
{
	return !wanted || wanted == seen;
}

static bool string_fits(const char *wanted, const char *seen)
{
	return !wanted || (seen && !strcmp(wanted, seen));
}

static bool fits(const struct pattern *pattern, const struct record *record)
{
	return pattern->type == record->type &&
	       number_fits(pattern->tid, record->tid) &&
	       number_fits(pattern->pid, record->pid) &&
	       number_fits(pattern->start_time, record->start_time) &&
	       number_fits(pattern->exec_id, record->exec_id) &&
	       number_fits(pattern->cgroup, record->cgroup) &&
	       number_fits(pattern->addr, record->addr) &&
	       number_fits(pattern->inode, record->inode) &&
	       string_fits(pattern->comm, record->comm) &&
	       string_fits(pattern->name, record->name) &&
	       string_fits(pattern->path, record->path);
}

struct records *records__select(const struct records *records, struct pattern pattern)
{
	struct records *selected = records__new();

	for_each_record(record, records)
		if (fits(&pattern, record))
			records__add(selected, record);
	return selected;
}

struct record *records__only(const struct records *records, const char *what)
{
	MUST_BE(records->nr == 1, "%d records, not one, match %s", records->nr, what);
	return records->at[0];
}

struct record *records__last(const struct records *records)
{
	MUST(records->nr);
	return records->at[records->nr - 1];
}

struct sum records__sum(const struct records *records)
{
	struct sum sum = {};

	for_each_record(record, records) {
		sum.runtime += record->runtime;
		for (int i = 0; i < NR_COUNTERS; i++)
			sum.counts[i] += record->counts[i];
	}
	return sum;
}

struct record *records__cpu(const struct records *snapshot, int cpu)
{
	struct records *found = records__new();

	for_each_record(record, snapshot)
		if (record->type == PERFLEDGER_A_CPU_COUNTS && record->cpu == cpu)
			records__add(found, record);
	return records__only(found, "the CPU");
}
