// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/task_stats.h"
#include "events/names.h"

#define MODIFIERS "ukhIGHDepPSWbRX"

#define HW(id, ...) { PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, { __VA_ARGS__ } }
#define SW(id, ...) { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, { __VA_ARGS__ } }

static const struct generic {
	__u32 type;
	__u64 config;
	const char *names[3];
} generics[] = {
	HW(CPU_CYCLES, "cycles", "cpu-cycles"),
	HW(INSTRUCTIONS, "instructions"),
	HW(CACHE_REFERENCES, "cache-references"),
	HW(CACHE_MISSES, "cache-misses"),
	HW(BRANCH_INSTRUCTIONS, "branches", "branch-instructions"),
	HW(BRANCH_MISSES, "branch-misses"),
	HW(BUS_CYCLES, "bus-cycles"),
	HW(STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "idle-cycles-frontend"),
	HW(STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend"),
	HW(REF_CPU_CYCLES, "ref-cycles"),
	SW(CPU_CLOCK, "cpu-clock"),
	SW(TASK_CLOCK, "task-clock"),
	SW(PAGE_FAULTS, "page-faults", "faults"),
	SW(PAGE_FAULTS_MIN, "minor-faults"),
	SW(PAGE_FAULTS_MAJ, "major-faults"),
	SW(CONTEXT_SWITCHES, "context-switches", "cs"),
	SW(CPU_MIGRATIONS, "cpu-migrations", "migrations"),
	SW(ALIGNMENT_FAULTS, "alignment-faults"),
	SW(EMULATION_FAULTS, "emulation-faults"),
	SW(CGROUP_SWITCHES, "cgroup-switches"),
	SW(DUMMY, "dummy"),
};

/* The words of a cache event, indexed by the kernel's numbers. The first spelling is the usual. */
#define SPELLINGS 6

static const char *const caches[][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "l1-data", "l1-d", "l1d" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "l1-instruction", "l1-i", "l1i" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "l2" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "d-tlb", "data-tlb" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "i-tlb", "instruction-tlb" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "bpu", "btb", "bpc" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node" },
};

static const char *const operations[][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load", "loads", "read" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store", "stores", "write" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch", "prefetches", "speculative-read",
					      "speculative-load" },
};

static const char *const results[][SPELLINGS] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs", "reference", "ops", "access" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

/* Consumes one of @words, and the dash before another. Returns its index, or -1. */
static int take_word(const char **text, const char *const words[][SPELLINGS], int nr_words)
{
	for (int i = 0; i < nr_words; i++) {
		for (const char *const *word = words[i]; *word; word++) {
			size_t len = strlen(*word);
			const char *end;

			if (g_ascii_strncasecmp(*text, *word, len))
				continue;
			end = *text + len;
			if (*end && (*end != '-' || !end[1]))
				continue;
			*text = *end ? end + 1 : end;
			return i;
		}
	}
	return -1;
}

static bool parse_cache(const char *name, __u64 *config)
{
	int cache = take_word(&name, caches, G_N_ELEMENTS(caches));
	int operation = take_word(&name, operations, G_N_ELEMENTS(operations));
	int result = take_word(&name, results, G_N_ELEMENTS(results));

	if (cache < 0 || *name || (operation < 0 && result < 0))
		return false;
	*config = cache | MAX(operation, 0) << 8 | MAX(result, 0) << 16;
	return true;
}

static char *cache_name(int cache, int operation, bool miss)
{
	return g_strdup_printf("%s-%s%s", caches[cache][0], operations[operation][!miss],
			       miss ? "-misses" : "");
}

static const struct generic *find_generic(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(generics); i++)
		for (const char *const *spelling = generics[i].names; *spelling; spelling++)
			if (!g_ascii_strcasecmp(name, *spelling))
				return &generics[i];
	return NULL;
}

bool event_name__generic(const char *name, struct perf_event_attr *attr)
{
	const struct generic *generic = find_generic(name);

	if (generic) {
		attr->type = generic->type;
		attr->config = generic->config;
		return true;
	}
	if (!parse_cache(name, &attr->config))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	return true;
}

void event_name__list_generic(GPtrArray *names)
{
	for (size_t i = 0; i < G_N_ELEMENTS(generics); i++)
		g_ptr_array_add(names, g_strdup(generics[i].names[0]));

	for (size_t cache = 0; cache < G_N_ELEMENTS(caches); cache++) {
		for (size_t operation = 0; operation < G_N_ELEMENTS(operations); operation++) {
			g_ptr_array_add(names, cache_name(cache, operation, false));
			g_ptr_array_add(names, cache_name(cache, operation, true));
		}
	}
}

char *event_name__split(const char *name, const char **modifiers)
{
	const char *slash = strrchr(name, '/');
	const char *mark = strrchr(slash ?: name, ':') ?: slash;

	if (!mark || !mark[1] || mark[1 + strspn(mark + 1, MODIFIERS)]) {
		*modifiers = "";
		return g_strdup(name);
	}
	*modifiers = mark + 1;
	return g_strndup(name, mark - name + (*mark == '/'));
}

char *event_name__modify(const char *name, const char *modifiers)
{
	const char *present;
	g_autofree char *base = event_name__split(name, &present);
	bool colon = *modifiers && !*present && !g_str_has_suffix(base, "/");

	return g_strconcat(name, colon ? ":" : "", modifiers, NULL);
}

char *event_name__key(const char *name)
{
	const char *modifiers;
	g_autofree char *base = event_name__split(name, &modifiers);
	const struct generic *generic = find_generic(base);
	char sorted[sizeof(MODIFIERS)] = "", *end = sorted;
	g_autofree char *usual = NULL;
	__u64 config;

	if (generic)
		usual = g_strdup(generic->names[0]);
	else if (parse_cache(base, &config))
		usual = cache_name(config & 0xff, config >> 8 & 0xff, config >> 16);
	else
		usual = g_ascii_strdown(base, -1);

	for (const char *modifier = MODIFIERS; *modifier; modifier++)
		if (strchr(modifiers, *modifier))
			*end++ = *modifier;
	return event_name__modify(usual, sorted);
}

char *event_name__plain(const char *name)
{
	const char *modifiers;
	g_autofree char *base = event_name__split(name, &modifiers);
	g_auto(GStrv) words = g_strsplit_set(base, "/,", -1);
	const struct generic *generic;
	guint nr = g_strv_length(words);

	if (nr < 3 || *words[nr - 1])
		return g_strdup(name);
	for (guint i = 2; i < nr - 1; i++)
		if (!g_str_has_prefix(words[i], "name=") && !g_str_has_prefix(words[i], "metric-id="))
			return g_strdup(name);

	generic = find_generic(words[1]);
	if (!strcmp(words[0], "software") && generic && generic->type == PERF_TYPE_SOFTWARE)
		return event_name__modify(words[1], modifiers);
	if (!strcmp(words[0], "tool"))
		return g_strconcat(g_ascii_strcasecmp(words[1], "slots") ? "" : "#", words[1], NULL);
	return g_strdup(name);
}

bool event_name__is_software(const char *name)
{
	const char *modifiers;
	g_autofree char *base = event_name__split(name, &modifiers);
	const struct generic *generic;

	*strchrnul(base, '/') = '\0';
	generic = find_generic(base);
	if (generic)
		return generic->type == PERF_TYPE_SOFTWARE;
	return !strcmp(base, "software") || !strcmp(base, "tracepoint") || !strcmp(base, "msr") ||
	       !g_ascii_strcasecmp(base, "tsc");
}

bool event_name__is_literal(const char *name)
{
	/* slots is one too, but that name alone means Intel's hardware event. */
	static const char *const literals[] = {
		"core_wide", "has_pmem", "num_cores", "num_cpus", "num_cpus_online", "num_dies",
		"num_packages", "smt_on", "system_tsc_freq", "target_cpu", NULL
	};
	g_autofree char *lower = g_ascii_strdown(name, -1);

	return g_strv_contains(literals, lower);
}

enum tool_event event_name__tool(const char *name)
{
	if (!g_ascii_strcasecmp(name, "duration_time"))
		return TOOL_DURATION_TIME;
	if (!g_ascii_strcasecmp(name, "cpu_time"))
		return TOOL_CPU_TIME;
	return task_stat__find(name) ? TOOL_STAT : TOOL_NONE;
}
