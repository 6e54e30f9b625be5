// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/error.h"
#include "collect/journal.h"

static void put_meta(gpointer key, gpointer value, gpointer writer)
{
	writer__put_meta(writer, key, value);
}

static int open_part(struct journal *journal, GError **err)
{
	g_free(journal->path);
	journal->path = journal->rotation ? rotation__next_path(journal->rotation) :
					    g_strdup(journal->config.path);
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
	bool rotates = config->path && (config->rotate_bytes || config->rotate_ns);

	*journal = (struct journal) {
		.config = *config,
		.counters = counters,
		.nr_counters = nr_counters,
		.meta = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	if (config->path) {
		journal->lock = output_lock__take(config->path, rotates, err);
		if (!journal->lock)
			return -1;
	}
	if (rotates) {
		journal->rotation = rotation__new(config->path, config->keep, err);
		if (!journal->rotation)
			return -1;
	}
	if (open_part(journal, err))
		return -1;
	if (journal->rotation)
		journal__meta(journal, META_RUN_ORDER, "%" PRIu64,
			      rotation__run_order(journal->rotation));
	return 0;
}

int journal__publish(struct journal *journal, uint64_t now, GError **err)
{
	journal->part_start = now;
	if (writer__publish(journal->writer, err))
		return -1;
	return journal->rotation ? rotation__add(journal->rotation, journal->path, err) : 0;
}

int journal__close(struct journal *journal, GError **err)
{
	int ret = 0;

	if (journal->writer) {
		ret = writer__check_path(journal->writer, err);
		if (writer__close(g_steal_pointer(&journal->writer), ret ? NULL : err))
			ret = -1;
	}
	g_clear_pointer(&journal->meta, g_hash_table_unref);
	g_clear_pointer(&journal->rotation, rotation__free);
	g_clear_pointer(&journal->lock, output_lock__release);
	return ret;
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
