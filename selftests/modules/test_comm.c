// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the NUL out of the name of the thread that loads it. On older kernels exec
 * leaves a long name like that for a few instructions, too few for a test to hit.
 */
#include <linux/module.h>
#include <linux/sched.h>

static int __init test_comm_init(void)
{
	memset(current->comm, 'x', TASK_COMM_LEN);
	/* Its work is done, so it does not stay loaded. */
	return -EALREADY;
}

module_init(test_comm_init);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Leaves a thread's name without its NUL, for perfledger's tests");
