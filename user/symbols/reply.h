/* SPDX-License-Identifier: GPL-2.0 */
/* How the helper's results travel to the collector: as a GVariant, which is safe to parse. */
#ifndef PL_SYMBOLS_REPLY_H
#define PL_SYMBOLS_REPLY_H

#include "base/kinds.h"
#include "symbols/symtab.h"

/* An addr_info as it arrives. Its strings are valid UTF-8. */
struct named_info {
	struct addr_info info;
	const char *name;				/* demangled */
	const char *inlined_names[INLINE_DEPTH_MAX];	/* likewise */
	struct inlined_call calls[INLINE_DEPTH_MAX];	/* private */
};

struct reply_builder;

struct reply_builder *reply_builder__new(bool demangle);
void reply_builder__add(struct reply_builder *builder, const struct addr_info *info);
/* Frees the builder. */
GVariant *reply_builder__end(struct reply_builder *builder, enum symbols_status status);

struct reply;

struct reply *reply__new(const void *bytes, size_t size, enum symbols_status *status);
/* Returns false at the end. The strings live as long as @reply. */
bool reply__next(struct reply *reply, struct named_info *named);
void reply__free(struct reply *reply);

#endif
