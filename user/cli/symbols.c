// SPDX-License-Identifier: GPL-2.0
#include "cli/verbs.h"
#include "symbols/server.h"

int cmd_symbols(int argc, char **argv, GError **err)
{
	return symbol_server__run();
}
