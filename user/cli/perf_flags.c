// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "cli/perf_flags.h"

#define NOT_NEEDED	"it is not needed, as "
#define NO_EQUIVALENT	"there is no equivalent, as "

/* The lists are separated by spaces. An option that the verb does have never gets here. */
static const struct {
	const char *verbs, *letters, *names, *advice;
} flags[] = {
	{ "stat report diff", "x", "field-separator", "use --format csv" },
	{ "stat", "j", "json json-output", "use --format json" },
	{ "stat", "d", "detailed", "choose metrics with -M; 'perfledger list metric' shows them" },
	{ "stat", "", "topdown", "use -M with a group from 'perfledger list metric'" },
	{ "stat", "", "metric-only", "use -M, which adds a column for each metric" },
	{ "stat", "", "per-thread", "use --by thread" },
	{ "stat", "", "for-each-cgroup", "use -G A,B, or -a for every cgroup" },
	{ "stat", "b", "bpf-counters bpf-prog", "use -a --cgroups-only to count cgroups cheaply" },
	{ "stat", "", "timeout interval-count", "use --duration" },
	{ "stat", "", "interval-print", "use -I" },
	{ "stat", "", "interval-clear", "use 'perfledger top'" },
	{ "stat", "", "log-fd", "use -o FILE" },
	{ "stat", "", "pre post", "run that command before or after perfledger" },
	{ "stat", "", "table", "use -r N --format json, which lists each run's counts" },
	{ "stat", "B", "big-num no-big-num", "use --format csv for plain numbers" },
	{ "stat", "", "no-scale", "use --format json, which has the raw counts too" },
	{ "stat", "n", "null", "use -e cpu-clock to count as little as possible" },
	{ "stat record", "i", "no-inherit",
	  "use -t for single threads; or leave it out, as each child has a row of its own" },
	{ "stat record", "D", "delay", "record it all, then use 'perfledger report --time 2,'" },
	{ "stat record", "", "all-user", "add :u to each event, as in -e cycles:u" },
	{ "stat record", "", "all-kernel", "add :k to each event, as in -e cycles:k" },
	{ "stat record top", "u", "uid", "use -G with the user's slice, such as user.slice/user-1000.slice" },
	{ "stat record", "", "control", "record it all, then choose with 'perfledger report --time'" },
	{ "record", "", "switch-output timestamp-filename", "use --rotate 1h or --rotate 100M" },
	{ "record", "", "switch-max-files overwrite max-size", "use --rotate with --keep N" },
	{ "record top", "m", "mmap-pages", "use record's --sample-buffer BYTES" },
	{ "record", "", "off-cpu switch-events", "use --waits" },
	{ "record", "s", "stat per-thread", NOT_NEEDED "counts are always kept for each thread" },
	{ "record", "", "all-cgroups", NOT_NEEDED "cgroups are always recorded" },
	{ "record", "BN", "buildid-all buildid-mmap no-buildid no-buildid-cache",
	  NOT_NEEDED "each mapping has its build id, and there is no cache" },
	{ "record", "TPk", "timestamp period clockid",
	  "samples are summed for each interval; use a shorter -I for finer times" },
	{ "record", "z", "compression-level", NOT_NEEDED "equal stacks are stored once" },
	{ "record", "r", "realtime", NOT_NEEDED "the collector runs at nice -20" },
	{ "record", "bj", "branch-any branch-filter", NO_EQUIVALENT "branch stacks are not recorded" },
	{ "record", "RW", "raw-samples weight", NO_EQUIVALENT "a sample has only its stack" },
	{ "report diff", "", "stdio", NOT_NEEDED "the output is always text" },
	{ "report", "", "tui gtk", "use --format html, or 'perfledger top FILE'" },
	{ "report", "g", "call-graph", "use --callers LEVELS, or --format html for a flame graph" },
	{ "report diff", "", "children no-children",
	  "report --by symbol shows both shares; --sort total orders by that with callees" },
	{ "report", "n", "show-nr-samples show-total-period", NOT_NEEDED "--by symbol shows them" },
	{ "report diff top", "d", "dsos", "use --binary NAME" },
	{ "report diff top", "S", "symbols symbol-filter", "use --symbol NAME" },
	{ "report diff top", "", "comms", "use --comm NAME,..." },
	{ "report", "T", "threads", "use --by thread" },
	{ "report", "", "hierarchy", "combine keys, as in --by comm,symbol" },
	{ "report", "F", "fields", "use --by for the rows, and -e for the columns" },
	{ "report", "", "percent-limit", "use --limit N" },
	{ "report", "", "header header-only", "use --format html, or the SQL table 'meta'" },
	{ "report", "D", "dump-raw-trace", "use 'perfledger export', or open the file with sqlite3" },
	{ "report", "", "mmaps", "use 'perfledger maps'" },
	{ "report", "", "tasks", "use --by tree" },
	{ "report diff", "f", "force", NOT_NEEDED "any file that you may read is read" },
	{ "report diff", "k", "vmlinux kallsyms symfs", NOT_NEEDED "a recording holds its symbols" },
	{ "diff", "", "compute", NOT_NEEDED "diff shows both the difference and the ratio" },
	{ "top", "d", "delay", "use -I MS" },
	{ "top", "E", "entries", "use --limit N" },
};

static bool has_word(const char *list, const char *word)
{
	g_auto(GStrv) words = g_strsplit(list, " ", -1);

	return g_strv_contains((const char *const *)words, word);
}

const char *perf_flag__advice(const char *verb, char letter, const char *name)
{
	/* Later entries are for fewer verbs, so they take precedence. */
	for (size_t i = G_N_ELEMENTS(flags); i--;)
		if (has_word(flags[i].verbs, verb) &&
		    (name ? has_word(flags[i].names, name) : letter && strchr(flags[i].letters, letter)))
			return flags[i].advice;
	return NULL;
}
