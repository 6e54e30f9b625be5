/* SPDX-License-Identifier: GPL-2.0 */
/* Wrappers for the netlink commands. A wrapper that returns no error code aborts on failure. */
#ifndef SELFTESTS_SESSION_H
#define SELFTESTS_SESSION_H

#include <sys/types.h>

#include "socket.h"

#define THREADS		PERFLEDGER_SESSION_THREADS
#define EXEC_MAPS	PERFLEDGER_SESSION_EXEC_MAPS
#define DATA_MAPS	PERFLEDGER_SESSION_DATA_MAPS
#define WITH_WAITS	PERFLEDGER_SESSION_WAITS
#define WITH_TICKS	PERFLEDGER_SESSION_TICKS
#define WITH_IRQS	PERFLEDGER_SESSION_IRQS
#define PACKED		PERFLEDGER_SESSION_PACKED
#define ALL_FILES	PERFLEDGER_SESSION_ALL_FILES

/* A size of zero takes the module's default. The number of counters defaults to NR_COUNTERS. */
struct session_options {
	int flags, nr_counters;
	uint32_t queue_size, table_size;
};

#define OPTIONS(...) ((struct session_options){ __VA_ARGS__ })

int session__open(struct session *session, struct session_options options);
/* A session with no counters attached. */
struct session *session__new(struct session_options options);
/* A session that counts on every online CPU from now on. */
struct session *session__start(struct session_options options);

struct request *request__attach(int cpu);
void session__attach(struct session *session, int cpu);
int session__attach_one(struct session *session, int cpu, int index, int fd);

/* These check the order and the balance of all that they return. */
struct records *session__read(struct session *session);
struct records *session__snapshot(struct session *session);
/* All records up to the snapshot that has the thread's last counts. */
struct records *session__read_past_exit(struct session *session, pid_t tid);

struct records *session__dump(struct session *session, int cmd);
int session__get_maps(struct session *session, pid_t pid);
int session__take_file(struct session *session, int64_t file);

/* An enabled event for ATTACH_STACKS. Its samples have the tid, the period and the callchain. */
int stack_event(int cpu);
int session__attach_stacks(struct session *session, int fd);

/* A well-formed request for any command from OPEN to TAKE_FILE. */
struct request *request__typical(int cmd);

#endif
