// SPDX-License-Identifier: GPL-2.0
#include "base/tuples.h"
#include "views/diff/functions.h"

struct functions {
	GStringChunk *names;
	GHashTable *functions, *bodies, *by_symbol;
};

struct functions *functions__new(void)
{
	struct functions *functions = g_new(struct functions, 1);

	functions->names = g_string_chunk_new(16384);
	functions->functions = tuples__new();
	functions->bodies = tuples__new();
	functions->by_symbol = g_hash_table_new(NULL, NULL);
	return functions;
}

void functions__free(struct functions *functions)
{
	g_hash_table_unref(functions->by_symbol);
	g_hash_table_unref(functions->bodies);
	g_hash_table_unref(functions->functions);
	g_string_chunk_free(functions->names);
	g_free(functions);
}

static void add_to_body(struct body *body, enum side side, const struct profile_symbol *symbol)
{
	const struct profile_symbol *other = body->symbol[!side];
	struct function *function = body->function;

	if (body->symbol[side])
		return;
	body->symbol[side] = symbol;
	if (!other) {
		function->nr_alone[side]++;
		return;
	}
	function->nr_alone[!side]--;
	function->paired = true;
	body->moved = other->addr != symbol->addr;
	function->moved |= body->moved;
}

void functions__add(struct functions *functions, enum side side, const struct binary_pair *binary,
		    const struct profile_symbol *symbol)
{
	struct function *function;
	struct body *body;
	const char *name;
	uint64_t identity;

	if (functions__find(functions, symbol))
		return;
	name = g_string_chunk_insert_const(functions->names, symbol->name);
	function = tuples__get(functions->functions, TUPLE(WORD(binary), WORD(name)),
			       sizeof(*function), NULL);
	function->name = symbol->name;
	function->binary = binary;

	/* One build of the kernel is at a new address after each boot. */
	if (!binary->one_build)
		identity = symbol->code_hash;
	else
		identity = symbol->binary->kind == BINARY_KERNEL ? symbol->size : symbol->addr;
	function->unhashed |= !binary->one_build && !identity;

	body = tuples__get(functions->bodies, TUPLE(WORD(function), identity), sizeof(*body), NULL);
	body->function = function;
	add_to_body(body, side, symbol);
	g_hash_table_insert(functions->by_symbol, (void *)symbol, body);
}

const struct body *functions__find(const struct functions *functions,
				   const struct profile_symbol *symbol)
{
	return g_hash_table_lookup(functions->by_symbol, symbol);
}

enum code_fate function__fate(const struct function *function)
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

enum code_fate body__fate(const struct body *body)
{
	enum code_fate fate = function__fate(body->function);

	if (fate == CODE_UNKNOWN)
		return fate;
	if (!body->symbol[OLD] || !body->symbol[NEW])
		return fate == CODE_CHANGED ? fate : CODE_NOT_COMPARED;
	return body->moved && !body->function->binary->one_build ? CODE_MOVED : CODE_SAME;
}
