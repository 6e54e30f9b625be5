/* SPDX-License-Identifier: GPL-2.0 */
/* Looks up offsets in dsos. A helper does the work, and the results arrive from the main loop. */
#ifndef PL_RECORD_SYMBOLIZER_H
#define PL_RECORD_SYMBOLIZER_H

#include "machine/dso.h"
#include "symbols/symtab.h"

struct symbol_query {
	uint64_t location;	/* the client's; it comes back with the result */
	uint64_t offset;
};

struct symbol_result {
	struct dso *dso;
	enum symbols_status status;
	struct symbol_query query;
	struct addr_info info;
	const char *name;	/* demangled */
};

/* Embed it in what @fn needs. */
struct symbolizer_client {
	void (*fn)(struct symbolizer_client *client, const struct symbol_result *result);
	unsigned int nr_jobs;	/* that have yet to be answered */
};

struct symbolizer;

/* @copies is the descriptor from copies__fd(). */
struct symbolizer *symbolizer__new(int copies);
void symbolizer__free(struct symbolizer *symbolizer);

/* The queries wait while the dso is pending. Call symbolizer__resume() when that may have changed. */
void symbolizer__submit(struct symbolizer *symbolizer, struct symbolizer_client *client,
			struct dso *dso, const GArray *queries);
void symbolizer__resume(struct symbolizer *symbolizer);
bool symbolizer__is_busy(const struct symbolizer *symbolizer);

/* Drops the client's queries without results. */
void symbolizer__cancel(struct symbolizer *symbolizer, struct symbolizer_client *client);

#endif
