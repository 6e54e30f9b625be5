// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/units.h"
#include "cli/listen_options.h"

/* Without a file, intervals pass through a recording that is replaced before it leaves memory. */
#define UNNAMED_BYTES (1 << 20)

void listen_options__init(struct listen_options *listen, struct options *opts)
{
	*listen = (struct listen_options){ .limits = { 50000, 300 * NSEC_PER_SEC } };

	options__section(opts, "Prometheus");
	options__string(opts, 0, "listen", "[ADDR:]PORT", &listen->where,
			"serve /metrics, on loopback by default; write a file only with -o");
	options__uint(opts, 0, "max-series", "N", &listen->limits.max_series, 1, 10000000,
		      "cgroups past this many series share one (default 50000)");
	options__duration(opts, 0, "age-out", "SECONDS", &listen->limits.age_out, NSEC_PER_SEC,
			  "how long a removed cgroup's series stay (default 5m)");
}

void listen_options__release(struct listen_options *listen)
{
	g_clear_pointer(&listen->server, server__stop);
	g_clear_pointer(&listen->exporter, exporter__free);
}

static bool on_interval(const struct collect_status *status, void *arg)
{
	struct listen_options *listen = arg;

	exporter__set_losses(listen->exporter, status->losses);
	return !listen->on_interval || listen->on_interval(status, listen->arg);
}

static int drop_file(const struct options *opts, struct collect_config *config, GError **err)
{
	enum scope scope = config->target.scope;

	if (options__given(opts, "rotate") || options__given(opts, "data") ||
	    sampling__is_on(&config->sampling))
		return fail_usage(err, "samples, -d and --rotate need a file; with --listen, add -o");

	config->outfile.path = NULL;
	config->outfile.rotate_bytes = UNNAMED_BYTES;
	config->maps = MAPS_NONE;
	config->no_argv = true;
	config->cgroups_only = scope == SCOPE_ALL || scope == SCOPE_CGROUP;
	return 0;
}

int listen_options__start(struct listen_options *listen, const struct options *opts,
			  struct collect_config *config, GError **err)
{
	if (!listen->where && (options__given(opts, "max-series") || options__given(opts, "age-out")))
		return fail_usage(err, "--max-series and --age-out are for --listen; add it");
	if (!listen->where)
		return 0;
	if (options__given(opts, "repeat"))
		return fail_usage(err, "--listen serves one run; drop --repeat");
	if (!options__given(opts, "output") && drop_file(opts, config, err))
		return -1;

	listen->exporter = exporter__new(&listen->limits);
	listen->server = server__start(listen->where, listen->exporter, err);
	if (!listen->server) {
		g_prefix_error(err, "--listen: ");
		return -1;
	}

	config->outfile.on_commit = exporter__on_commit;
	config->outfile.arg = listen->exporter;
	listen->on_interval = config->on_interval;
	listen->arg = config->arg;
	config->on_interval = on_interval;
	config->arg = listen;
	return 0;
}
