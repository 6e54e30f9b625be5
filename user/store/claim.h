/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: a collector's hold on the file that it writes, and on that file's name. */
#ifndef PL_STORE_CLAIM_H
#define PL_STORE_CLAIM_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* SQLite's limit of 512, less its longest suffix. */
#define RECORDING_PATH_MAX 500

struct claim {
	char *target;		/* absolute */
	char *draft;		/* the file's name until it is published, then NULL */
	int fd;
	int directory;		/* an O_PATH descriptor, which follows a rename */
	off_t size;		/* the largest seen */
};

/* Makes an empty draft beside @path, if @path is a name that a recording may take. */
struct claim *claim__new(const char *path, GError **err);

/* These two need SQLite to have closed the file. A draft is removed. */
int claim__publish(struct claim *claim, GError **err);
void claim__free(struct claim *claim);

/* Fails, calling the file @name, if it is no longer at the path where it was published. */
int claim__check_path(const struct claim *claim, const char *name, GError **err);
bool claim__is_unlinked(const struct claim *claim);

/* Whether the file is smaller than at an earlier call. We only ever make it grow. */
bool claim__has_shrunk(struct claim *claim);

/* Removes SQLite's -wal, -shm and -journal files from where the file was published. */
void claim__remove_side_files(const struct claim *claim);

/* Whether a collector is writing the file. The kernel ends a claim when its process dies. */
bool claim__is_held(int fd);

/* Sets the error for an output that another collector is writing, and returns -1. */
int claim__refuse_busy(const char *path, GError **err);

#endif
