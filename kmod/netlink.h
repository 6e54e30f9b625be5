/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_NETLINK_H
#define _PL_NETLINK_H

int pl_netlink_init(void);
void pl_netlink_exit(void);

#endif /* _PL_NETLINK_H */
