// SPDX-License-Identifier: GPL-2.0
#include <elfutils/debuginfod.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/library.h"
#include "base/text.h"
#include "symbols/debug_files.h"

#define PERF_BUILD_ID_SIZE 20

#define add_path(paths, ...) g_ptr_array_add(paths, g_strdup_printf(__VA_ARGS__))

static void add_debug_dirs(GPtrArray *paths, const struct build_id *id)
{
	g_autofree char *list = g_strconcat(g_getenv("PERFLEDGER_DEBUG_DIRS") ?: "",
					    ":/usr/lib/debug", NULL);
	g_autofree char *hex = text__hex(id->bytes, id->len);
	g_auto(GStrv) dirs = g_strsplit(list, ":", 0);

	for (char **dir = dirs; *dir; dir++) {
		if (!**dir)
			continue;
		add_path(paths, "%s/.build-id/%.2s/%s.debug", *dir, hex, hex + 2);
		add_path(paths, "%s/.build-id/%.2s/%s", *dir, hex, hex + 2);
	}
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

static void add_neighbours(GPtrArray *paths, const char *path, const char *link)
{
	g_autofree char *dir = g_path_get_dirname(path);

	if (link && !strchr(link, '/')) {
		add_path(paths, "%s/%s", dir, link);
		add_path(paths, "%s/.debug/%s", dir, link);
		add_path(paths, "/usr/lib/debug%s/%s", dir, link);
	}
	add_path(paths, "%s.debug", path);
}

static Elf *open_if_useful(const char *path, const struct build_id *id, enum debug_need need)
{
	Elf *elf = image__open(path, id);
	GElf_Shdr header;

	if (!elf)
		return NULL;
	if (need == NEED_CODE ? image__has_code(elf) :
	    !!image__section(elf, need == NEED_SYMBOLS ? ".symtab" : ".debug_line", &header))
		return elf;
	elf_end(elf);
	return NULL;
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

Elf *debug_files__find(const struct build_id *id, const char *path, const char *link,
		       enum debug_need need)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	if (!id->len)
		return NULL;
	add_debug_dirs(paths, id);
	add_perf_cache(paths, id);
	if (path && *path == '/' && need == NEED_CODE)
		g_ptr_array_add(paths, g_strdup(path));
	else if (path && *path == '/')
		add_neighbours(paths, path, link);

	for (guint i = 0; i < paths->len; i++) {
		Elf *elf = open_if_useful(paths->pdata[i], id, need);

		if (elf)
			return elf;
	}
	return download(id, need);
}
