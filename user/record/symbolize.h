/* SPDX-License-Identifier: GPL-2.0 */
/* Adds names and source lines to recordings that exist. It never changes a name that they have. */
#ifndef PL_RECORD_SYMBOLIZE_H
#define PL_RECORD_SYMBOLIZE_H

#include <stdio.h>

#include "machine/container.h"

/* A perf map or a jitdump that the user has named. */
struct given_map {
	const char *path;
	uint32_t pid;		/* 0 if its name has none */
	bool pid_is_certain;	/* the user gave it, so it is not one from inside a container */
	struct handle *file;
	bool used;
};

struct symbolize_options {
	char **paths;
	const char *output;	/* for a single path; NULL to replace each */
	GArray *maps;		/* struct given_map */
};

/* Says on @out what each file gained, and what it still lacks. */
int symbolize__run(const struct symbolize_options *opts, FILE *out, GError **err);

#endif
