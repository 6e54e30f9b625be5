/* SPDX-License-Identifier: GPL-2.0 */
/* Where a run is written: one recording, or a series of parts that each stand alone. */
#ifndef PL_COLLECT_JOURNAL_H
#define PL_COLLECT_JOURNAL_H

#include "store/output_lock.h"
#include "store/rotation.h"
#include "store/writer.h"

struct journal_config {
	const char *path;	/* NULL to keep no file */
	uint64_t rotate_bytes;	/* 0 for never */
	uint64_t rotate_ns;	/* likewise */
	unsigned int keep;	/* parts, the one being written included; 0 for all */

	/* As for writer__on_commit(); may be NULL. */
	void (*on_commit)(struct recording *rec, uint64_t interval, bool last, void *arg);
	void *arg;
};

struct journal {
	struct writer *writer;
	unsigned int part;	/* from 1. What a part refers to must be written to it again */
	char *path;		/* of this part */
	uint64_t losses[NR_LOSS_KINDS];	/* over all parts */

	/* private */
	struct journal_config config;
	const struct counter *counters;
	unsigned int nr_counters;
	struct output_lock *lock;
	struct rotation *rotation;	/* NULL unless it rotates */
	GHashTable *meta;
	uint64_t part_start;
};

int journal__open(struct journal *journal, const struct journal_config *config,
		  const struct counter *counters, unsigned int nr_counters, GError **err);
int journal__publish(struct journal *journal, uint64_t now, GError **err);

/* Works on a zeroed journal too. Leaves path and losses for the caller to see. */
int journal__close(struct journal *journal, GError **err);

/* For this part and all later ones. */
void journal__meta(struct journal *journal, const char *key, const char *fmt, ...)
	G_GNUC_PRINTF(3, 4);

/* Does nothing for an amount of 0. */
void journal__lose(struct journal *journal, enum loss_kind kind, int cpu, uint64_t amount);

bool journal__is_full(const struct journal *journal, uint64_t now);

/* Closes the writer, unless the caller has taken it. */
int journal__rotate(struct journal *journal, uint64_t now, GError **err);

#endif
