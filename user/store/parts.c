// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sysfs.h"
#include "base/units.h"
#include "base/wall_clock.h"
#include "store/parts.h"
#include "store/rotation.h"
#include "store/writer.h"

static bool is_gone(const char *path)
{
	return access(path, F_OK) && errno == ENOENT;
}

static int list_directory(const char *directory, GPtrArray *files, GError **err)
{
	g_autoptr(GPtrArray) names = sysfs__list("%s", directory);
	g_autofree char *output = NULL;

	if (access(directory, R_OK | X_OK))
		return fail(err, "cannot read %s: %s", directory, g_strerror(errno));
	for (guint i = 0; i < names->len; i++) {
		g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);
		g_autofree char *other = rotated_path__output(path);

		if (!other)
			continue;
		if (output && strcmp(output, other))
			return fail(err, "%s has the rotated files of several outputs; name one, such as %s or %s",
				    directory, output, other);
		output = output ?: g_steal_pointer(&other);
	}
	if (!output)
		return fail(err, "%s is a directory without rotated files; name a recording in it",
			    directory);
	rotation__list(output, files);
	return 0;
}

GPtrArray *parts__list(char *const *paths, bool *is_series, GError **err)
{
	static char *const defaults[] = { DEFAULT_RECORDING, NULL };
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

	paths = paths && *paths ? paths : defaults;
	*is_series = !paths[1];
	for (; *paths; paths++) {
		guint before = files->len;

		if (g_file_test(*paths, G_FILE_TEST_IS_DIR) && list_directory(*paths, files, err))
			return NULL;
		if (is_gone(*paths))
			rotation__list(*paths, files);
		if (files->len == before) {
			g_ptr_array_add(files, g_strdup(*paths));
			*is_series = false;
		}
	}
	return g_steal_pointer(&files);
}

bool parts__may_cover(const GPtrArray *series, guint index, struct clock_interval range)
{
	/* A part lasts from the time in its name to the time in the next name. */
	return (!index || rotated_path__time(series->pdata[index - 1]) < range.end) &&
	       (index + 2 >= series->len ||
		rotated_path__time(series->pdata[index + 2]) > range.start);
}

struct input_file *part__open(const char *path, GError **err)
{
	g_autoptr(GError) own = NULL;
	struct input_file *input = input_file__open(path, &own);

	/*
	 * A file that is open can be read to its end. But one that went while it was being opened
	 * may have lost its write-ahead log first, so it is dropped even if it opened.
	 */
	if (rotated_path__time(path) && is_gone(path))
		g_clear_pointer(&input, input_file__close);
	else if (own)
		g_propagate_error(err, g_steal_pointer(&own));
	return input;
}

static uint64_t run_order(const struct input_file *input)
{
	return input_file__meta_number(input, META_RUN_ORDER) ?:
	       input_file__meta_number(input, "start_realtime_ns");
}

int part__compare(const void *left, const void *right)
{
	const struct input_file *a = *(struct input_file **)left, *b = *(struct input_file **)right;

	if (run_order(a) != run_order(b))
		return run_order(a) < run_order(b) ? -1 : 1;
	return (part__number(a) > part__number(b)) - (part__number(a) < part__number(b));
}

static const char *meta(const struct input_file *input, const char *key)
{
	return g_hash_table_lookup(input->meta, key);
}

bool part__same_run(const struct input_file *a, const struct input_file *b)
{
	return meta(a, "run_id") && !g_strcmp0(meta(a, "run_id"), meta(b, "run_id"));
}

int64_t part__clock_offset(const struct input_file *input)
{
	uint64_t clock = input_file__meta_number(input, "start_realtime_ns");

	return clock ? clock - input_file__meta_number(input, "start_monotonic_ns") : 0;
}

bool part__same_boot(const struct input_file *a, const struct input_file *b)
{
	uint64_t difference = (uint64_t)part__clock_offset(a) - part__clock_offset(b);

	if (meta(a, "boot_id") && meta(b, "boot_id"))
		return !strcmp(meta(a, "boot_id"), meta(b, "boot_id"));
	/* Format 1 has no boot id. The monotonic clock starts anew at a boot. */
	return MIN(difference, -difference) < NSEC_PER_SEC;
}

static bool is_rotated(const struct input_file *input)
{
	return meta(input, META_RUN_ORDER) || rotated_path__time(input->name);
}

int part__check_order(const struct input_file *a, const struct input_file *b, GError **err)
{
	if (part__same_run(a, b) && part__number(a) == part__number(b))
		return fail(err, "%s and %s are the same part of one run; give it once", a->name,
			    b->name);
	if (!part__same_run(a, b) && !(is_rotated(a) && is_rotated(b)))
		return fail(err, "%s and %s are from different runs; read them one at a time, or compare them with 'perfledger diff'",
			    a->name, b->name);
	return 0;
}

/* Returns what differs, in the plural, or NULL. */
static const char *difference(const struct input_file *a, const struct input_file *b)
{
	static const struct {
		const char *key, *what;
	} settings[] = {
		{ "hostname", "host names" },
		{ "target", "targets" },
		{ "mode", "settings of --cgroups-only" },
		{ META_SAMPLE_EVENT, "sampled events" },
		{ META_SAMPLE_FREQUENCY, "sampling frequencies" },
		{ META_SAMPLE_PERIOD, "sampling periods" },
		{ META_SAMPLE_CALLERS, "settings of -g" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
		if (g_strcmp0(meta(a, settings[i].key), meta(b, settings[i].key)))
			return settings[i].what;
	return counter_set__equal(a->counters, b->counters) ? NULL : "events";
}

int part__check_settings(const struct input_file *a, const struct input_file *b, GError **err)
{
	g_autofree char *restart = NULL;

	if (part__same_run(a, b))
		return counter_set__equal(a->counters, b->counters) ? 0 :
		       input_file__damaged(b, "its counters differ from those of its run", err);
	if (!difference(a, b))
		return 0;
	restart = wall_clock__format(input_file__meta_number(b, "start_realtime_ns"),
				     CLOCK_STYLE_ISO);
	return fail(err, "%s and %s were recorded with different %s; name the files of one run, or give a --time before or after %s",
		    a->name, b->name, difference(a, b), restart ?: "the restart");
}
