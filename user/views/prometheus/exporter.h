/* SPDX-License-Identifier: GPL-2.0 */
/* Sums a run's intervals by cgroup, as Prometheus metrics. Any thread may call any function. */
#ifndef PL_VIEWS_PROMETHEUS_EXPORTER_H
#define PL_VIEWS_PROMETHEUS_EXPORTER_H

#include "store/recording.h"

struct exporter;

struct exporter_limits {
	unsigned int max_series;	/* of cgroups; those past it share one "[overflow]" */
	uint64_t age_out;		/* how long a removed cgroup's series stay */
};

struct exporter *exporter__new(const struct exporter_limits *limits);
void exporter__free(struct exporter *exporter);

/* For writer__on_commit(). */
void exporter__on_commit(struct recording *rec, uint64_t interval, bool last, void *exporter);

/* The totals of the run. */
void exporter__set_losses(struct exporter *exporter, const uint64_t losses[NR_LOSS_KINDS]);

/* The text format. It fails after any interval could not be read, as the totals are then wrong. */
GString *exporter__print(struct exporter *exporter, GError **err);

#endif
