/* SPDX-License-Identifier: GPL-2.0 */
/* Serves an exporter at /metrics, from a thread of its own. */
#ifndef PL_VIEWS_PROMETHEUS_SERVER_H
#define PL_VIEWS_PROMETHEUS_SERVER_H

#include "views/prometheus/exporter.h"

struct server;

/* @where is "[ADDR:]PORT". One that is malformed is an error of usage. */
struct server *server__start(const char *where, struct exporter *exporter, GError **err);
void server__stop(struct server *server);

const char *server__url(const struct server *server);

#endif
