/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A text file as a source, so that tests can script races that a kernel produces only by chance.
 * Each line is an event: its type, then FIELD=VALUE for the fields that are not 0. replay.c lists
 * both. Lines that start with # are comments.
 *
 *   task time=5 tid=7 start=1 comm=sh cgroup=1
 *   status time=10
 *   fork time=20 tid=8 start=20 comm=sh cgroup=1 parent=7
 *   sample time=25 tid=8 ip=0x1000 period=1
 *   counts tid=8 start=20 comm=sh cgroup=1 runtime=9 counts=3,4
 *   status time=30
 *
 * A pid defaults to the tid. A read delivers the lines up to and including the next "status",
 * except that samples are merged by time wherever they stand, and that "task", "cmdline", "cgroup"
 * and "map" lines answer the dumps that are requested before that read. No file can be taken.
 * Arguments are escaped as in a URL: args=ls%00-l%00.
 */
#ifndef PL_SOURCE_REPLAY_H
#define PL_SOURCE_REPLAY_H

#include "source/source.h"

/* Every list of counts is padded to this length. */
#define REPLAY_COUNTERS 4

struct source *replay__new(const char *text, GError **err);
void replay__free(struct source *source);

/* Whether every "status" has been read. */
bool replay__is_done(struct source *source);

#endif
