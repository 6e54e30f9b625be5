/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_SOURCE_OPEN_STACK_H
#define PL_SOURCE_OPEN_STACK_H

#include "source/netlink.h"

/* Makes a sample of a PERFLEDGER_A_WAIT_STACK. What it points to is valid until the next call. */
void open_stack__decode(const struct record *rec, struct source_event *event);

#endif
