/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the module's netlink records into events. linux/perfledger.h says what each one holds. */
#ifndef PL_SOURCE_NETLINK_H
#define PL_SOURCE_NETLINK_H

#include <linux/netlink.h>
#include <string.h>

#include "source/source.h"

/* A nest in a message. Every attribute that its type requires is there, with the right size. */
struct record {
	enum perfledger_attr type;
	const struct nlattr *attrs[PERFLEDGER_REC_MAX + 1];
};

/*
 * Delivers the records of a reply to a session with PERFLEDGER_SESSION_PACKED. @payload is what
 * follows the generic netlink header, aligned to four bytes. Returns false at a malformed record.
 */
bool records__deliver(const void *payload, size_t len, unsigned int nr_counters, struct source *source);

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
