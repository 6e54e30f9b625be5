/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the result of a lookup as rows: the location, and its functions and source files. */
#ifndef PL_RECORD_SYMBOL_ROWS_H
#define PL_RECORD_SYMBOL_ROWS_H

#include "store/writer.h"
#include "symbols/reply.h"

struct symbol_rows;

/* New symbols, sources and inlined calls get ids above @last_id. */
struct symbol_rows *symbol_rows__new(struct writer *writer, uint64_t last_id);
void symbol_rows__free(struct symbol_rows *rows);

/* Replaces the row of the location @id, which is at @offset in @binary. */
void symbol_rows__put(struct symbol_rows *rows, uint64_t id, uint64_t binary, uint64_t offset,
		      const struct named_info *named);

#endif
