/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_CLI_VERBS_H
#define PL_CLI_VERBS_H

#include <glib.h>

/*
 * One line a verb, in the order of --help; a NULL summary hides it. Each is
 *
 *	int cmd_NAME(int argc, char **argv, GError **err)
 *
 * in cli/NAME.c, with the verb in argv[0]. It returns the exit status, or -1
 * with @err set.
 */
#define FOR_EACH_VERB(VERB)								\
	VERB(report, "show the counts in a recording by cgroup, thread or program")	\
	VERB(diff, "compare recordings, and tell a change from noise")			\
	VERB(maps, "list the mappings in a recording, with their build ids")		\
	VERB(export, "write a recording for pprof, a flame graph or Perfetto")		\
	VERB(symbolize, "add names and source lines to a recording")			\
	VERB(stat, "count, and print a report")						\
	VERB(top, "watch the counts live, or step through a recording")			\
	VERB(record, "record counts and mappings to a file")				\
	VERB(list, "list the events and metrics that work here")			\
	VERB(plan, "show how metrics would be grouped on the counters")			\
	VERB(symbols, NULL)								\
	VERB(doctor, "check whether this machine can record, and say what to fix")	\
	VERB(unwinder, NULL)								\
	VERB(reader, NULL)								\
	VERB(memcmp, NULL)								\
	VERB(version, NULL)								\
	VERB(help, NULL)

#define DECLARE_VERB(name, summary) int cmd_##name(int argc, char **argv, GError **err);
FOR_EACH_VERB(DECLARE_VERB)

#endif
