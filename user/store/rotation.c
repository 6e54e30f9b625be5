// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "output/progress.h"
#include "output/stream.h"
#include "store/input_file.h"
#include "store/output_file.h"
#include "store/rotation.h"

#define PROGRESS_PARTS	500
#define SUFFIX		".db"
#define DIGITS2		"[0-9][0-9]"
#define DIGITS6		DIGITS2 DIGITS2 DIGITS2
#define STAMP_FORMAT	"%Y%m%dT%H%M%S.%fZ"
#define STAMP_GLOB	DIGITS2 DIGITS6 "T" DIGITS6 "." DIGITS6 "Z"

/* The birth time tells a file from a later one that reuses its inode number. */
struct file_id {
	uint64_t inode;
	int64_t birth_s;
	uint64_t birth_ns;
};

struct rotated_file {
	char *path;
	struct file_id id;
	uint64_t run_order, number;	/* only for sorting those of earlier runs */
};

struct rotation {
	char *output;
	unsigned int keep;
	uint64_t run_order;
	GArray *files;		/* oldest first; empty without a limit */
};

#define file_at(rotation, i) (&g_array_index((rotation)->files, struct rotated_file, i))

char *output__tagged_path(const char *output, const char *tag)
{
	int stem = strlen(output) - (g_str_has_suffix(output, SUFFIX) ? strlen(SUFFIX) : 0);

	return g_strdup_printf("%.*s-%s" SUFFIX, stem, output, tag);
}

static char *parts_pattern(const char *output)
{
	g_autoptr(GString) quoted = g_string_new(NULL);

	for (; *output; output++) {
		if (strchr("\\*?[", *output))
			g_string_append_c(quoted, '\\');
		g_string_append_c(quoted, *output);
	}
	return output__tagged_path(quoted->str, STAMP_GLOB);
}

void rotation__list(const char *output, GPtrArray *paths)
{
	g_autofree char *pattern = parts_pattern(output);
	glob_t names = {};

	glob(pattern, 0, NULL, &names);
	for (size_t i = 0; i < names.gl_pathc; i++)
		g_ptr_array_add(paths, g_strdup(names.gl_pathv[i]));
	globfree(&names);
}

/* Returns the dash before the time in a part's name, or NULL. */
static const char *find_stamp(const char *path)
{
	const char *dash = strrchr(path, '-');

	return dash && !fnmatch(STAMP_GLOB SUFFIX, dash + 1, 0) ? dash : NULL;
}

int64_t rotated_path__time(const char *path)
{
	const char *dash = find_stamp(path);
	g_autofree char *stamp = dash ? g_strndup(dash + 1, strlen(dash + 1) - strlen(SUFFIX)) : NULL;
	g_autoptr(GDateTime) time = stamp ? g_date_time_new_from_iso8601(stamp, NULL) : NULL;

	return time ? g_date_time_to_unix(time) * NSEC_PER_SEC +
		      g_date_time_get_microsecond(time) * NSEC_PER_USEC : 0;
}

char *rotated_path__output(const char *path)
{
	const char *dash = find_stamp(path);

	return dash ? g_strdup_printf("%.*s" SUFFIX, (int)(dash - path), path) : NULL;
}

/* Returns false unless @path is a regular file. */
static bool identify(const char *path, struct file_id *id)
{
	struct statx st;

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_INO | STATX_BTIME, &st))
		return false;
	*id = (struct file_id){ st.stx_ino, st.stx_btime.tv_sec, st.stx_btime.tv_nsec };
	return S_ISREG(st.stx_mode);
}

static void append_file(struct rotation *rotation, const char *path, struct rotated_file file)
{
	file.path = g_strdup(path);
	g_array_append_val(rotation->files, file);
}

static void clear_file(void *file)
{
	g_free(((struct rotated_file *)file)->path);
}

/* A matching name is no proof that --rotate wrote the file, so its contents decide. */
static int add_earlier_part(struct rotation *rotation, const char *path, GError **err)
{
	struct rotated_file file = {};
	struct input_file *input = identify(path, &file.id) ? input_file__open(path, NULL) : NULL;
	bool is_live = input && input->fd >= 0;

	if (input) {
		/* Format 1 has no run order, and does not say whether it was rotated. */
		const char *key = input->format > 1 ? META_RUN_ORDER : "start_realtime_ns";

		file.run_order = input_file__meta_number(input, key);
		file.number = input_file__meta_number(input, "part");
		input_file__close(input);
	}
	if (is_live)
		return output_file__fail_busy(path, err);

	rotation->run_order = MAX(rotation->run_order, file.run_order + 1);
	if (rotation->keep && file.run_order)
		append_file(rotation, path, file);
	else if (rotation->keep)
		notice("--keep leaves %s alone, as it is not a readable part of a rotated run", path);
	return 0;
}

static int compare_files(const void *left, const void *right)
{
	const struct rotated_file *a = left, *b = right;

	if (a->run_order != b->run_order)
		return a->run_order < b->run_order ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

struct rotation *rotation__new(const char *output, unsigned int keep, GError **err)
{
	struct rotation *rotation = g_new(struct rotation, 1);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	int ret = 0;

	*rotation = (struct rotation){
		.output = g_strdup(output),
		.keep = keep,
		.run_order = g_get_real_time() * NSEC_PER_USEC,
		.files = g_array_new(FALSE, FALSE, sizeof(struct rotated_file)),
	};
	g_array_set_clear_func(rotation->files, clear_file);

	rotation__list(output, names);
	for (guint i = 0; !ret && i < names->len; i++) {
		if (i && i % PROGRESS_PARTS == 0)
			status_line__show("reading earlier parts: %u of %u", i, names->len);
		ret = add_earlier_part(rotation, names->pdata[i], err);
	}
	status_line__clear();
	g_array_sort(rotation->files, compare_files);
	if (ret)
		g_clear_pointer(&rotation, rotation__free);
	return rotation;
}

void rotation__free(struct rotation *rotation)
{
	g_array_unref(rotation->files);
	g_free(rotation->output);
	g_free(rotation);
}

uint64_t rotation__run_order(const struct rotation *rotation)
{
	return rotation->run_order;
}

char *rotation__next_path(const struct rotation *rotation)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();

	/* After the clock was set back, the same time can come twice. */
	for (GTimeSpan later = 0;; later++) {
		g_autoptr(GDateTime) time = g_date_time_add(now, later);
		g_autofree char *stamp = g_date_time_format(time, STAMP_FORMAT);
		g_autofree char *path = output__tagged_path(rotation->output, stamp);

		if (access(path, F_OK))
			return g_steal_pointer(&path);
	}
}

/* A part that the user has removed, moved away or replaced is no longer ours to count. */
static void forget_missing(struct rotation *rotation)
{
	for (guint i = rotation->files->len; i--;) {
		const struct rotated_file *file = file_at(rotation, i);
		struct file_id id;

		if (!identify(file->path, &id) || memcmp(&id, &file->id, sizeof(id)))
			g_array_remove_index(rotation->files, i);
	}
}

/* A part that ended abruptly still has SQLite's side files. */
static int remove_part(const char *path, GError **err)
{
	static const char * const suffixes[] = { "", "-wal", "-shm" };

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		g_autofree char *name = g_strconcat(path, suffixes[i], NULL);

		if (unlink(name) && errno != ENOENT)
			return fail(err, "cannot remove the old part %s: %s", name,
				    g_strerror(errno));
	}
	return 0;
}

int rotation__add(struct rotation *rotation, const char *path, GError **err)
{
	struct rotated_file file = {};
	guint excess;

	if (!rotation->keep)
		return 0;
	identify(path, &file.id);
	append_file(rotation, path, file);
	forget_missing(rotation);

	excess = MAX(rotation->files->len, rotation->keep) - rotation->keep;
	for (guint i = 0; i < excess; i++)
		if (remove_part(file_at(rotation, i)->path, err))
			return -1;
	g_array_remove_range(rotation->files, 0, excess);
	return 0;
}
