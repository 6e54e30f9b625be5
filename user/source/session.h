/* SPDX-License-Identifier: GPL-2.0 */
/* A netlink session with the module. A request that fails leaves the module's error in errno. */
#ifndef PL_SOURCE_SESSION_H
#define PL_SOURCE_SESSION_H

#include "source/source.h"

struct session;

struct session_params {
	uint32_t flags;		/* enum perfledger_session_flags */
	uint32_t nr_counters;
	uint32_t queue_size;	/* 0 for the module's default */
	uint32_t table_size;	/* likewise */
};

/* Finds the module and checks that we may use it. */
struct session *session__connect(GError **err);

/* The records of later requests are delivered to @source. */
int session__open(struct session *session, const struct session_params *params,
		  struct source *source, GError **err);
void session__free(struct session *session);
uint32_t session__hierarchy(const struct session *session);

/* The enum perfledger_hooks that this kernel has no place for. */
uint32_t session__missing_hooks(const struct session *session);

/* One descriptor for each counter; -1 for those that this CPU lacks. */
int session__attach(struct session *session, int cpu, const int *fds, GError **err);

/* @fd is the event that is to sample the waits that end on its CPU. */
int session__attach_stacks(struct session *session, int fd, GError **err);

int session__read(struct session *session, bool snapshot, GError **err);
int session__dump(struct session *session, enum source_dump what, uint32_t pid, GError **err);

/* Returns an O_PATH descriptor. */
int session__take_file(struct session *session, uint64_t token, GError **err);

/* When this is readable between requests, session__receive() takes in the module's wake-ups. */
int session__fd(const struct session *session);
int session__receive(struct session *session, GError **err);

/* The enum source_wakeup bits that no read has answered yet. */
unsigned int session__wakeups(const struct session *session);

#endif
