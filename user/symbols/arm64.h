/* SPDX-License-Identifier: GPL-2.0 */
/* The few A64 encodings that form addresses. */
#ifndef PL_SYMBOLS_ARM64_H
#define PL_SYMBOLS_ARM64_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define A64_SIZE	4
#define A64_BTI_C	0xd503245f

static inline uint32_t a64__fetch(const uint8_t *code)
{
	uint32_t insn;

	memcpy(&insn, code, sizeof(insn));
	return le32toh(insn);
}

static inline uint32_t a64__field(uint32_t insn, int shift, int bits)
{
	return insn >> shift & ((1U << bits) - 1);
}

static inline int64_t a64__signed_field(uint32_t insn, int shift, int bits)
{
	int64_t sign = INT64_C(1) << (bits - 1);

	return (a64__field(insn, shift, bits) ^ sign) - sign;
}

static inline bool a64__is_adrp(uint32_t insn)
{
	return (insn & 0x9f000000) == 0x90000000;
}

/* In bytes for ADR, and in pages of 4 KiB for ADRP. */
static inline int64_t a64__adr_distance(uint32_t insn)
{
	return a64__signed_field(insn, 5, 19) * 4 + a64__field(insn, 29, 2);
}

#endif
