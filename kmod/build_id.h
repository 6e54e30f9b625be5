/* SPDX-License-Identifier: GPL-2.0 */
/* This parser also compiles in user space, where it is unit-tested and fuzzed. */
#ifndef _PL_BUILD_ID_H
#define _PL_BUILD_ID_H

#include <linux/perfledger.h>
#include <linux/types.h>
#ifndef __KERNEL__
#include <stdbool.h>
#endif

#define PL_BUILD_ID_MAX_PHDRS	256
#define PL_BUILD_ID_MAX_NOTES	256

struct pl_elf_source {
	__u64 size;
	/* Copies bytes that lie within size. Nonzero if they are not to hand. */
	int (*read)(struct pl_elf_source *source, void *to, __u64 offset, unsigned int len);
};

struct pl_build_id {
	unsigned int len;
	__u64 note;	/* the offset in the file of the note that has it */
	__u8 bytes[PERFLEDGER_MAX_BUILD_ID];
};

enum perfledger_build_id_status pl_build_id_parse(struct pl_elf_source *source,
						  struct pl_build_id *id);
bool pl_build_id_reread(struct pl_elf_source *source, __u64 note, unsigned int len,
			struct pl_build_id *id);

#endif /* _PL_BUILD_ID_H */
