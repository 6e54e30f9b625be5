/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes the module's records. linux/perfledger.h says what each one holds. */
#ifndef PL_COLLECT_RECORD_H
#define PL_COLLECT_RECORD_H

#include <linux/netlink.h>
#include <linux/perfledger.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COMM_SIZE 16

/* Points into the message. All that its type requires is there, and of the right size. */
struct record {
	enum perfledger_attr type;
	const struct nlattr *attrs[PERFLEDGER_REC_MAX + 1];
};

enum record_result {
	RECORD_OK,
	RECORD_UNKNOWN,		/* from a newer module: skip it */
	RECORD_MALFORMED,
};

/* A copy of a thread's record. The next of its type is almost always laid out the same. */
struct record_layout {
	struct record rec;
	uint32_t words[64];
	uint8_t headers[64];	/* which of the words they are, ending with the nest's own: 0 */
};

/* Starts as zeros, but for the number of counters. */
struct record_parser {
	unsigned int nr_counters;
	struct record rec;
	struct record_layout layouts[PERFLEDGER_A_MAX + 1];
};

/*
 * @payload is what follows the generic netlink header, aligned to four bytes.
 * *@rec lasts as long as that, and until the next call.
 */
enum record_result record__parse(struct record_parser *parser, const void *payload, size_t len,
				 const struct record **rec);

#define record__attr(rec, name)	((rec)->attrs[PERFLEDGER_REC_##name])
#define record__has(rec, name)	(record__attr(rec, name) != NULL)
#define record__len(rec, name)	((size_t)record__attr(rec, name)->nla_len - NLA_HDRLEN)

/* What is absent reads as NULL or 0. */
#define record__data(rec, name)	attr__data(record__attr(rec, name))
#define record__u32(rec, name)	attr__u32(record__attr(rec, name))
#define record__u64(rec, name)	attr__u64(record__attr(rec, name), 0)

static inline const char *attr__data(const struct nlattr *attr)
{
	return attr ? (const char *)attr + NLA_HDRLEN : NULL;
}

static inline uint32_t attr__u32(const struct nlattr *attr)
{
	return attr ? *(const uint32_t *)attr__data(attr) : 0;
}

static inline uint64_t attr__u64(const struct nlattr *attr, unsigned int index)
{
	uint64_t value = 0;

	if (attr)
		memcpy(&value, attr__data(attr) + index * sizeof(value), sizeof(value));
	return value;
}

#endif
