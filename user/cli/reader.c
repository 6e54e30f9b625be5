// SPDX-License-Identifier: GPL-2.0
#include <sys/prctl.h>

#include "cli/verbs.h"
#include "machine/files.h"

int cmd_reader(int argc, char **argv, GError **err)
{
	return files__serve();
}
