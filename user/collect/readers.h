/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Child processes that read users' files. A read from FUSE or NFS can hang past
 * SIGKILL, and a thread that hung would keep the collector, its session and so
 * the module from ever going away. A process can be left behind.
 */
#ifndef PL_COLLECT_READERS_H
#define PL_COLLECT_READERS_H

#include <glib.h>

#include "collect/identity.h"

/* The hidden verb that runs readers__serve(). */
#define READER_VERB "reader"

struct readers;

/*
 * @done is called once for each job, from the main loop or from readers__cancel().
 * @spool is the file that copies go to, or -1.
 */
struct readers *readers__new(void (*done)(void *job, const struct identity *identity), int spool);
void readers__free(struct readers *readers);

/* Starts one now, so that the first job need not wait for that. */
void readers__warm_up(struct readers *readers);

/* Takes over @handle. */
void readers__submit(struct readers *readers, int handle, const struct file_version *version,
		     void *job);
bool readers__are_busy(const struct readers *readers);

/* Ends every job as timed out. */
void readers__cancel(struct readers *readers);

/* The child's side: answers on standard input until that is closed. */
int readers__serve(void);

#endif
