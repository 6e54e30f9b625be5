/* SPDX-License-Identifier: GPL-2.0 */
/* The table of dsos. Mappings and samples both use it. */
#ifndef PL_MACHINE_DSOS_H
#define PL_MACHINE_DSOS_H

#include "machine/files.h"

struct dsos;

/* @copies is NULL unless the run samples. */
struct dsos *dsos__new(struct machine_listener *listener, struct files *files,
		       struct copies *copies);
void dsos__free(struct dsos *dsos);

/* The result is borrowed until the next call. With @is_code, samples may fall in it. */
struct dso *dsos__findnew(struct dsos *dsos, const struct mmap_event *mmap, bool is_code);

/*
 * A module, or the kernel itself for NULL. Its build id is read the first time, and again if it
 * was @just_loaded. The result is borrowed until the next call for that module.
 */
struct dso *dsos__kernel(struct dsos *dsos, const char *module, bool just_loaded);

/* These two return a new reference to a dso that only samples refer to. */
struct dso *dsos__new_unknown(struct dsos *dsos, const char *name);
struct dso *dsos__new_jit(struct dsos *dsos, uint32_t pid, uint64_t started);

/* Closes the roots of containers, for files that are no longer mapped. */
void dsos__release_containers(struct dsos *dsos);

bool mmap__is_jitdump(const struct mmap_event *mmap);

/* Whether the mapping is plain memory, so that any code in it was generated at run time. */
bool mmap__is_memory(const struct mmap_event *mmap);

#endif
