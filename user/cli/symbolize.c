// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/library.h"
#include "cli/reading.h"
#include "cli/verbs.h"
#include "output/stream.h"
#include "record/symbolize.h"
#include "store/writer.h"
#include "symbols/debug_files.h"

static const char about[] =
	"Adds names, source lines and inlined functions to recordings, from files that have the build\n"
	"ids that were recorded. It also looks where record does, such as /usr/lib/debug and the\n"
	"servers of $DEBUGINFOD_URLS. Each FILE is replaced in one step.";

/* The helpers take their search path from the environment. */
static int add_debug_path(void *unused, const char *path, GError **err)
{
	g_autofree char *real = realpath(path, NULL), *list = NULL;

	if (!real)
		return fail(err, "cannot read %s: %s", path, g_strerror(errno));
	if (strchr(real, ':'))
		return fail(err, "%s has a colon in its path; move it", real);
	list = g_strconcat(real, ":", g_getenv(DEBUG_DIRS_VARIABLE), NULL);
	g_setenv(DEBUG_DIRS_VARIABLE, list, TRUE);
	return 0;
}

static int add_map(void *maps, const char *text, GError **err)
{
	size_t digits = strspn(text, "0123456789");
	struct given_map map = { .path = text, .pid_is_certain = digits && text[digits] == ':' };
	g_autofree char *name = g_path_get_basename(text);
	struct stat st;

	if (map.pid_is_certain) {
		map.pid = strtoul(text, NULL, 10);
		map.path += digits + 1;
	} else if (g_str_has_prefix(name, "perf-") || g_str_has_prefix(name, "jit-")) {
		map.pid = strtoul(strchr(name, '-') + 1, NULL, 10);
	}
	map.file = handle__new(open(map.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
	if (!map.file)
		return fail(err, "cannot read %s: %s", map.path, g_strerror(errno));
	g_array_append_val((GArray *)maps, map);
	if (fstat(map.file->fd, &st) || !S_ISREG(st.st_mode))
		return fail(err, "%s is not a regular file; name the map itself", map.path);
	return 0;
}

static void clear_map(void *map)
{
	handle__put(((struct given_map *)map)->file);
}

static void check_debuginfod(void)
{
	const char *urls = g_getenv("DEBUGINFOD_URLS");
	g_autoptr(GError) error = NULL;

	if (urls && *urls && library__load(LIBRARY_DEBUGINFOD, &error))
		notice("%s", error->message);
}

int cmd_symbolize(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new("symbolize [OPTION...] [FILE...]", about);
	g_autoptr(GArray) maps = g_array_new(FALSE, FALSE, sizeof(struct given_map));
	struct symbolize_options symbolize = { .maps = maps };
	g_autofree char **paths = NULL;

	g_array_set_clear_func(maps, clear_map);
	options__callback(opts, 'd', "debug", "PATH", add_debug_path, NULL,
			  "a debug file, a binary, or a directory of them; may be repeated");
	options__callback(opts, 0, "perf-map", "[PID:]FILE", add_map, maps,
			  "a perf map or jitdump that names generated code; may be repeated");
	options__string(opts, 'o', "output", "FILE", &symbolize.output,
			"write a copy, and leave the recording as it is");
	paths = options__parse_paths(opts, "the same as FILE (default: " DEFAULT_RECORDING ")", argc,
				     argv, err);
	if (!paths)
		return -1;
	if (symbolize.output && paths[0] && paths[1])
		return fail_usage(err, "-o takes one recording; give one, or leave out -o");

	symbolize.paths = paths[0] ? paths : (char *[]){ DEFAULT_RECORDING, NULL };
	check_debuginfod();
	return symbolize__run(&symbolize, stdout, err);
}
