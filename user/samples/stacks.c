// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/tuples.h"
#include "samples/stacks.h"

/* Past this many, rows are forgotten and written again when needed. Readers merge them. */
#define MAX_REMEMBERED	(1 << 18)

struct stacks {
	struct asker asker;
	struct writer *writer;
	struct namer *namer;
	struct sampled_binary *(*module)(void *arg, const char *name);
	void *arg;

	GHashTable *rows;	/* a tuple that starts with an enum row_kind -> its id */
	GStringChunk *texts;	/* in those tuples */
	GHashTable *binaries;	/* an id -> the status that it was written with */
	GHashTable *sums;	/* of this interval */
	uint64_t last_id;
	uint64_t interval, kernel_version;

	/* Each a struct sampled_binary -> a GArray of struct question. */
	GHashTable *unasked, *unnamed;
	size_t nr_unnamed;
};

enum row_kind { ROW_SYMBOL, ROW_SOURCE, ROW_LOCATION, ROW_FRAME };

static GHashTable *new_questions(void)
{
	return g_hash_table_new_full(NULL, NULL, (GDestroyNotify)sampled_binary__put,
				     (GDestroyNotify)g_array_unref);
}

static uint64_t use_text(struct stacks *stacks, const char *text)
{
	return WORD(g_string_chunk_insert_const(stacks->texts, text));
}

static bool new_row(struct stacks *stacks, const struct tuple *key, uint64_t *id)
{
	bool is_new;
	uint64_t *kept = tuples__get(stacks->rows, key, sizeof(*kept), &is_new);

	if (is_new)
		*kept = ++stacks->last_id;
	*id = *kept;
	return is_new;
}

static void put_binary(struct stacks *stacks, const struct sampled_binary *binary,
		       enum symbols_status status)
{
	const struct build_id *id = sampled_binary__build_id(binary);
	const struct copy *copy = binary->copy;

	writer__put_binary(stacks->writer, &(struct binary_row){
		.id = binary->id,
		.path = binary->path,
		.kind = binary->kind,
		.status = status,
		.build_id = id->bytes,
		.build_id_len = id->len,
		.content_id = copy && copy->has_content_id ? copy->content_id : NULL,
	});
}

/* SYMBOLS_PENDING never replaces another status. */
static void use_binary(struct stacks *stacks, const struct sampled_binary *binary,
		       enum symbols_status status)
{
	bool is_new;
	enum symbols_status *written = tuples__get(stacks->binaries, TUPLE(binary->id),
						   sizeof(*written), &is_new);

	if (is_new || (status != SYMBOLS_PENDING && status != *written)) {
		put_binary(stacks, binary, status);
		*written = status;
	}
}

static uint64_t use_symbol(struct stacks *stacks, uint64_t binary, const struct answer *answer)
{
	const struct place *place = &answer->place;
	struct symbol_row row = {
		.binary = binary,
		.name = answer->name,
		.linkage_name = strcmp(answer->name, place->symbol) ? place->symbol : NULL,
		.addr = place->start,
		.size = place->size,
		.code_hash = place->code_hash,
	};

	if (new_row(stacks, TUPLE(ROW_SYMBOL, binary, row.addr, use_text(stacks, row.name)), &row.id))
		writer__add_symbol(stacks->writer, &row);
	return row.id;
}

static uint64_t use_source(struct stacks *stacks, const char *path)
{
	uint64_t id;

	if (new_row(stacks, TUPLE(ROW_SOURCE, use_text(stacks, path)), &id))
		writer__add_source(stacks->writer, id, path);
	return id;
}

static void add_question(GHashTable *questions, struct sampled_binary *binary,
			 const struct question *question)
{
	GArray *array = g_hash_table_lookup(questions, binary);

	if (!array) {
		array = g_array_new(FALSE, FALSE, sizeof(*question));
		g_hash_table_insert(questions, sampled_binary__get(binary), array);
	}
	g_array_append_vals(array, question, 1);
}

static void on_answer(struct asker *asker, const struct answer *answer)
{
	const struct place *place = &answer->place;
	struct sampled_binary *binary = answer->binary;
	struct stacks *stacks = (struct stacks *)asker;

	if (place->module)
		binary = stacks->module(stacks->arg, place->module);
	use_binary(stacks, binary, answer->status);
	writer__put_location(stacks->writer, &(struct location_row){
		.id = answer->question.location,
		.binary = binary->id,
		.offset = answer->question.offset,
		.resolved = true,
		.addr = place->addr,
		.symbol = place->symbol ? use_symbol(stacks, binary->id, answer) : 0,
		.source = place->source ? use_source(stacks, place->source) : 0,
		.line = place->line,
	});
	if (binary->kind == BINARY_JIT && !place->symbol && stacks->nr_unnamed++ < MAX_REMEMBERED)
		add_question(stacks->unnamed, binary, &answer->question);
}

/* A compiler reuses its memory, so an address is looked up in each interval that samples it. */
static uint64_t version_of(const struct stacks *stacks, const struct sampled_binary *binary)
{
	return binary->kind == BINARY_JIT ? stacks->interval :
	       binary->kind == BINARY_KERNEL ? stacks->kernel_version : 0;
}

static uint64_t use_location(struct stacks *stacks, struct sampled_binary *binary, uint64_t offset)
{
	struct location_row row = {
		.binary = binary->id,
		.offset = offset,
		.resolved = binary->kind == BINARY_UNKNOWN,
		.addr = offset,
	};

	if (!new_row(stacks, TUPLE(ROW_LOCATION, binary->id, offset, version_of(stacks, binary)),
		     &row.id))
		return row.id;
	use_binary(stacks, binary, row.resolved ? binary->why_no_copy : SYMBOLS_PENDING);
	writer__put_location(stacks->writer, &row);
	if (!row.resolved)
		add_question(stacks->unasked, binary, &(struct question){ row.id, offset });
	return row.id;
}

uint64_t stacks__frame(struct stacks *stacks, uint64_t caller, struct sampled_binary *binary,
		       uint64_t offset)
{
	uint64_t location = use_location(stacks, binary, offset), id;

	if (new_row(stacks, TUPLE(ROW_FRAME, caller, location), &id))
		writer__add_frame(stacks->writer, id, caller, location);
	return id;
}

static void write_sums(struct stacks *stacks)
{
	struct sample_row *sum;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, stacks->sums);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&sum))
		writer__add_samples(stacks->writer, sum);
	g_hash_table_remove_all(stacks->sums);
}

static void ask(struct stacks *stacks, GHashTable **questions)
{
	g_autoptr(GHashTable) asked = *questions;
	GHashTableIter iter;
	void *binary, *array;

	/* An answer may come at once, and add a question. */
	*questions = new_questions();
	g_hash_table_iter_init(&iter, asked);
	while (g_hash_table_iter_next(&iter, &binary, &array))
		namer__ask(stacks->namer, &stacks->asker, binary, array);
}

static void forget_rows(struct stacks *stacks)
{
	g_hash_table_remove_all(stacks->rows);
	g_string_chunk_clear(stacks->texts);
}

void stacks__count(struct stacks *stacks, const struct sample_row *row)
{
	bool is_new;
	struct sample_row *sum = tuples__get(stacks->sums, TUPLE(row->thread, row->cgroup, row->frame),
					     sizeof(*sum), &is_new);

	if (is_new) {
		*sum = *row;
	} else {
		sum->count += row->count;
		sum->period += row->period;
	}
	if (g_hash_table_size(stacks->rows) + g_hash_table_size(stacks->sums) > MAX_REMEMBERED) {
		write_sums(stacks);
		ask(stacks, &stacks->unasked);
		forget_rows(stacks);
	}
}

void stacks__close_interval(struct stacks *stacks)
{
	write_sums(stacks);
	ask(stacks, &stacks->unasked);
	stacks->interval++;
}

void stacks__forget_kernel(struct stacks *stacks)
{
	stacks->kernel_version++;
}

void stacks__ask_again(struct stacks *stacks)
{
	stacks->nr_unnamed = 0;
	ask(stacks, &stacks->unnamed);
}

bool stacks__await_names(const struct stacks *stacks)
{
	return stacks->asker.nr_jobs;
}

struct writer *stacks__writer(const struct stacks *stacks)
{
	return stacks->writer;
}

struct stacks *stacks__new(struct writer *writer, struct namer *namer,
			   struct sampled_binary *(*module)(void *arg, const char *name), void *arg)
{
	struct stacks *stacks = g_new0(struct stacks, 1);

	stacks->asker.fn = on_answer;
	stacks->writer = writer;
	stacks->namer = namer;
	stacks->module = module;
	stacks->arg = arg;
	stacks->binaries = tuples__new();
	stacks->rows = tuples__new();
	stacks->texts = g_string_chunk_new(16384);
	stacks->sums = tuples__new();
	stacks->unasked = new_questions();
	stacks->unnamed = new_questions();
	return stacks;
}

void stacks__free(struct stacks *stacks)
{
	if (!stacks)
		return;
	namer__cancel(stacks->namer, &stacks->asker);
	g_hash_table_unref(stacks->unnamed);
	g_hash_table_unref(stacks->unasked);
	g_hash_table_unref(stacks->sums);
	g_string_chunk_free(stacks->texts);
	g_hash_table_unref(stacks->rows);
	g_hash_table_unref(stacks->binaries);
	g_free(stacks);
}
