/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the module's netlink records into events. linux/perfledger.h says what each one holds. */
#ifndef PL_SOURCE_NETLINK_H
#define PL_SOURCE_NETLINK_H

#include <linux/netlink.h>
#include <string.h>

#include "source/event.h"

/* Points into the message. Every attribute that its type requires is there, with the right size. */
struct record {
	enum perfledger_attr type;
	const struct nlattr *attrs[PERFLEDGER_REC_MAX + 1];
};

enum record_result {
	RECORD_OK,
	RECORD_UNKNOWN,		/* from a newer module: skip it */
	RECORD_MALFORMED,
};

/*
 * A copy of the last record of one type and size that names a thread. The next one almost always
 * has the same attributes in the same places, and then needs no parsing.
 */
struct record_layout {
	struct record rec;
	uint32_t words[64];
	uint8_t headers[64];	/* indexes of the words that are attribute headers; 0 ends them */
	uint8_t comm;		/* that of the comm's header, which is not among them */
};

/* A comm takes from one to four words, so records of one type have up to four usual sizes. */
#define LAYOUTS_PER_TYPE (COMM_SIZE / NLA_ALIGNTO)

/* Zero it, and set the number of counters. */
struct record_parser {
	unsigned int nr_counters;
	struct record rec;
	struct record_layout layouts[PERFLEDGER_A_MAX + 1][LAYOUTS_PER_TYPE];
};

/*
 * @payload is what follows the generic netlink header, aligned to four bytes.
 * *@rec is valid as long as the payload is, and until the next call.
 */
enum record_result record__parse(struct record_parser *parser, const void *payload, size_t len,
				 const struct record **rec);

/* Sets all of @event but "synthesized". It points into @rec. */
void record__to_event(const struct record *rec, struct source_event *event);

#define record__attr(rec, name)	((rec)->attrs[PERFLEDGER_REC_##name])
#define record__has(rec, name)	(record__attr(rec, name) != NULL)
#define record__len(rec, name)	((size_t)record__attr(rec, name)->nla_len - NLA_HDRLEN)

/* An absent attribute reads as NULL or 0. */
#define record__data(rec, name)	attr__data(record__attr(rec, name))
#define record__u32(rec, name)	attr__u32(record__attr(rec, name))
#define record__u64(rec, name)	attr__u64(record__attr(rec, name))

static inline const char *attr__data(const struct nlattr *attr)
{
	return attr ? (const char *)attr + NLA_HDRLEN : NULL;
}

static inline uint32_t attr__u32(const struct nlattr *attr)
{
	return attr ? *(const uint32_t *)attr__data(attr) : 0;
}

static inline uint64_t attr__u64(const struct nlattr *attr)
{
	uint64_t value = 0;

	if (attr)
		memcpy(&value, attr__data(attr), sizeof(value));
	return value;
}

#endif
