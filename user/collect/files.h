/* SPDX-License-Identifier: GPL-2.0 */
/* The files that are mapped, and finding the identity of those that the module could not. */
#ifndef PL_COLLECT_FILES_H
#define PL_COLLECT_FILES_H

#include "collect/identity.h"
#include "collect/journal.h"
#include "collect/session.h"

struct files;

struct files *files__new(struct journal *journal);
void files__free(struct files *files);

/* Sees to it that the recording has the file of an MMAP record. Returns its row's id. */
uint64_t files__use(struct files *files, const struct record *rec);

/* For an MMAP record that is not kept. */
void files__skip(struct files *files, const struct record *rec);

/* A row for what the module does not report: the kernel and its modules. */
uint64_t files__add(struct files *files, const char *path, const struct identity *identity);

/* After each request that gave MMAP records: the module lets go of their files at the next. */
void files__take_held(struct files *files, struct session *session);

/* For one who has taken a file first. @handle stays the caller's. */
void files__offer(struct files *files, uint64_t token, int handle);

/* Runs the main loop until every file has been read, or has been given up on. */
void files__finish(struct files *files);

#endif
