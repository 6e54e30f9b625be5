/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: finds the files of a recording, and checks that they belong together. */
#ifndef PL_STORE_PARTS_H
#define PL_STORE_PARTS_H

#include "store/input_file.h"

/*
 * Returns the paths of the files that @paths stand for. Sets @is_series if @paths is only a
 * directory or the name of a rotated run. The result is then sorted by the times in the names.
 */
GPtrArray *parts__list(char *const *paths, bool *is_series, GError **err);

/*
 * Whether the part at @index of a series is needed for @range, going by the names alone. The
 * parts on either side of the range count as needed, so that a reader can check the result.
 */
bool parts__may_cover(const GPtrArray *series, guint index, struct clock_interval range);

/* Returns NULL without an error if @path is a rotated file that was removed, as by --keep. */
struct input_file *part__open(const char *path, GError **err);

/* For g_ptr_array_sort(): the oldest first. */
int part__compare(const void *a, const void *b);

static inline uint64_t part__number(const struct input_file *input)
{
	return input_file__meta_number(input, "part");
}

bool part__same_run(const struct input_file *a, const struct input_file *b);
bool part__same_boot(const struct input_file *a, const struct input_file *b);

/* Fails unless @b can follow @a in one recording. */
int part__check_order(const struct input_file *a, const struct input_file *b, GError **err);

/* Fails unless the rows of @a and @b can be summed. */
int part__check_settings(const struct input_file *a, const struct input_file *b, GError **err);

/* The wall clock minus the monotonic one, at the start of the part's run; 0 if unknown. */
int64_t part__clock_offset(const struct input_file *input);

#endif
