// SPDX-License-Identifier: GPL-2.0
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/nearest.h"
#include "base/version.h"
#include "cli/limits.h"
#include "cli/verbs.h"
#include "output/stream.h"

#define VERB_ENTRY(name, summary) { #name, summary, cmd_##name },

static const struct verb {
	const char *name;
	const char *summary;
	int (*run)(int argc, char **argv, GError **err);
} verbs[] = {
	FOR_EACH_VERB(VERB_ENTRY)
};

static void print_usage(FILE *out)
{
	fputs("usage: perfledger VERB [OPTION...] [ARGUMENT...]\n\n"
	      "Exact performance counters for every thread and cgroup.\n\n", out);
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
		if (verbs[i].summary)
			fprintf(out, "  %-9s %s\n", verbs[i].name, verbs[i].summary);
	fputs("\n'perfledger VERB --help' lists a verb's options.\n", out);
}

/* A helper is started through /proc/self/exe, and would otherwise show as "exe". */
static void name_process(const char *verb)
{
	g_autofree char *name = g_strconcat("perfledger-", verb, NULL);

	prctl(PR_SET_NAME, name);
}

static int run_verb(int argc, char **argv, GError **err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *hint;

	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h"))
		return cmd_help(argc, argv, err);
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V"))
		return cmd_version(argc, argv, err);

	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
		if (!strcmp(argv[0], verbs[i].name)) {
			/* A helper parses untrusted files, and must survive their absurd sizes. */
			if (verbs[i].summary)
				limits__exit_without_memory();
			else
				name_process(verbs[i].name);
			return verbs[i].run(argc, argv, err);
		}
		if (verbs[i].summary)
			g_ptr_array_add(names, (char *)verbs[i].name);
	}
	hint = nearest(argv[0], names);
	if (hint)
		return fail_usage(err, "'%s' is not a verb; did you mean '%s'?", argv[0], hint);
	return fail_usage(err, "'%s' is not a verb; 'perfledger --help' lists them", argv[0]);
}

int cmd_help(int argc, char **argv, GError **err)
{
	if (argc > 1 && argv[1][0] != '-')
		return run_verb(2, (char *[]){ argv[1], "--help", NULL }, err);
	print_usage(stdout);
	return 0;
}

int cmd_version(int argc, char **argv, GError **err)
{
	puts("perfledger " PERFLEDGER_VERSION);
	return 0;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) err = NULL;
	int status;

	limits__init();
	/* For the widths of characters only: numbers read the same in every locale. */
	setlocale(LC_CTYPE, "");
	clock__init();
	if (argc < 2) {
		print_usage(stderr);
		return 2;
	}

	status = run_verb(argc - 1, argv + 1, &err);
	if (status >= 0 && !stream__flush(stdout, &err))
		return status;
	fflush(stdout);
	notice("%s", err->message);
	return error__is_usage(err) ? 2 : 1;
}
