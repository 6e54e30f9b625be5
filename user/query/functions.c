// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "base/tuples.h"
#include "query/functions.h"

#define ID_DIGITS_SHOWN 8

struct functions {
	GHashTable *binaries;	/* name and id -> the first struct profile_binary with them */
	GHashTable *names;	/* a binary's name -> how many of those have it */
	GHashTable *functions;	/* binary, name and address -> struct function */
	GPtrArray *by_location;	/* a cache, as every frame of every sample is looked up */
	bool merges_copies;
	GPtrArray *index;
};

struct functions *functions__new(bool merges_copies)
{
	struct functions *functions = g_new0(struct functions, 1);

	functions->binaries = tuples__new();
	functions->names = tuples__new();
	functions->functions = tuples__new();
	functions->by_location = g_ptr_array_new();
	functions->merges_copies = merges_copies;
	return functions;
}

void functions__free(struct functions *functions)
{
	g_clear_pointer(&functions->index, g_ptr_array_unref);
	g_ptr_array_unref(functions->by_location);
	g_hash_table_unref(functions->functions);
	g_hash_table_unref(functions->names);
	g_hash_table_unref(functions->binaries);
	g_free(functions);
}

const struct profile_binary *functions__binary(struct functions *functions,
					       const struct profile_binary *binary)
{
	const char *id = profile_binary__id(binary);
	const struct tuple *key = TUPLE(WORD(binary->name), WORD(id), id ? 0 : WORD(binary));
	bool is_new;
	const struct profile_binary **first =
		tuples__get(functions->binaries, key, sizeof(void *), &is_new);

	if (is_new) {
		*first = binary;
		++*(unsigned int *)tuples__get(functions->names, TUPLE(WORD(binary->name)),
					       sizeof(unsigned int), NULL);
	}
	return *first;
}

char *functions__binary_label(const struct functions *functions,
			      const struct profile_binary *binary)
{
	const unsigned int *nr = g_hash_table_lookup(functions->names, TUPLE(WORD(binary->name)));
	const char *id = profile_binary__id(binary);

	if (!id || !nr || *nr == 1)
		return g_strdup(binary->name);
	return g_strdup_printf("%s (%.*s)", binary->name, ID_DIGITS_SHOWN, id);
}

uint64_t function__address(const struct function *function)
{
	if (function->by_declaration || function->binary->kind == BINARY_JIT)
		return 0;
	return function->symbol->addr;
}

static struct function *find(struct functions *functions, const struct profile_location *location)
{
	const struct profile_symbol *symbol = location->symbol;
	struct function like = {
		.binary = functions__binary(functions, location->binary),
		.symbol = symbol,
		.why_unnamed = location->why_unnamed,
		.unnamed_addr = location->function_addr,
	};
	struct tuple key = { { WORD(like.binary), 0, like.why_unnamed, like.unnamed_addr } };

	if (symbol) {
		like.by_declaration = symbol->is_inlined || (functions->merges_copies && symbol->source);
		key.word[1] = WORD(symbol->name);
		key.word[2] = function__address(&like);
	}
	/* Compilation units may reach one header by different paths. */
	if (like.by_declaration) {
		key.word[2] = symbol->line;
		key.word[3] = WORD(g_intern_string(source__file_name(symbol->source ?: "")));
	}
	return tuples__intern(functions->functions, &key, &like, sizeof(like));
}

struct function *functions__find(struct functions *functions,
				 const struct profile_location *location)
{
	GPtrArray *cache = functions->by_location;

	if (location->index >= cache->len)
		g_ptr_array_set_size(cache, location->index + 1);
	if (!cache->pdata[location->index])
		cache->pdata[location->index] = find(functions, location);
	return cache->pdata[location->index];
}

/* The headers of the C++ library have no suffix. */
static bool is_header(const char *source)
{
	static const char *const suffixes[] = { ".h", ".hh", ".hpp", ".hxx", ".inl", ".tcc", NULL };
	const char *suffix = strrchr(source__file_name(source), '.');

	return !suffix || g_strv_contains(suffixes, suffix);
}

const char *function__own_source(const struct function *function)
{
	if (function->symbol && function->symbol->source)
		return function->symbol->source;
	return function->source && !is_header(function->source) ? function->source : NULL;
}

/*
 * Format 1 has only the source line of each sampled instruction, which for inlined code is in
 * another file. The instruction nearest to the entry is the likeliest to be the function's own.
 */
static bool is_better_evidence(const struct profile_location *a, const struct profile_location *b)
{
	if (!a->source || !b->source)
		return a->source;
	if (is_header(a->source) != is_header(b->source))
		return is_header(b->source);
	return a->addr != b->addr ? a->addr < b->addr : strcmp(a->source, b->source) < 0;
}

void functions__qualify(struct function *const *functions, size_t nr)
{
	g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);

	/* Each file's name maps to its only function, or to NULL if it has several. */
	for (size_t i = 0; i < nr; i++) {
		const char *file = source__file_name(functions[i]->source ?: "");

		g_hash_table_insert(files, (char *)file,
				    g_hash_table_contains(files, file) ? NULL : functions[i]);
	}
	for (size_t i = 0; i < nr; i++) {
		const char *file = source__file_name(functions[i]->source ?: "");
		const struct profile_symbol *symbol = functions[i]->symbol;
		g_autofree char *place = functions[i]->by_declaration ?
					 g_strdup_printf("%s:%u", file, symbol->line) :
					 g_strdup_printf("0x%" PRIx64, symbol->addr);

		functions[i]->qualifier = *file && g_hash_table_lookup(files, file) ?
					  file : g_intern_string(place);
	}
}

static int by_name_and_binary(const void *left, const void *right)
{
	const struct function *a = *(void *const *)left, *b = *(void *const *)right;

	/* Equal names have one address. */
	return (a->symbol->name > b->symbol->name) - (a->symbol->name < b->symbol->name) ?:
	       (a->binary > b->binary) - (a->binary < b->binary) ?:
	       a->by_declaration - b->by_declaration;
}

struct indexer {
	struct functions *functions;
	GHashTable *evidence;	/* struct function -> the location that gave its source */
};

static void index_location(const struct profile_location *location, void *arg)
{
	const struct profile_location *best;
	const struct indexer *indexer = arg;
	struct function *function;

	if (!location->symbol)
		return;
	function = functions__find(indexer->functions, location);
	best = g_hash_table_lookup(indexer->evidence, function);
	if (!best)
		g_ptr_array_add(indexer->functions->index, function);
	if (!best || is_better_evidence(location, best)) {
		g_hash_table_insert(indexer->evidence, function, (void *)location);
		function->source = function->symbol->source ?: location->source;
	}
}

const GPtrArray *functions__index(struct functions *functions, const struct profile *profile)
{
	g_autoptr(GHashTable) evidence = g_hash_table_new(NULL, NULL);
	GPtrArray *index;

	if (functions->index)
		return functions->index;
	index = g_ptr_array_new();
	functions->index = index;
	profile__each_location(profile, index_location, &(struct indexer){ functions, evidence });

	g_ptr_array_sort(index, by_name_and_binary);
	for (guint first = 0, end = 1; first < index->len; first = end++) {
		while (end < index->len && !by_name_and_binary(&index->pdata[first], &index->pdata[end]))
			end++;
		if (end - first > 1)
			functions__qualify((struct function **)index->pdata + first, end - first);
	}
	return index;
}

char *function__label(const struct function *function)
{
	const char *binary = function->binary->name;
	bool bracketed = *binary == '[' && g_str_has_suffix(binary, "]");

	if (!function->symbol && function->unnamed_addr)
		return g_strdup_printf("[%.*s+0x%" PRIx64 "]", (int)strlen(binary) - 2 * bracketed,
				       binary + bracketed, function->unnamed_addr);
	if (!function->symbol)
		return *binary == '[' ? g_strdup(binary) : g_strconcat("[", binary, "]", NULL);
	if (function->qualifier)
		return g_strdup_printf("%s (%s)", function->symbol->name, function->qualifier);
	if (function->shares_name)
		return g_strdup_printf("%s (%.*s)", function->symbol->name,
				       (int)strlen(binary) - 2 * bracketed, binary + bracketed);
	return g_strdup(function->symbol->name);
}
