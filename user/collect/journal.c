// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "collect/journal.h"

#define SUFFIX		".db"
#define DIGITS2		"[0-9][0-9]"
#define DIGITS6		DIGITS2 DIGITS2 DIGITS2
#define STAMP_FORMAT	"%Y%m%dT%H%M%S.%fZ"
#define STAMP_GLOB	DIGITS2 DIGITS6 "T" DIGITS6 "." DIGITS6 "Z"

static bool rotates(const struct journal *journal)
{
	return journal->config.rotate_bytes || journal->config.rotate_ns;
}

/* run.db becomes run-STAMP.db, so that run-*.db lists the parts in order and nothing else. */
char *journal__tagged_path(const char *path, const char *tag)
{
	int stem = strlen(path) - (g_str_has_suffix(path, SUFFIX) ? strlen(SUFFIX) : 0);

	return g_strdup_printf("%.*s-%s" SUFFIX, stem, path, tag);
}

static char *next_path(const struct journal *journal)
{
	g_autoptr(GDateTime) now = NULL;
	g_autofree char *stamp = NULL;

	if (!journal->config.path || !rotates(journal))
		return g_strdup(journal->config.path);
	now = g_date_time_new_now_utc();
	stamp = g_date_time_format(now, STAMP_FORMAT);
	return journal__tagged_path(journal->config.path, stamp);
}

static char *parts_pattern(const char *path)
{
	g_autoptr(GString) quoted = g_string_new(NULL);

	for (; *path; path++) {
		if (strchr("\\*?[", *path))
			g_string_append_c(quoted, '\\');
		g_string_append_c(quoted, *path);
	}
	return journal__tagged_path(quoted->str, STAMP_GLOB);
}

/* A part that was cut short still has SQLite's side files. */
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

/* Parts of earlier runs count too, so that a service that restarts stays within its limit. */
static int prune(const struct journal *journal, GError **err)
{
	g_autofree char *pattern = parts_pattern(journal->config.path);
	glob_t parts;
	int ret = 0;

	if (glob(pattern, 0, NULL, &parts))
		return 0;
	/* If the clock was set back, the part being written does not sort last. */
	for (size_t i = 0; !ret && i + journal->config.keep < parts.gl_pathc; i++)
		if (strcmp(parts.gl_pathv[i], journal->path) != 0)
			ret = remove_part(parts.gl_pathv[i], err);
	globfree(&parts);
	return ret;
}

static void put_meta(gpointer key, gpointer value, gpointer writer)
{
	writer__put_meta(writer, key, value);
}

static int open_part(struct journal *journal, GError **err)
{
	g_free(journal->path);
	journal->path = next_path(journal);
	journal->writer = writer__new(journal->path, journal->counters, journal->nr_counters, err);
	if (!journal->writer)
		return -1;

	if (journal->config.on_commit)
		writer__on_commit(journal->writer, journal->config.on_commit, journal->config.arg);
	journal__meta(journal, "part", "%u", ++journal->part);
	g_hash_table_foreach(journal->meta, put_meta, journal->writer);
	return 0;
}

int journal__open(struct journal *journal, const struct journal_config *config,
		  const struct counter *counters, unsigned int nr_counters, GError **err)
{
	*journal = (struct journal) {
		.config = *config,
		.counters = counters,
		.nr_counters = nr_counters,
		.meta = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	return open_part(journal, err);
}

int journal__publish(struct journal *journal, uint64_t now, GError **err)
{
	journal->part_start = now;
	if (writer__publish(journal->writer, err))
		return -1;
	return journal->config.keep ? prune(journal, err) : 0;
}

int journal__close(struct journal *journal, GError **err)
{
	g_clear_pointer(&journal->meta, g_hash_table_unref);
	return journal->writer ? writer__close(g_steal_pointer(&journal->writer), err) : 0;
}

void journal__meta(struct journal *journal, const char *key, const char *fmt, ...)
{
	va_list args;
	char *value;

	va_start(args, fmt);
	value = g_strdup_vprintf(fmt, args);
	va_end(args);
	writer__put_meta(journal->writer, key, value);
	g_hash_table_replace(journal->meta, g_strdup(key), value);
}

void journal__lose(struct journal *journal, enum loss_kind kind, int cpu, uint64_t amount)
{
	if (!amount)
		return;
	journal->losses[kind] += amount;
	writer__add_loss(journal->writer, kind, cpu, amount);
}

bool journal__is_full(const struct journal *journal, uint64_t now)
{
	const struct journal_config *config = &journal->config;

	return (config->rotate_ns && now - journal->part_start >= config->rotate_ns) ||
	       (config->rotate_bytes && writer__size(journal->writer) >= config->rotate_bytes);
}

int journal__rotate(struct journal *journal, uint64_t now, GError **err)
{
	if ((journal->writer && writer__close(g_steal_pointer(&journal->writer), err)) ||
	    open_part(journal, err))
		return -1;
	return journal__publish(journal, now, err);
}
