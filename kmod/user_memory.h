/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_USER_MEMORY_H
#define _PL_USER_MEMORY_H

#include <linux/highmem.h>
#include <linux/mm.h>

#include "compat.h"

/*
 * Copies bytes of one page of another process. Like /proc/PID/cmdline, this reads only anonymous
 * memory. Unlike it, this cannot hang.
 */
static inline long pl_copy_remote(struct mm_struct *mm, void *to, unsigned long addr,
				  unsigned int len)
{
	const struct vm_area_struct *vma = vma_lookup(mm, untagged_addr(addr));
	struct page *page;

	mmap_assert_locked(mm);

	if (!vma || !(vma->vm_flags & VM_READ))
		return -EFAULT;
	/* Without FOLL_FORCE, Linux 6.1 refuses a page that NUMA balancing has marked. */
	if (pl_get_user_page_remote(mm, addr, FOLL_ANON | FOLL_NOFAULT | FOLL_FORCE, &page) != 1)
		return -EFAULT;
	memcpy_from_page(to, page, offset_in_page(addr), len);
	put_page(page);
	return 0;
}

#endif /* _PL_USER_MEMORY_H */
