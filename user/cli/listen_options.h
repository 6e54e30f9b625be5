/* SPDX-License-Identifier: GPL-2.0 */
/* record --listen: the options, and the server that they start. */
#ifndef PL_CLI_LISTEN_OPTIONS_H
#define PL_CLI_LISTEN_OPTIONS_H

#include "cli/options.h"
#include "record/collector.h"
#include "views/prometheus/server.h"

struct listen_options {
	const char *where;	/* NULL if not asked for */
	struct server *server;

	/* private */
	struct exporter_limits limits;
	struct exporter *exporter;
	bool (*on_interval)(const struct collect_status *status, void *arg);
	void *arg;
};

void listen_options__init(struct listen_options *listen, struct options *opts);
void listen_options__release(struct listen_options *listen);

#define __release_listen_options __attribute__((cleanup(listen_options__release)))

/* If asked to, starts serving and has the complete @config feed it. Without -o, drops the file. */
int listen_options__start(struct listen_options *listen, const struct options *opts,
			  struct collect_config *config, GError **err);

#endif
