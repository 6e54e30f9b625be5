/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_PAGE_CACHE_H
#define _PL_PAGE_CACHE_H

#include <linux/fs.h>

#include "build_id.h"

#define PL_NOTE_HINT_BITS 6

/* Where recently mapped files had their build ids. Zero it first. Its user provides the locking. */
struct pl_note_hints {
	struct pl_note_hint {
		unsigned long inode;	/* its address, never followed */
		u64 number;
		s64 ctime;
		u64 size;
		u64 note;
		u32 len;
	} slots[1 << PL_NOTE_HINT_BITS];
};

bool pl_page_cache_is_settled(struct inode *inode, s64 ctime);
u32 pl_page_cache_build_id(struct file *mapped, struct pl_note_hints *hints, struct pl_build_id *id);
u64 pl_page_cache_digest(struct file *mapped, u64 size);

#endif /* _PL_PAGE_CACHE_H */
