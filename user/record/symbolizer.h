/* SPDX-License-Identifier: GPL-2.0 */
/* Looks up offsets in dsos. Helpers do the work, and the results arrive from the main loop. */
#ifndef PL_RECORD_SYMBOLIZER_H
#define PL_RECORD_SYMBOLIZER_H

#include "machine/dso.h"
#include "symbols/reply.h"
#include "symbols/server.h"

struct symbol_result {
	struct dso *dso;
	enum symbols_status status;
	bool is_final;		/* asking again would give the same result */
	struct symbol_query query;
	struct named_info named;
};

/* Embed it in what @fn needs. */
struct symbolizer_client {
	void (*fn)(struct symbolizer_client *client, const struct symbol_result *result);
	bool by_address;	/* its queries have virtual addresses for offsets */
	unsigned int nr_jobs;	/* that have yet to be answered */
};

/* How much CPU time the lookups get. Generated code is always looked up at once. */
enum symbolizer_pace {
	PACE_NORMAL,
	PACE_IDLE,		/* only what no other task wants */
	PACE_WAIT,		/* the same for the kernel's symbols, and none for files */
};

struct symbolizer;

/* @copies is the descriptor from copies__fd(), or -1. */
struct symbolizer *symbolizer__new(int copies);
void symbolizer__free(struct symbolizer *symbolizer);
void symbolizer__set_pace(struct symbolizer *symbolizer, enum symbolizer_pace pace);

/* Says that the kernel has loaded or unloaded code, which @is_generated unless it is a module. */
void symbolizer__kernel_changed(struct symbolizer *symbolizer, bool is_generated);

/* The queries wait while the dso is pending. Call symbolizer__resume() when that may have changed. */
void symbolizer__submit(struct symbolizer *symbolizer, struct symbolizer_client *client,
			struct dso *dso, const GArray *queries);
void symbolizer__resume(struct symbolizer *symbolizer);
bool symbolizer__is_busy(const struct symbolizer *symbolizer);

/* Drops the client's queries without results. */
void symbolizer__cancel(struct symbolizer *symbolizer, struct symbolizer_client *client);

#endif
