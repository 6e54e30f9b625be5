// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/sysfs.h"
#include "collect/kernel.h"

#define KERNEL_PATH "[kernel.kallsyms]"

struct kernel_maps {
	struct journal *journal;
	struct files *files;
	unsigned int part;
	uint64_t nr_added;
	GHashTable *modules;	/* "name size address" of those that were there last time */
};

static GHashTable *string_set(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

struct kernel_maps *kernel_maps__new(struct journal *journal, struct files *files)
{
	struct kernel_maps *maps = g_new0(struct kernel_maps, 1);

	maps->journal = journal;
	maps->files = files;
	maps->modules = string_set();
	return maps;
}

void kernel_maps__free(struct kernel_maps *maps)
{
	if (maps)
		g_hash_table_unref(maps->modules);
	g_free(maps);
}

static void add(struct kernel_maps *maps, const char *path, const char *notes, uint64_t addr,
		uint64_t len, uint64_t time)
{
	struct identity identity;

	maps->nr_added++;
	identity__from_notes(&identity, notes);
	writer__add_mapping(maps->journal->writer, &(struct mapping_row) {
		.time = time,
		.addr = addr,
		.len = len,
		.prot = PROT_READ | PROT_EXEC,
		.file = files__add(maps->files, path, &identity),
	});
}

/* The first line of a file that ends in @suffix, or NULL. */
static char *find_line(const char *path, const char *suffix)
{
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	bool found = false;
	size_t size = 0;

	if (!file)
		return NULL;
	while (!found && getline(&line, &size, file) > 0)
		found = g_str_has_suffix(line, suffix);
	fclose(file);
	return found ? g_steal_pointer(&line) : NULL;
}

/*
 * _stext is among the first symbols, but reaching _etext would cost more than most
 * recordings; iomem has the size. Both read as 0 where kptr_restrict hides them.
 */
static void add_kernel(struct kernel_maps *maps, uint64_t time)
{
	g_autofree char *symbol = find_line("/proc/kallsyms", " _stext\n");
	g_autofree char *range = find_line("/proc/iomem", " : Kernel code\n");
	uint64_t first = 0, last = 0;
	char *end;

	if (range) {
		first = strtoull(range, &end, 16);
		last = strtoull(end + 1, NULL, 16);
	}
	add(maps, KERNEL_PATH, "/sys/kernel/notes", symbol ? strtoull(symbol, NULL, 16) : 0,
	    last ? last - first + 1 : 0, time);
}

/* A line of /proc/modules is "name size users dependencies state address [taints]". */
static void see_module(struct kernel_maps *maps, GHashTable *seen, const char *line, uint64_t time)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	g_autofree char *notes = NULL, *path = NULL;
	char *key;

	if (g_strv_length(words) < 6 || strcmp(words[4], "Live") != 0)
		return;
	key = g_strjoin(" ", words[0], words[1], words[5], NULL);
	if (!g_hash_table_contains(maps->modules, key)) {
		notes = g_strconcat("/sys/module/", words[0], "/notes/.note.gnu.build-id", NULL);
		path = g_strconcat("[", words[0], "]", NULL);
		add(maps, path, notes, strtoull(words[5], NULL, 16), strtoull(words[1], NULL, 10),
		    time);
	}
	g_hash_table_add(seen, key);
}

bool kernel_maps__update(struct kernel_maps *maps, uint64_t time)
{
	g_autofree char *text = sysfs__read("/proc/modules");
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	GHashTable *seen = string_set();
	uint64_t before = maps->nr_added;

	if (maps->part != maps->journal->part) {
		maps->part = maps->journal->part;
		g_hash_table_remove_all(maps->modules);
		add_kernel(maps, time);
	}
	for (char **line = lines; *line; line++)
		see_module(maps, seen, *line, time);
	g_hash_table_unref(maps->modules);
	maps->modules = seen;
	return maps->nr_added != before;
}
