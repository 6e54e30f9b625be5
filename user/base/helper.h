/* SPDX-License-Identifier: GPL-2.0 */
/* Child processes that run a hidden verb of this program, with a socket as standard input. */
#ifndef PL_BASE_HELPER_H
#define PL_BASE_HELPER_H

#include <sys/types.h>

/* Where a helper finds the one other descriptor that it was given. */
#define HELPER_FD 3

/* Returns our end of a socket of @type, or -1. @fd is -1 for none. */
int helper__start(const char *verb, int type, int fd, pid_t *pid);

#endif
