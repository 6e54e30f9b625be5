/* SPDX-License-Identifier: GPL-2.0 */
/* A session with the module. Failed requests leave the module's answer in errno. */
#ifndef PL_COLLECT_SESSION_H
#define PL_COLLECT_SESSION_H

#include <glib.h>

#include "collect/record.h"

struct session;

struct session_params {
	uint32_t flags;		/* enum perfledger_session_flags */
	uint32_t nr_counters;
	uint32_t queue_size;	/* 0 for the module's default */
	uint32_t table_size;	/* likewise */
};

/* It must make no request of its own. */
struct record_handler {
	void (*fn)(void *data, const struct record *rec);
	void *data;
};

enum session_wish {
	WISH_READ	= 1 << 0,
	WISH_SNAPSHOT	= 1 << 1,
};

/* Finds the module and checks that it will talk to us. */
struct session *session__connect(GError **err);
int session__open(struct session *session, const struct session_params *params,
		  struct record_handler handler, GError **err);
void session__free(struct session *session);
uint32_t session__hierarchy(const struct session *session);

/* One descriptor for each counter; -1 for those that this CPU lacks. */
int session__attach(struct session *session, int cpu, const int *fds, GError **err);

int session__read(struct session *session, bool snapshot, GError **err);
int session__get_tasks(struct session *session, GError **err);
int session__get_cgroups(struct session *session, GError **err);
int session__get_maps(struct session *session, uint32_t pid, GError **err);

/* Returns an O_PATH descriptor. */
int session__take_file(struct session *session, uint64_t token, GError **err);

/* When this is readable between requests, session__receive() takes in the module's wishes. */
int session__fd(const struct session *session);
int session__receive(struct session *session, GError **err);

/* The enum session_wish bits that no read has met yet. */
unsigned int session__wishes(const struct session *session);

#endif
