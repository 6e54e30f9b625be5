// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sysfs.h"
#include "source/kernel_maps.h"

struct kernel_maps {
	struct source *source;
	GHashTable *modules;	/* "name size address" of those that were there last time */
};

static GHashTable *string_set(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

struct kernel_maps *kernel_maps__new(struct source *source)
{
	struct kernel_maps *maps = g_new0(struct kernel_maps, 1);

	maps->source = source;
	maps->modules = string_set();
	return maps;
}

void kernel_maps__free(struct kernel_maps *maps)
{
	g_hash_table_unref(maps->modules);
	g_free(maps);
}

static void deliver(struct kernel_maps *maps, const char *module, uint64_t addr, uint64_t len)
{
	source__deliver(maps->source, &(struct source_event) {
		.type = EVENT_KERNEL_MAP,
		.kernel_map = { module, addr, len },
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
 * _stext is among the first symbols, but reading on to _etext would cost more than most
 * recordings do, so the size comes from iomem. Both read as 0 if kptr_restrict hides them.
 */
static void deliver_kernel(struct kernel_maps *maps)
{
	g_autofree char *symbol = find_line("/proc/kallsyms", " _stext\n");
	g_autofree char *range = find_line("/proc/iomem", " : Kernel code\n");
	uint64_t first = 0, last = 0;
	char *end;

	if (range) {
		first = strtoull(range, &end, 16);
		last = strtoull(end + 1, NULL, 16);
	}
	deliver(maps, NULL, symbol ? strtoull(symbol, NULL, 16) : 0, last ? last - first + 1 : 0);
}

/* A line of /proc/modules is "name size users dependencies state address [taints]". */
static void see_module(struct kernel_maps *maps, GHashTable *seen, const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	char *key;

	if (g_strv_length(words) < 6 || strcmp(words[4], "Live") != 0)
		return;
	key = g_strjoin(" ", words[0], words[1], words[5], NULL);
	if (!g_hash_table_contains(maps->modules, key))
		deliver(maps, words[0], strtoull(words[5], NULL, 16), strtoull(words[1], NULL, 10));
	g_hash_table_add(seen, key);
}

void kernel_maps__poll(struct kernel_maps *maps, bool all)
{
	g_autofree char *text = sysfs__read("/proc/modules");
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	GHashTable *seen = string_set();

	if (all) {
		g_hash_table_remove_all(maps->modules);
		deliver_kernel(maps);
	}
	for (char **line = lines; *line; line++)
		see_module(maps, seen, *line);
	g_hash_table_unref(maps->modules);
	maps->modules = seen;
}
