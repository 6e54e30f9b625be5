/* SPDX-License-Identifier: GPL-2.0 */
/* What keeps this machine, and this user, from recording. */
#ifndef PL_DOCTOR_CHECKS_H
#define PL_DOCTOR_CHECKS_H

#include <glib.h>

enum health {
	HEALTH_OK,
	HEALTH_WARN,		/* recording works, with less than it could have */
	HEALTH_FAIL,
};

struct finding {
	const char *check;
	enum health health;
	char *text;
	char *fix;		/* NULL if all is well */
};

/* One struct finding for each check. Like any use of the module, this has the kernel load it. */
GArray *checks__run(void);

#endif
