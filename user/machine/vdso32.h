/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_MACHINE_VDSO32_H
#define PL_MACHINE_VDSO32_H

#include "machine/identity.h"

/* Of the vDSO that 32-bit programs have. FILE_NOT_READ if the kernel will not show it. */
const struct identity *vdso32__identity(void);

#endif
