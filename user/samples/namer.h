/* SPDX-License-Identifier: GPL-2.0 */
/* Has the symbol service name addresses, without ever holding up GLib's main loop. */
#ifndef PL_SAMPLES_NAMER_H
#define PL_SAMPLES_NAMER_H

#include "samples/code.h"
#include "symbols/place.h"

struct question {
	uint64_t location, offset;
};

struct answer {
	struct sampled_binary *binary;
	enum symbols_status status;
	struct question question;
	struct place place;
	const char *name;	/* demangled */
};

/* Embed it in what @fn needs. */
struct asker {
	void (*fn)(struct asker *asker, const struct answer *answer);
	unsigned int nr_jobs;	/* that await their answers */
};

struct namer;

struct namer *namer__new(int spool);
/* Cancel all questions first. */
void namer__free(struct namer *namer);

/* They wait for the binary's copy; call namer__resume() when one has been made. */
void namer__ask(struct namer *namer, struct asker *asker, struct sampled_binary *binary,
		const GArray *questions);
void namer__resume(struct namer *namer);
bool namer__is_busy(const struct namer *namer);

/* Leaves what @asker asked unanswered. */
void namer__cancel(struct namer *namer, const struct asker *asker);

#endif
