/* SPDX-License-Identifier: GPL-2.0 */
/* Labels in Prometheus's text format. Values must be valid UTF-8. */
#ifndef PL_VIEWS_PROMETHEUS_LABELS_H
#define PL_VIEWS_PROMETHEUS_LABELS_H

/* name="value". Free both results with g_free(). */
char *label__new(const char *name, const char *value);

/* The cgroup label, then the unit, pod and container that the path shows. */
char *labels__of_cgroup(const char *path);

#endif
