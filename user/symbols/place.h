/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_SYMBOLS_PLACE_H
#define PL_SYMBOLS_PLACE_H

#include <stdint.h>

/* What is known of an instruction. Strings last until the next look-up. */
struct place {
	uint64_t addr;		/* as in the symbol table; without one, as it was asked for */
	const char *symbol;	/* as the linker saw it; NULL if unknown */
	uint64_t start, size;
	uint64_t code_hash;	/* 0 if unknown */
	const char *source;
	unsigned int line;
	const char *module;	/* of the kernel; NULL in the kernel itself */
};

#endif
