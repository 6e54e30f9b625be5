/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_AUDIT_H
#define SELFTESTS_AUDIT_H

#include "session.h"

/* Aborts unless the reply to a READ is in the promised order and its counts balance. */
void audit_read(struct session *session, const struct records *reply, bool is_snapshot);

#endif
