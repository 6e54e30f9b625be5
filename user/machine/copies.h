/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies of binaries as they were when mapped, which no later write, removal or umount affects.
 * They share one file that has no name, so that even SIGKILL leaves nothing behind.
 */
#ifndef PL_MACHINE_COPIES_H
#define PL_MACHINE_COPIES_H

#include "machine/identity.h"

/* Files with the same key have the same contents. */
struct copy_key {
	uint64_t size, mtime;
	uint64_t token;			/* the module's, if it found no build id */
	struct build_id id;
};

/* Reference-counted. It must not outlive its struct copies. */
struct copy {
	struct copy_key key;
	uint64_t at;			/* its offset in the file; never reused */
	/* SYMBOLS_PENDING while it is being made, then SYMBOLS_COMPLETE or why it failed. */
	enum symbols_status status;
	char *first_path;		/* of the first dso that used it; freed with the copy */
	uint64_t first_binary_id;
	struct copies *copies;
};

/* The file is in $TMPDIR, or else in /var/tmp, since /tmp is often memory. */
struct copies *copies__new(GError **err);
void copies__free(struct copies *copies);
int copies__fd(const struct copies *copies);

/* Copies take at most 8 GiB, and leave half of the file system's free space alone. */
bool copies__have_room(const struct copies *copies, uint64_t size);

/* Returns a new copy to be filled, or NULL if there is no room. */
struct copy *copies__reserve(struct copies *copies, const struct copy_key *key);

/* Returns a reference to a usable copy, or NULL. */
struct copy *copies__find(struct copies *copies, const struct copy_key *key);

static inline bool copy__is_usable(const struct copy *copy)
{
	return copy && (copy->status == SYMBOLS_COMPLETE || copy->status == SYMBOLS_PENDING);
}

#define copy__get(copy) g_rc_box_acquire(copy)
void copy__put(struct copy *copy);

#endif
