// SPDX-License-Identifier: GPL-2.0
#include "cli/verbs.h"
#include "machine/moved_text.h"

int cmd_memcmp(int argc, char **argv, GError **err)
{
	return moved_text__serve();
}
