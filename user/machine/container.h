/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps files of a container within reach until its samples have been looked up, which may be after
 * it has gone. Nothing here waits for a file system.
 */
#ifndef PL_MACHINE_CONTAINER_H
#define PL_MACHINE_CONTAINER_H

#include <glib.h>
#include <stdint.h>

/* A reference-counted descriptor. Every function takes NULL for none. */
struct handle {
	int fd;
};

/* Takes ownership of @fd. Returns NULL if that is negative. */
struct handle *handle__new(int fd);
void handle__put(struct handle *handle);

static inline struct handle *handle__get(struct handle *handle)
{
	return handle ? g_rc_box_acquire(handle) : NULL;
}

static inline int handle__fd(const struct handle *handle)
{
	return handle ? handle->fd : -1;
}

/* Returns the process's root directory, or NULL if it has our mounts or has exited. */
struct handle *container__root(uint32_t pid);

/*
 * Returns the process's /tmp, or NULL if that is ours or cannot be reached. Sets @ns_pid to its pid
 * in its own namespace, or to 0 if its /tmp cannot be reached.
 */
struct handle *container__tmp(uint32_t pid, uint32_t *ns_pid);

#endif
