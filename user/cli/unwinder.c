// SPDX-License-Identifier: GPL-2.0
#include "cli/verbs.h"
#include "unwind/server.h"

int cmd_unwinder(int argc, char **argv, GError **err)
{
	return unwind_server__run();
}
