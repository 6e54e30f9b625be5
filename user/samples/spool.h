/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies of binaries as they were mapped, which no later write, removal or umount
 * affects. They share one file that has no name, so even SIGKILL leaves nothing.
 */
#ifndef PL_SAMPLES_SPOOL_H
#define PL_SAMPLES_SPOOL_H

#include "store/rows.h"
#include "symbols/image.h"

#define SPOOL_MAX (UINT64_C(8) << 30)

/* Files that agree in all this have the same contents. */
struct copy_source {
	uint64_t size, mtime;
	uint64_t token;			/* the module's, if it found no build id */
	struct build_id id;
};

struct copy {
	struct copy_source source;
	uint64_t at;			/* no other copy ever has the same @at */
	/* SYMBOLS_PENDING while it is being made, then SYMBOLS_COMPLETE or why it failed. */
	enum symbols_status status;
	struct build_id id;
	bool has_content_id;
	uint8_t content_id[CONTENT_ID_SIZE];
	struct spool *spool;
};

/* In $TMPDIR, or else /var/tmp, since /tmp is often memory. */
struct spool *spool__new(GError **err);
void spool__free(struct spool *spool);
int spool__fd(const struct spool *spool);

/* It leaves half of the file system's free space alone. */
bool spool__has_room(const struct spool *spool, uint64_t size);

/* Copies are counted references, and must not outlive the spool. NULL if there is no room. */
struct copy *spool__reserve(struct spool *spool, const struct copy_source *source);

/* One that has been or is being made of the same contents, or NULL. */
struct copy *spool__share(struct spool *spool, const struct copy_source *source);

#define copy__get(copy) g_rc_box_acquire(copy)
void copy__put(struct copy *copy);

#endif
