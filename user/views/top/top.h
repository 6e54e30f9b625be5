/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_VIEWS_TOP_TOP_H
#define PL_VIEWS_TOP_TOP_H

#include "metrics/selection.h"
#include "views/report/report.h"
#include "views/top/input.h"

/* Shows @input on the terminal until the user quits or its collector ends. @wanted may be NULL. */
int top__run(struct input *input, struct report_options *opts,
	     const struct metric_options *wanted, GError **err);

#endif
