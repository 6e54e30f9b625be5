/* SPDX-License-Identifier: GPL-2.0 */
/* The style sheet and the scripts of this directory, as strings. */
#ifndef PL_VIEWS_HTML_ASSETS_H
#define PL_VIEWS_HTML_ASSETS_H

extern const char page_style[] __attribute__((visibility("hidden")));
extern const char page_script[] __attribute__((visibility("hidden")));

#endif
