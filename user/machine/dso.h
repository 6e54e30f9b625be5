/* SPDX-License-Identifier: GPL-2.0 */
/* A dso is whatever can be mapped: a version of a file under one path, the kernel, "[anon]". */
#ifndef PL_MACHINE_DSO_H
#define PL_MACHINE_DSO_H

#include <sys/queue.h>

#include "machine/container.h"
#include "machine/copies.h"
#include "machine/identity.h"

/* Reference-counted. Ids start at 1 and are never reused. */
struct dso {
	uint64_t file_id;	/* what a mapping refers to */
	const char *path;
	uint32_t dev_major, dev_minor;
	uint64_t inode;
	uint64_t token;		/* tells versions apart if the module found no build id */
	struct identity identity;
	bool is_memory;		/* it holds generated code, so a missing identity is no loss */

	/*
	 * The rest is for samples. Dsos with the same path and contents, as in the containers of
	 * one image, share a binary id. It is 0 until the dso has been mapped as code.
	 */
	uint64_t binary_id;
	enum binary_kind kind;
	const char *short_name;	/* a static string that profiles show instead of @path, or NULL */
	struct copy *copy;	/* or NULL, and then @why_no_copy gives the reason */
	enum symbols_status why_no_copy;
	/* Of a container that maps it, or NULL: the root for a file, and /tmp for BINARY_JIT. */
	struct handle *directory;
	uint32_t pid, ns_pid;	/* for BINARY_JIT: the process, and when it started */
	uint64_t started;
	bool has_exited;
	struct handle *jit_file;	/* its jitdump, or NULL */
	unsigned int nr_mapped;	/* how many of the references are from maps */

	/* For the listener; it starts as zero. */
	unsigned int db_part;

	/* private to dsos.c */
	TAILQ_ENTRY(dso) in_lru;
	uint64_t size, mtime;
	uint64_t cgroup;	/* of the last process whose root was looked at */
	struct dso_lru *lru;
};

/* Duplicates the path, and takes a reference to the copy, but keeps no handle. */
struct dso *dso__new(const struct dso *from);

#define dso__get(dso) g_rc_box_acquire(dso)
void dso__put(struct dso *dso);

static inline const char *dso__name(const struct dso *dso)
{
	return dso->short_name ?: dso->path;
}

/* Whether a helper has yet to identify or copy its file. */
static inline bool dso__is_pending(const struct dso *dso)
{
	return dso->identity.status == FILE_PENDING ||
	       (dso->copy && dso->copy->status == SYMBOLS_PENDING);
}

#endif
