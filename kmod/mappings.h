/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_MAPPINGS_H
#define _PL_MAPPINGS_H

#include <linux/mm.h>
#include <linux/netlink.h>
#include <linux/perfledger.h>

struct pl_session;

/* The flags of all sessions together. */
extern u32 pl_mappings_flags;

static inline u32 pl_mappings_kind(const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_EXEC ? PERFLEDGER_SESSION_EXEC_MAPS :
					 PERFLEDGER_SESSION_DATA_MAPS;
}

static inline bool pl_mappings_wanted(const struct vm_area_struct *vma)
{
	return READ_ONCE(pl_mappings_flags) & pl_mappings_kind(vma);
}

int pl_mappings_attach(struct netlink_ext_ack *extack);
void pl_mappings_detach(void);
void pl_mappings_update(void);
void pl_mappings_report(struct vm_area_struct *vma, unsigned long end);
int pl_mappings_dump_start(struct netlink_callback *cb, u32 pid);
int pl_mappings_dump(struct pl_session *session, struct sk_buff *skb, struct netlink_callback *cb);
int pl_mappings_dump_done(struct netlink_callback *cb);

#endif /* _PL_MAPPINGS_H */
