/* SPDX-License-Identifier: GPL-2.0 */
/* What to tell someone who types an option of perf's that perfledger does not have. */
#ifndef PL_CLI_PERF_FLAGS_H
#define PL_CLI_PERF_FLAGS_H

/* Give either @letter or @name. Returns NULL if perf's @verb has no such common option. */
const char *perf_flag__advice(const char *verb, char letter, const char *name);

#endif
