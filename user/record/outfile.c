// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/error.h"
#include "record/outfile.h"
#include "record/profile_builder.h"

#define MAX_WAITING_PARTS 8

struct waiting_part {
	struct writer *writer;
	struct profile_builder *profile;
};

static void put_meta(gpointer key, gpointer value, gpointer writer)
{
	writer__put_meta(writer, key, value);
}

static int open_part(struct outfile *outfile, GError **err)
{
	g_free(outfile->path);
	outfile->path = outfile->rotation ? rotation__next_path(outfile->rotation) :
					    g_strdup(outfile->config.path);
	outfile->writer = writer__new(outfile->path, outfile->counters, outfile->nr_counters,
				      outfile->config.has_samples, err);
	if (!outfile->writer)
		return -1;

	if (outfile->config.on_commit)
		writer__on_commit(outfile->writer, outfile->config.on_commit, outfile->config.arg);
	outfile__meta(outfile, "part", "%u", ++outfile->part);
	g_hash_table_foreach(outfile->meta, put_meta, outfile->writer);
	return 0;
}

int outfile__open(struct outfile *outfile, const struct outfile_config *config,
		  const struct counter *counters, unsigned int nr_counters, GError **err)
{
	bool rotates = config->path && (config->rotate_bytes || config->rotate_ns);

	*outfile = (struct outfile) {
		.config = *config,
		.counters = counters,
		.nr_counters = nr_counters,
		.meta = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	if (config->path) {
		outfile->lock = output_lock__take(config->path, rotates, err);
		if (!outfile->lock)
			return -1;
	}
	if (rotates) {
		outfile->rotation = rotation__new(config->path, config->keep, err);
		if (!outfile->rotation)
			return -1;
	}
	if (open_part(outfile, err))
		return -1;
	if (outfile->rotation)
		outfile__meta(outfile, META_RUN_ORDER, "%" PRIu64,
			      rotation__run_order(outfile->rotation));
	return 0;
}

int outfile__publish(struct outfile *outfile, uint64_t now, GError **err)
{
	outfile->part_start = now;
	if (writer__publish(outfile->writer, err))
		return -1;
	return outfile->rotation ? rotation__add(outfile->rotation, outfile->path, err) : 0;
}

static int close_oldest(struct outfile *outfile, GError **err)
{
	g_autofree struct waiting_part *part = g_queue_pop_head(&outfile->waiting);

	profile_builder__free(part->profile);
	return writer__close(part->writer, err);
}

int outfile__close_finished(struct outfile *outfile, GError **err)
{
	const struct waiting_part *oldest;

	while ((oldest = g_queue_peek_head(&outfile->waiting)) &&
	       (outfile->waiting.length > MAX_WAITING_PARTS ||
		!profile_builder__is_waiting(oldest->profile)))
		if (close_oldest(outfile, err))
			return -1;
	return 0;
}

int outfile__close(struct outfile *outfile, GError **err)
{
	int ret = 0;

	while (outfile->waiting.length)
		ret |= close_oldest(outfile, ret ? NULL : err);
	if (outfile->writer) {
		ret |= writer__check_path(outfile->writer, ret ? NULL : err);
		ret |= writer__close(g_steal_pointer(&outfile->writer), ret ? NULL : err);
	}
	g_clear_pointer(&outfile->meta, g_hash_table_unref);
	g_clear_pointer(&outfile->rotation, rotation__free);
	g_clear_pointer(&outfile->lock, output_lock__release);
	return ret;
}

void outfile__meta(struct outfile *outfile, const char *key, const char *fmt, ...)
{
	va_list args;
	char *value;

	va_start(args, fmt);
	value = g_strdup_vprintf(fmt, args);
	va_end(args);
	writer__put_meta(outfile->writer, key, value);
	g_hash_table_replace(outfile->meta, g_strdup(key), value);
}

void outfile__lose(struct outfile *outfile, enum loss_kind kind, int cpu, uint64_t amount)
{
	if (!amount)
		return;
	outfile->losses[kind] += amount;
	writer__add_loss(outfile->writer, kind, cpu, amount);
}

bool outfile__is_full(const struct outfile *outfile, uint64_t now)
{
	const struct outfile_config *config = &outfile->config;

	return (config->rotate_ns && now - outfile->part_start >= config->rotate_ns) ||
	       (config->rotate_bytes && writer__size(outfile->writer) >= config->rotate_bytes);
}

int outfile__rotate(struct outfile *outfile, uint64_t now, struct profile_builder *profile,
		    GError **err)
{
	struct waiting_part old = { g_steal_pointer(&outfile->writer), profile };

	if (profile)
		g_queue_push_tail(&outfile->waiting, g_memdup2(&old, sizeof(old)));
	else if (writer__close(old.writer, err))
		return -1;
	return open_part(outfile, err) ?: outfile__publish(outfile, now, err);
}
