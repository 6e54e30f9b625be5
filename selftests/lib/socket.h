/* SPDX-License-Identifier: GPL-2.0 */
/* Requests and replies on a raw generic netlink socket. Errors are positive errno values. */
#ifndef SELFTESTS_SOCKET_H
#define SELFTESTS_SOCKET_H

#include <linux/genetlink.h>

#include "record.h"

struct request {
	struct nlmsghdr header;
	struct genlmsghdr genl;
	char attrs[16384];
};

struct session {
	int fd;
	uint32_t seq;
	int family, version;
	bool has_multicast;

	int flags, nr_counters;			/* as OPEN asked */
	int64_t reply[PERFLEDGER_A_MAX + 1];	/* the latest plain attributes, or -1 */
	struct records *records;		/* the replies to the latest request */
	char error[256];			/* and its extended-ack text */
	int wakes, snapshot_wakes;
	int64_t received;
};

struct request *request__new(int cmd);
struct request *request__put(struct request *request, int type, const void *data, int size);
struct request *request__u32(struct request *request, int type, uint32_t value);
struct request *request__u64(struct request *request, int type, uint64_t value);
struct request *request__counter(struct request *request, int index, int fd);

/* Opens a socket that has no session yet. */
struct session *session__connect(void);
void session__send(struct session *session, struct request *request);
/* Receives one datagram. Returns EINPROGRESS until the request's last reply. */
int session__receive(struct session *session);
int session__call(struct session *session, struct request *request);
bool session__is_readable(const struct session *session, int64_t timeout);

#endif
