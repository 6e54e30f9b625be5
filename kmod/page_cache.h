/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_PAGE_CACHE_H
#define _PL_PAGE_CACHE_H

#include <linux/fs.h>

#include "build_id.h"

u32 pl_page_cache_build_id(struct file *mapped, struct pl_build_id *id);
u64 pl_page_cache_digest(struct file *mapped, u64 size);

#endif /* _PL_PAGE_CACHE_H */
