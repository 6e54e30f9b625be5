/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_MMAP_HOOK_H
#define _PL_MMAP_HOOK_H

#include <linux/netlink.h>

int pl_mmap_hook_register(struct netlink_ext_ack *extack);
void pl_mmap_hook_unregister(void);
void pl_mmap_hook_exit(void);
u32 pl_mmap_hook_missing(void);
u64 pl_mmap_hook_missed(void);

#endif /* _PL_MMAP_HOOK_H */
