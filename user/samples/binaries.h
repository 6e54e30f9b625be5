/* SPDX-License-Identifier: GPL-2.0 */
/* The binaries that are mapped, and copying each from the module's handle when it first is. */
#ifndef PL_SAMPLES_BINARIES_H
#define PL_SAMPLES_BINARIES_H

#include "collect/files.h"
#include "samples/code.h"

struct binaries;

/* The main loop calls @copied whenever a copy has been made, or has failed. */
struct binaries *binaries__new(struct spool *spool, void (*copied)(void *arg), void *arg);
void binaries__free(struct binaries *binaries);

/* These three lend their result until the next call. That of an MMAP record is NULL if generated. */
struct sampled_binary *binaries__of_mapping(struct binaries *binaries, const struct record *rec);
/* @module is NULL for the kernel itself. */
struct sampled_binary *binaries__of_kernel(struct binaries *binaries, const char *module);
struct sampled_binary *binaries__unknown(struct binaries *binaries, const char *name);

/* A new reference, for the anonymous code of one process. */
struct sampled_binary *binaries__generated(struct binaries *binaries, uint32_t pid,
					   uint64_t started);

/* As files__take_held(), and before it: a file can be taken once, so @files gets it from here. */
void binaries__take_held(struct binaries *binaries, struct session *session, struct files *files);

#endif
