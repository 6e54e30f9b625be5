/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a resource limit into an error message, where the default is death by a signal. */
#ifndef PL_CLI_LIMITS_H
#define PL_CLI_LIMITS_H

/* Call it first. Nothing that it changes is inherited by the user's command. */
void limits__init(void);

/* From now on a failed allocation, in any library too, exits with one line and status 1. */
void limits__exit_without_memory(void);

#endif
