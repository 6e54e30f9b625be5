// SPDX-License-Identifier: GPL-2.0
#include "store/rows.h"

const char *const balance_kind_names[NR_BALANCE_KINDS] = {
	[BALANCE_TOTAL] = "total",
	[BALANCE_IDLE] = "idle",
	[BALANCE_UNATTRIBUTED] = "unattributed",
	[BALANCE_OTHER] = "other",
};
