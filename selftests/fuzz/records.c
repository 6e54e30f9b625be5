// SPDX-License-Identifier: GPL-2.0
/* The collector's decoder of netlink records, against libnl's parser and the header's structs. */
#include <netlink/attr.h>

#include "source/netlink.h"
#include "fuzz.h"

#define NR_COUNTERS	2
#define FUTURE_TYPE	1000

struct expected {
	const struct nlattr *record;
	unsigned int nr_events;
};

static void check_packed_mmap(const struct nlattr *record, const struct source_event *event)
{
	const char *tail = (const char *)nla_data(record) + sizeof(struct perfledger_mmap);
	const struct mmap_event *mmap = &event->mmap;
	struct perfledger_mmap packed;

	memcpy(&packed, nla_data(record), sizeof(packed));
	g_assert(event->time == packed.time && mmap->addr == packed.addr && mmap->token == packed.file);
	g_assert(mmap->build_id_len <= PERFLEDGER_MAX_BUILD_ID);
	g_assert(!mmap->build_id_len || !memcmp(mmap->build_id, tail, mmap->build_id_len));
	g_assert(!mmap->path || strlen(mmap->path) < packed.path_len);
}

static void check_nest(const struct nlattr *record, const struct source_event *event)
{
	struct nlattr *attrs[PERFLEDGER_REC_MAX + 1] = {}, *attr;
	int left;

	nla_for_each_nested(attr, record, left)
		if (nla_type(attr) <= PERFLEDGER_REC_MAX)
			attrs[nla_type(attr)] = attr;
	g_assert(event->time == attr__u64(attrs[PERFLEDGER_REC_TIME]));
	if (event->type == EVENT_THREAD_COUNTS) {
		attr = attrs[PERFLEDGER_REC_COUNTS];
		g_assert_cmpstr(event->counts.thread.comm, ==, nla_data(attrs[PERFLEDGER_REC_COMM]));
		g_assert((const char *)event->counts.amounts.counts == attr__data(attr));
	}
	if (event->type == EVENT_CGROUP && event->cgroup.name)
		g_assert(strlen(event->cgroup.name) < (size_t)nla_len(attrs[PERFLEDGER_REC_NAME]));
	if (event->type == EVENT_ARGV)
		g_assert((int)event->argv.len == nla_len(attrs[PERFLEDGER_REC_ARGV]));
}

static void check_event(void *arg, const struct source_event *event)
{
	struct expected *expected = arg;
	const struct nlattr *record = expected->record;

	if (event->type == EVENT_LOST)
		return;
	expected->nr_events++;
	if (event->type == EVENT_THREAD_COUNTS && event->counts.amounts.counts)
		g_assert((const char *)(event->counts.amounts.counts + NR_COUNTERS) <=
			 (const char *)record + record->nla_len);

	if (record->nla_type == PERFLEDGER_A_PACKED_TASK)
		g_assert(event->type <= EVENT_EXIT && strlen(event->task.thread.comm) < COMM_SIZE);
	else if (record->nla_type == PERFLEDGER_A_PACKED_COUNTS)
		g_assert(strlen(event->counts.thread.comm) < COMM_SIZE);
	else if (record->nla_type == PERFLEDGER_A_PACKED_MMAP)
		check_packed_mmap(record, event);
	else
		check_nest(record, event);
}

/* Returns the number of events. @record is the one in @message that may give any. */
static unsigned int decode(const void *message, size_t len, const struct nlattr *record)
{
	struct expected expected = { .record = record };
	struct source source = { .handler = { check_event, &expected } };

	records__deliver(message, len, NR_COUNTERS, &source);
	return expected.nr_events;
}

/* As a newer module might send it: an unknown record before it, and an unknown attribute in a nest. */
static void check_extended(const struct nlattr *record)
{
	size_t extra = record->nla_type & NLA_F_NESTED ? NLA_HDRLEN : 0;
	const struct nlattr heads[] = {
		{ NLA_HDRLEN, FUTURE_TYPE },
		{ record->nla_len + extra, record->nla_type },
		{ NLA_HDRLEN, FUTURE_TYPE },
	};
	size_t heads_len = 2 * sizeof(*heads) + extra, len = heads_len + nla_len(record);
	g_autofree struct nlattr *message = g_malloc(len);

	memcpy(mempcpy(message, heads, heads_len), nla_data(record), nla_len(record));
	g_assert(decode(message, len, message + 1) == 1);
}

static void ignore(void *arg, const struct source_event *event)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct nlattr *first = (const struct nlattr *)data;

	records__deliver(data, size, NR_COUNTERS, &(struct source){ .handler.fn = ignore });
	if (nla_ok(first, size) && decode(first, first->nla_len, first))
		check_extended(first);
	return 0;
}
