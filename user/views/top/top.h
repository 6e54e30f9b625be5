/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_VIEWS_TOP_TOP_H
#define PL_VIEWS_TOP_TOP_H

#include "metrics/selection.h"
#include "views/report/report.h"
#include "views/top/source.h"

/* Shows @source on the terminal until the user quits or its collector ends. @wanted may be NULL. */
int top__run(struct source *source, struct report_options *opts,
	     const struct metric_options *wanted, GError **err);

#endif
