/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_LIFETIME_H
#define _PL_LIFETIME_H

#include <net/genetlink.h>

#include "session.h"

struct pl_session *pl_session_open(const struct genl_info *info, struct sock *sk,
				   const struct pl_config *config);

int pl_lifetime_init(void);
void pl_lifetime_exit(void);

#endif /* _PL_LIFETIME_H */
