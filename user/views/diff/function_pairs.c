// SPDX-License-Identifier: GPL-2.0
/*
 * Nearly every function pairs by its name alone. Static functions can share a name, and their
 * addresses change with each build, so these are paired by a series of ever weaker clues. A clue
 * is used only if it leaves each pair with at most one function of each build.
 */
#include <inttypes.h>
#include <string.h>

#include "views/diff/function_pairs.h"

struct function_pairs {
	GPtrArray *all;
	GHashTable *by_function;	/* struct function -> its first struct function_pair */
	GHashTable *versions;
};

/* A function of one run. */
struct member {
	const struct function *function;
	const struct binary_pair *binary;
	enum side side;
};

#define compare(a, b) (((a) > (b)) - ((a) < (b)))

static const char *build_name(const struct profile_binary *binary)
{
	return profile_binary__id(binary) ?: binary->path;
}

static int by_name(const struct member *a, const struct member *b)
{
	return compare(a->binary, b->binary) ?:
	       strcmp(a->function->symbol->name, b->function->symbol->name) ?:
	       compare(a->function->by_declaration, b->function->by_declaration);
}

/* The place of a function that has several addresses. */
static int by_declaration(const struct function *a, const struct function *b)
{
	if (!a->by_declaration)
		return 0;
	return strcmp(source__file_name(a->symbol->source ?: ""),
		      source__file_name(b->symbol->source ?: "")) ?:
	       compare(a->symbol->line, b->symbol->line);
}

static int by_address(const struct member *a, const struct member *b)
{
	return strcmp(build_name(a->function->binary), build_name(b->function->binary)) ?:
	       compare(function__address(a->function), function__address(b->function)) ?:
	       by_declaration(a->function, b->function);
}

static int compare_members(const void *a, const void *b)
{
	return by_name(a, b) ?: by_address(a, b);
}

/*
 * Two addresses in one build are two functions. But a kernel can be at another address after each
 * boot, and a binary without an id can differ between runs, so each run is a build of those.
 */
static const void *build_of(const struct member *member)
{
	const struct profile_binary *binary = member->function->binary;
	const char *id = profile_binary__id(binary);

	if (!id || (binary->kind == BINARY_KERNEL && member->binary->one_build))
		return binary;
	return g_intern_string(id);
}

static void add_build(struct function_pair *pair, const void *build)
{
	if (!g_slist_find(pair->builds, build))
		pair->builds = g_slist_prepend(pair->builds, (void *)build);
}

/* Shows the new side's function, with the best source file that either side has. */
static void add_function(struct function_pair *pair, const struct function *function, bool is_new)
{
	struct function other = *function;

	if (!pair->shown.symbol || (is_new && !pair->on[NEW])) {
		other = pair->shown;
		pair->shown = *function;
	}
	if (!pair->shown.source || (!function__own_source(&pair->shown) && function__own_source(&other)))
		pair->shown.source = other.source;
}

static void merge(struct function_pair *into, struct function_pair *pair)
{
	add_function(into, &pair->shown, pair->on[NEW]);
	for (int side = 0; side < NR_SIDES; side++)
		into->on[side] |= pair->on[side];
	for (const GSList *link = pair->builds; link; link = link->next)
		add_build(into, link->data);
	pair->merged_into = into;
}

static void merge_all(const GPtrArray *pairs)
{
	for (guint i = 1; i < pairs->len; i++)
		merge(pairs->pdata[0], pairs->pdata[i]);
}

static void merge_if_unambiguous(GPtrArray *pairs)
{
	g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < pairs->len; i++) {
		const struct function_pair *pair = pairs->pdata[i];

		for (const GSList *link = pair->builds; link; link = link->next)
			if (!g_hash_table_add(builds, link->data))
				return;
	}
	merge_all(pairs);
}

static int compare_pairs(const void *left, const void *right)
{
	const struct function_pair *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(a->on[NEW], b->on[NEW]) ?: by_declaration(&a->shown, &b->shown) ?:
	       compare(a->shown.symbol->addr, b->shown.symbol->addr);
}

/*
 * Each of @pairs is on one side only. A linker keeps the order of its inputs, so equal numbers of
 * functions pair in order. Otherwise they are summed, which at least blames none of them wrongly.
 */
static void merge_by_guess(GPtrArray *pairs)
{
	guint nr_old = 0;

	for (guint i = 0; i < pairs->len; i++)
		nr_old += ((struct function_pair *)pairs->pdata[i])->on[OLD];
	if (!nr_old || nr_old == pairs->len)
		return;

	g_ptr_array_sort(pairs, compare_pairs);
	for (guint i = 0; i < nr_old; i++)
		((struct function_pair *)pairs->pdata[i])->is_guess = pairs->len > NR_SIDES;
	if (pairs->len != NR_SIDES * nr_old)
		return merge_all(pairs);
	for (guint i = 0; i < nr_old; i++)
		merge(pairs->pdata[i], pairs->pdata[nr_old + i]);
}

/* Each clue is a new string that is equal for functions that may be the same, or NULL. */
static char *same_name(const struct function *function)
{
	return g_strdup("");
}

static char *same_linkage_name(const struct function *function)
{
	return g_strdup(function->symbol->linkage_name);
}

static char *same_path(const struct function *function)
{
	return g_strdup(function__own_source(function));
}

/* The two sides may have been built in different trees. */
static char *same_directory_and_file(const struct function *function)
{
	const char *source = function__own_source(function);
	const char *start = source ? strrchr(source, '/') : NULL;

	while (start && start > source && start[-1] != '/')
		start--;
	return g_strdup(start);
}

static char *same_file(const struct function *function)
{
	const char *source = function__own_source(function);

	return source ? g_strdup(source__file_name(source)) : NULL;
}

static char *same_code(const struct function *function)
{
	uint64_t hash = function->symbol->code_hash;

	return hash ? g_strdup_printf("%" PRIx64, hash) : NULL;
}

static char *same_size(const struct function *function)
{
	return g_strdup_printf("%" PRIx64, function->symbol->size);
}

static void drop_merged(GPtrArray *pairs)
{
	guint nr = 0;

	for (guint i = 0; i < pairs->len; i++)
		if (!((struct function_pair *)pairs->pdata[i])->merged_into)
			pairs->pdata[nr++] = pairs->pdata[i];
	g_ptr_array_set_size(pairs, nr);
}

/* Calls @merge_alike for each set of @pairs with one clue. */
static void match_by(GPtrArray *pairs, char *(*clue_of)(const struct function *function),
		     void (*merge_alike)(GPtrArray *alike))
{
	g_autoptr(GHashTable) sets = NULL;
	GHashTableIter iter;
	GPtrArray *alike;

	if (pairs->len < 2)
		return;
	sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				     (GDestroyNotify)g_ptr_array_unref);
	for (guint i = 0; i < pairs->len; i++) {
		g_autofree char *clue = clue_of(&((struct function_pair *)pairs->pdata[i])->shown);

		if (!clue)
			continue;
		if (!g_hash_table_contains(sets, clue))
			g_hash_table_insert(sets, g_strdup(clue), g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(sets, clue), pairs->pdata[i]);
	}
	g_hash_table_iter_init(&iter, sets);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&alike))
		merge_alike(alike);
	drop_merged(pairs);
}

/* Functions that are known to be in different files stay apart, as vanished and new. */
static void match_the_rest(GPtrArray *pairs)
{
	g_autoptr(GPtrArray) rest = g_ptr_array_new();
	char *(*clue)(const struct function *function) = same_file;

	for (guint i = 0; i < pairs->len; i++) {
		struct function_pair *pair = pairs->pdata[i];

		if (pair->on[OLD] && pair->on[NEW])
			continue;
		g_ptr_array_add(rest, pair);
		if (!function__own_source(&pair->shown))
			clue = same_name;
	}
	match_by(rest, clue, merge_by_guess);
	drop_merged(pairs);
}

/* @pairs have one name in one pair of binaries, and each is one address in one build. */
static void match(GPtrArray *pairs, const struct binary_pair *binary)
{
	static char *(*const clues[])(const struct function *function) = {
		same_name, same_linkage_name, same_path, same_directory_and_file, same_file, same_code,
	};

	if (binary->one_build) {
		match_by(pairs, same_size, merge_if_unambiguous);
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(clues); i++)
		match_by(pairs, clues[i], merge_if_unambiguous);
	if (pairs->len > 1)
		match_the_rest(pairs);
}

static void qualify(const GPtrArray *pairs)
{
	g_autofree struct function **shown = g_new(struct function *, pairs->len);

	for (guint i = 0; i < pairs->len; i++) {
		shown[i] = &((struct function_pair *)pairs->pdata[i])->shown;
		shown[i]->qualifier = NULL;
	}
	if (pairs->len > 1)
		functions__qualify(shown, pairs->len);
}

/* Pairs @nr sorted members that have one name. */
static void add_name(struct function_pairs *pairs, const struct member *members, size_t nr)
{
	g_autoptr(GPtrArray) named = g_ptr_array_new();
	struct function_pair *pair = NULL;

	for (const struct member *member = members; member < members + nr; member++) {
		if (!pair || by_address(member - 1, member)) {
			pair = g_new0(struct function_pair, 1);
			pair->binary = member->binary;
			g_ptr_array_add(pairs->all, pair);
			g_ptr_array_add(named, pair);
		}
		add_function(pair, member->function, member->side == NEW);
		add_build(pair, build_of(member));
		pair->on[member->side] = true;
		g_hash_table_insert(pairs->by_function, (void *)member->function, pair);
	}
	match(named, members->binary);
	qualify(named);
}

static void function_pair__free(void *pair)
{
	g_slist_free(((struct function_pair *)pair)->builds);
	g_free(pair);
}

struct function_pairs *function_pairs__new(const struct runs *runs,
					   const struct binary_pairs *binaries)
{
	g_autoptr(GArray) array = g_array_new(FALSE, FALSE, sizeof(struct member));
	struct function_pairs *pairs = g_new(struct function_pairs, 1);
	const struct member *members;

	pairs->all = g_ptr_array_new_with_free_func(function_pair__free);
	pairs->by_function = g_hash_table_new(NULL, NULL);
	pairs->versions = tuples__new();

	for_each_run(run, runs) {
		const GPtrArray *index = functions__index(run->samples->functions, run->samples->profile);

		for (guint i = 0; i < index->len; i++) {
			const struct function *function = index->pdata[i];
			struct member member = {
				function, binary_pairs__find(binaries, function->binary), run->side
			};

			if (member.binary)
				g_array_append_val(array, member);
		}
	}
	g_array_sort(array, compare_members);
	members = (struct member *)array->data;
	for (guint first = 0, end = 1; first < array->len; first = end++) {
		while (end < array->len && !by_name(&members[first], &members[end]))
			end++;
		add_name(pairs, members + first, end - first);
	}
	return pairs;
}

void function_pairs__free(struct function_pairs *pairs)
{
	if (!pairs)
		return;
	g_hash_table_unref(pairs->versions);
	g_hash_table_unref(pairs->by_function);
	g_ptr_array_unref(pairs->all);
	g_free(pairs);
}

struct function_pair *function_pairs__find(const struct function_pairs *pairs,
					   const struct function *function)
{
	struct function_pair *pair = g_hash_table_lookup(pairs->by_function, function);

	while (pair && pair->merged_into)
		pair = pair->merged_into;
	return pair;
}

static void add_to_version(struct code_version *version, enum side side,
			   const struct profile_symbol *symbol)
{
	const struct profile_symbol *other = version->symbol[!side];
	struct function_pair *function = version->function;

	if (version->symbol[side])
		return;
	version->symbol[side] = symbol;
	if (!other) {
		function->nr_alone[side]++;
		return;
	}
	function->nr_alone[!side]--;
	function->paired = true;
	version->moved = other->addr != symbol->addr;
	function->moved |= version->moved;
}

const struct code_version *function_pairs__version(struct function_pairs *pairs, enum side side,
						   const struct function *function)
{
	struct function_pair *pair = function_pairs__find(pairs, function);
	uint64_t hash = pair->binary->one_build ? 0 : function->symbol->code_hash;
	struct code_version *version =
		tuples__get(pairs->versions, TUPLE(WORD(pair), hash), sizeof(*version), NULL);

	pair->unhashed |= !pair->binary->one_build && !hash;
	version->function = pair;
	add_to_version(version, side, function->symbol);
	return version;
}

enum code_fate function_pair__fate(const struct function_pair *function)
{
	if (function->binary->one_build)
		return function->paired ? CODE_SAME : CODE_NOT_COMPARED;
	if (function->unhashed)
		return CODE_UNKNOWN;
	if (function->nr_alone[OLD] && function->nr_alone[NEW])
		return CODE_CHANGED;
	if (!function->paired)
		return CODE_NOT_COMPARED;
	return function->moved ? CODE_MOVED : CODE_SAME;
}

enum code_fate code_version__fate(const struct code_version *version)
{
	enum code_fate fate = function_pair__fate(version->function);

	if (fate == CODE_UNKNOWN)
		return fate;
	if (!version->symbol[OLD] || !version->symbol[NEW])
		return fate == CODE_CHANGED ? fate : CODE_NOT_COMPARED;
	return version->moved && !version->function->binary->one_build ? CODE_MOVED : CODE_SAME;
}
