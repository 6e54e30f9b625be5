// SPDX-License-Identifier: GPL-2.0
#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/library.h"
#include "base/text.h"
#include "symbols/debug_files.h"

#define SYSTEM_DIR		"/usr/lib/debug"
#define PERF_BUILD_ID_SIZE	20

#define add_path(paths, ...) g_ptr_array_add(paths, g_strdup_printf(__VA_ARGS__))

/* @dir may be the file itself, or stand for /usr/lib/debug, the root or the binary's directory. */
static void add_debug_dir(GPtrArray *paths, const char *dir, const struct debug_search *search)
{
	g_autofree char *hex = text__hex(search->id.bytes, search->id.len);
	g_autofree char *name = NULL;
	const char *path = search->path;

	add_path(paths, "%s", dir);
	add_path(paths, "%s/.build-id/%.2s/%s.debug", dir, hex, hex + 2);
	add_path(paths, "%s/.build-id/%.2s/%s", dir, hex, hex + 2);
	if (!path || *path != '/')
		return;
	if (g_str_has_prefix(path, SYSTEM_DIR "/"))
		path += strlen(SYSTEM_DIR);
	name = g_path_get_basename(path);
	add_path(paths, "%s%s", dir, path);
	add_path(paths, "%s%s.debug", dir, path);
	add_path(paths, "%s/%s", dir, name);
	add_path(paths, "%s/%s.debug", dir, name);
}

static void add_debug_dirs(GPtrArray *paths, const struct debug_search *search)
{
	g_autofree char *list = g_strconcat(g_getenv(DEBUG_DIRS_VARIABLE) ?: "", ":" SYSTEM_DIR,
					    NULL);
	g_auto(GStrv) dirs = g_strsplit(list, ":", 0);

	for (char **dir = dirs; *dir; dir++)
		if (**dir)
			add_debug_dir(paths, *dir, search);
}

static void add_perf_entry(GPtrArray *paths, const uint8_t *id, size_t len)
{
	static const char *const leaves[] = { "/debug", "/elf", "/vdso", "" };
	g_autofree char *home = g_build_filename(g_get_home_dir(), ".debug", NULL);
	g_autofree char *hex = text__hex(id, len);

	for (size_t i = 0; i < G_N_ELEMENTS(leaves); i++)
		add_path(paths, "%s/.build-id/%.2s/%s%s", g_getenv("PERF_BUILDID_DIR") ?: home,
			 hex, hex + 2, leaves[i]);
}

/* perf cuts a longer id to 20 bytes, and some of its versions pad a shorter one. */
static void add_perf_cache(GPtrArray *paths, const struct build_id *id)
{
	uint8_t fitted[PERF_BUILD_ID_SIZE] = {};

	memcpy(fitted, id->bytes, MIN(id->len, sizeof(fitted)));
	add_perf_entry(paths, id->bytes, id->len);
	if (id->len != sizeof(fitted))
		add_perf_entry(paths, fitted, sizeof(fitted));
}

static void add_neighbours(GPtrArray *paths, const struct debug_search *search,
			   enum debug_need need)
{
	const char *path = search->path, *link = search->link;
	g_autofree char *dir = NULL;

	if (!path || *path != '/')
		return;
	dir = g_path_get_dirname(path);
	if (link && !strchr(link, '/')) {
		add_path(paths, "%s/%s", dir, link);
		add_path(paths, "%s/.debug/%s", dir, link);
		add_path(paths, SYSTEM_DIR "%s/%s", dir, link);
	}
	add_path(paths, "%s.debug", path);
	if (need == NEED_CODE || need == NEED_SHARED_DWARF)
		add_path(paths, "%s", path);
}

static bool is_useful(Elf *elf, enum debug_need need)
{
	GElf_Shdr header;

	switch (need) {
	case NEED_CODE:
		return image__has_code(elf);
	case NEED_SYMBOLS:
		return image__section(elf, ".symtab", &header);
	case NEED_LINES:
		return image__section(elf, ".debug_line", &header) ||
		       image__section(elf, ".zdebug_line", &header);
	default:
		return true;
	}
}

static Elf *open_if_useful(const char *path, const struct build_id *id, enum debug_need need)
{
	Elf *elf = image__open(path, id);

	if (elf && !is_useful(elf, need))
		g_clear_pointer(&elf, elf_end);
	return elf;
}

/* Resolves the path within @root, so that a container's symlink cannot reach the host's files. */
static Elf *open_in_root(int root, const char *path, const struct build_id *id,
			 enum debug_need need)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	int handle = syscall(SYS_openat2, root, path, &how, sizeof(how));
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", handle);
	Elf *elf;

	if (handle < 0)
		return NULL;
	elf = open_if_useful(link, id, need);
	close(handle);
	return elf;
}

#define debuginfod(name, ...) library_call(LIBRARY_DEBUGINFOD, debuginfod_##name, __VA_ARGS__)

static Elf *download(const struct build_id *id, enum debug_need need)
{
	const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
	debuginfod_client *client;
	char *path = NULL;
	Elf *elf = NULL;
	int fd;

	if (!urls || !*urls || library__load(LIBRARY_DEBUGINFOD, NULL))
		return NULL;
	client = debuginfod(begin);
	if (!client)
		return NULL;

	if (need == NEED_CODE)
		fd = debuginfod(find_executable, client, id->bytes, id->len, &path);
	else
		fd = debuginfod(find_debuginfo, client, id->bytes, id->len, &path);
	if (fd >= 0) {
		elf = open_if_useful(path, id, need);
		close(fd);
		free(path);
	}
	debuginfod(end, client);
	return elf;
}

static Elf *find_in_container(const struct debug_search *search, enum debug_need need)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	Elf *elf = NULL;

	add_debug_dir(paths, SYSTEM_DIR, search);
	add_neighbours(paths, search, need);
	for (guint i = 0; !elf && i < paths->len; i++)
		elf = open_in_root(search->root, paths->pdata[i], &search->id, need);
	return elf;
}

Elf *debug_files__find(const struct debug_search *search, enum debug_need need)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	Elf *elf = NULL;

	if (!search->id.len)
		return NULL;
	add_debug_dirs(paths, search);
	add_perf_cache(paths, &search->id);
	add_neighbours(paths, search, need);
	for (guint i = 0; !elf && i < paths->len; i++)
		elf = open_if_useful(paths->pdata[i], &search->id, need);
	if (!elf && search->root >= 0)
		elf = find_in_container(search, need);
	return elf ?: download(&search->id, need);
}
