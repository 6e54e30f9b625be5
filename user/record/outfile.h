/* SPDX-License-Identifier: GPL-2.0 */
/* Where a run is written: one file, or parts that each stand alone. It owns all their writers. */
#ifndef PL_RECORD_OUTFILE_H
#define PL_RECORD_OUTFILE_H

#include "store/output_lock.h"
#include "store/rotation.h"
#include "store/writer.h"

struct profile_builder;

struct outfile_config {
	bool has_samples;
	const char *path;	/* NULL to keep no file */
	uint64_t rotate_bytes;	/* 0 for never */
	uint64_t rotate_ns;	/* likewise */
	unsigned int keep;	/* parts, the one being written included; 0 for all */

	/* As for writer__on_commit(); may be NULL. */
	void (*on_commit)(struct recording *rec, uint64_t interval, bool last, void *arg);
	void *arg;
};

struct outfile {
	struct writer *writer;	/* of the current part */
	unsigned int part;	/* from 1 */
	char *path;		/* of the current part */
	uint64_t losses[NR_LOSS_KINDS];	/* over all parts */
	GQueue waiting;		/* earlier parts whose samples still lack symbols, oldest first */

	/* private */
	struct outfile_config config;
	const struct counter *counters;
	unsigned int nr_counters;
	struct output_lock *lock;
	struct rotation *rotation;	/* NULL unless it rotates */
	GHashTable *meta;
	uint64_t part_start;
};

int outfile__open(struct outfile *outfile, const struct outfile_config *config,
		  const struct counter *counters, unsigned int nr_counters, GError **err);
int outfile__publish(struct outfile *outfile, uint64_t now, GError **err);

/* Works on a zeroed outfile too. The path and the losses stay valid. */
int outfile__close(struct outfile *outfile, GError **err);

/* Writes to the current part and to all later ones. */
void outfile__meta(struct outfile *outfile, const char *key, const char *fmt, ...)
	G_GNUC_PRINTF(3, 4);

/* Does nothing for an amount of 0. */
void outfile__lose(struct outfile *outfile, enum loss_kind kind, int cpu, uint64_t amount);

bool outfile__is_full(const struct outfile *outfile, uint64_t now);

/* Takes over the old part's @profile, or NULL. That part stays open while its profile waits. */
int outfile__rotate(struct outfile *outfile, uint64_t now, struct profile_builder *profile,
		    GError **err);

/* Closes the earlier parts that wait no longer, and the oldest if too many wait. */
int outfile__close_finished(struct outfile *outfile, GError **err);

#endif
