// SPDX-License-Identifier: GPL-2.0
/* The collector's parser of netlink records, against libnl's. */
#include <netlink/attr.h>

#include "collect/record.h"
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

static void check_record(const struct record *rec, const uint8_t *data, size_t size)
{
	struct nlattr *nest = nla_find((struct nlattr *)data, size, rec->type);
	struct nlattr *attrs[PERFLEDGER_REC_MAX + 1] = {}, *attr;
	int left;

	nla_for_each_nested(attr, nest, left)
		if (nla_type(attr) && nla_type(attr) <= PERFLEDGER_REC_MAX)
			attrs[nla_type(attr)] = attr;
	g_assert(!memcmp(attrs, rec->attrs, sizeof(attrs)));

	check_string(record__attr(rec, COMM));
	check_string(record__attr(rec, NAME));
	check_string(record__attr(rec, PATH));
	check_counts(record__attr(rec, COUNTS));
	check_counts(record__attr(rec, IDLE_COUNTS));
	check_counts(record__attr(rec, UNATTRIBUTED_COUNTS));
	g_assert(!record__has(rec, BUILD_ID) || record__len(rec, BUILD_ID) <= PERFLEDGER_MAX_BUILD_ID);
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
	struct record again;

	memcpy(mempcpy(message, heads, sizeof(heads)), nla_data(nest), nla_len(nest));
	g_assert(record__parse(&again, message, len, NR_COUNTERS) == RECORD_OK);
	g_assert(again.type == rec->type);
	check_record(&again, (uint8_t *)message, len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct record rec;

	if (record__parse(&rec, data, size, NR_COUNTERS) == RECORD_OK) {
		check_record(&rec, data, size);
		check_extended(&rec, data, size);
	}
	return 0;
}
