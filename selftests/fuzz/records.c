// SPDX-License-Identifier: GPL-2.0
/* The collector's parser of netlink records, against libnl's. */
#include <netlink/attr.h>

#include "source/netlink.h"
#include "fuzz.h"

#define NR_COUNTERS	2
#define FUTURE_TYPE	1000

static void check_string(const struct nlattr *attr)
{
	if (attr)
		g_assert(strlen(attr__data(attr)) < (size_t)nla_len(attr));
}

static void check_counts(const struct nlattr *attr)
{
	if (attr)
		g_assert(nla_len(attr) == NR_COUNTERS * sizeof(uint64_t));
}

static void check_event(const struct record *rec)
{
	struct source_event event;

	record__to_event(rec, &event);
	g_assert(event.time == record__u64(rec, TIME));
	if (event.type <= EVENT_EXIT)
		g_assert_cmpstr(event.task.thread.comm, ==, record__data(rec, COMM));
	if (event.type == EVENT_THREAD_COUNTS)
		g_assert(!memcmp(event.counts.amounts.counts, record__data(rec, COUNTS),
				 NR_COUNTERS * sizeof(uint64_t)));
	if (event.type == EVENT_MMAP)
		g_assert(event.mmap.build_id_len <= PERFLEDGER_MAX_BUILD_ID);
}

static void check_record(const struct record *rec, const uint8_t *data, size_t size)
{
	struct nlattr *nest = nla_find((struct nlattr *)data, size, rec->type);
	struct nlattr *attrs[PERFLEDGER_REC_MAX + 1] = {}, *attr;
	int left;

	nla_for_each_nested(attr, nest, left)
		if (nla_type(attr) && nla_type(attr) <= PERFLEDGER_REC_MAX)
			attrs[nla_type(attr)] = attr;
	for (int type = 0; type <= PERFLEDGER_REC_MAX; type++) {
		g_assert(!attrs[type] == !rec->attrs[type]);
		g_assert(!attrs[type] || !memcmp(attrs[type], rec->attrs[type], attrs[type]->nla_len));
	}

	check_string(record__attr(rec, COMM));
	check_string(record__attr(rec, NAME));
	check_string(record__attr(rec, PATH));
	check_counts(record__attr(rec, COUNTS));
	check_counts(record__attr(rec, IDLE_COUNTS));
	check_counts(record__attr(rec, UNATTRIBUTED_COUNTS));
	g_assert(!record__has(rec, BUILD_ID) || record__len(rec, BUILD_ID) <= PERFLEDGER_MAX_BUILD_ID);
	check_event(rec);
}

/* As a newer module might send it: an unknown record before it, and an unknown attribute in it. */
static void check_extended(const struct record *rec, const uint8_t *data, size_t size)
{
	const struct nlattr *nest = nla_find((struct nlattr *)data, size, rec->type);
	const struct nlattr heads[] = {
		{ NLA_HDRLEN, FUTURE_TYPE },
		{ nest->nla_len + NLA_HDRLEN, nest->nla_type },
		{ NLA_HDRLEN, FUTURE_TYPE },
	};
	size_t len = sizeof(heads) + nla_len(nest);
	g_autofree char *message = g_malloc(len);
	struct record_parser parser = { .nr_counters = NR_COUNTERS };
	const struct record *again;

	memcpy(mempcpy(message, heads, sizeof(heads)), nla_data(nest), nla_len(nest));
	g_assert(record__parse(&parser, message, len, &again) == RECORD_OK);
	g_assert(again->type == rec->type);
	check_record(again, (uint8_t *)message, len);
}

/* Having seen one record must not change the verdict on another that is nearly the same. */
static void check_neighbour(struct record_parser *primed, const uint8_t *data, size_t size)
{
	struct record_parser fresh = { .nr_counters = NR_COUNTERS };
	g_autofree uint8_t *message = g_memdup2(data, size);
	enum record_result result;
	const struct record *rec;

	message[data[size - 1] % size] ^= data[size - 2];
	result = record__parse(&fresh, message, size, &rec);
	g_assert(record__parse(primed, message, size, &rec) == result);
	if (result == RECORD_OK)
		check_record(rec, message, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct record_parser parser = { .nr_counters = NR_COUNTERS };
	const struct record *rec;

	if (record__parse(&parser, data, size, &rec) == RECORD_OK) {
		check_record(rec, data, size);
		check_extended(rec, data, size);
		check_neighbour(&parser, data, size);
	}
	return 0;
}
