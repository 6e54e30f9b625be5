/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to store/: the name and lock of the file that a collector writes.
 *
 * The file is created under a temporary name. Publishing renames it, so a run that fails to start
 * leaves an earlier recording untouched. A lock on the file tells readers that it is still open.
 */
#ifndef PL_STORE_OUTPUT_FILE_H
#define PL_STORE_OUTPUT_FILE_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* SQLite's limit of 512, less its longest suffix. */
#define RECORDING_PATH_MAX 500

struct output_file {
	char *path;		/* absolute */
	char *temp_path;	/* NULL once the file is published */
	int fd;
	int directory;		/* an O_PATH descriptor, which follows a rename */
	off_t size;		/* the largest seen */
};

/* Checks that a recording may be written to @path, and creates a temporary file beside it. */
struct output_file *output_file__create(const char *path, GError **err);

/* SQLite must have closed the file before either of these. Freeing removes an unpublished file. */
int output_file__publish(struct output_file *file, GError **err);
void output_file__free(struct output_file *file);

/* Whether @path names the file that is now where @file will be published. */
bool output_file__would_replace(const struct output_file *file, const char *path);

/* Publishes it in one step, with the owner and mode of the file that it replaces, and no backup. */
int output_file__replace(struct output_file *file, GError **err);

/* Fails if the file is no longer where it was published. The message calls it @name. */
int output_file__check_path(const struct output_file *file, const char *name, GError **err);
bool output_file__is_unlinked(const struct output_file *file);

/* Whether the file is smaller than at an earlier call. The writer only ever makes it grow. */
bool output_file__has_shrunk(struct output_file *file);

/* Removes SQLite's -wal, -shm and -journal files from where the file was published. */
void output_file__remove_side_files(const struct output_file *file);

/* Whether a collector is writing the file. The kernel drops the lock when a collector dies. */
bool output_file__is_locked(int fd);

/* Sets the error for an output that another collector is writing, and returns -1. */
int output_file__fail_busy(const char *path, GError **err);

#endif
