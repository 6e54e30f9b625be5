/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_FAULTS_H
#define _PL_FAULTS_H

#include <linux/netlink.h>

#ifdef CONFIG_X86
const u64 *pl_faults_counter(unsigned int cpu);
int pl_faults_attach(struct netlink_ext_ack *extack);
void pl_faults_detach(void);
#else
static inline const u64 *pl_faults_counter(unsigned int cpu) { return NULL; }
static inline int pl_faults_attach(struct netlink_ext_ack *extack) { return 0; }
static inline void pl_faults_detach(void) { }
#endif

#endif /* _PL_FAULTS_H */
