// SPDX-License-Identifier: GPL-2.0
/*
 * pprof's format. Protobuf merges messages that follow one another, so each element is written at
 * once as a profile of its own, and none is kept in memory.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/library.h"
#include "base/text.h"
#include "base/tuples.h"
#include "base/units.h"
#include "views/export/pprof.pb-c.h"
#include "views/export/stacks.h"

/* Processes map a file at many addresses. The export makes up one for each file, this far apart. */
#define FILE_SPACING (1ULL << 36)

struct mapping {
	Pprof__Mapping message;
	uint64_t base;		/* added to an offset */
	uint64_t weight;	/* the samples in it, if it is a program and not a library */
};

struct pprof {
	ProtobufCBuffer buffer;
	gzFile file;
	const struct stacks *stacks;
	GHashTable *strings;	/* text -> index */
	GHashTable *functions, *locations, *binaries;
	GPtrArray *mappings;
	uint64_t *code_ids;	/* by a location's index; 0 until it is written */
	uint64_t nr_locations;
};

static void append(ProtobufCBuffer *buffer, size_t len, const uint8_t *bytes)
{
	gzfwrite(bytes, 1, len, ((struct pprof *)buffer)->file);
}

#define MESSAGE(type, ...) { PROTOBUF_C_MESSAGE_INIT(&pprof__##type##__descriptor), __VA_ARGS__ }

#define write_fields(pprof, ...) \
	pprof__profile__pack_to_buffer(&(Pprof__Profile)MESSAGE(profile, __VA_ARGS__), \
				       &(pprof)->buffer)

#define write_element(pprof, field, element) \
	write_fields(pprof, .n_##field = 1, .field = (typeof(element)[]){ element })

static int64_t string_of(struct pprof *pprof, const char *text)
{
	void *index;
	char *safe;

	/* Most texts need no escapes, and have been seen before. */
	if (g_hash_table_lookup_extended(pprof->strings, text ?: "", NULL, &index))
		return GPOINTER_TO_SIZE(index);
	safe = text__printable(text ?: "");
	if (g_hash_table_lookup_extended(pprof->strings, safe, NULL, &index)) {
		g_free(safe);
		return GPOINTER_TO_SIZE(index);
	}
	index = GSIZE_TO_POINTER(g_hash_table_size(pprof->strings));
	g_hash_table_insert(pprof->strings, safe, index);
	write_element(pprof, strings, safe);
	return GPOINTER_TO_SIZE(index);
}

/* Numbers the keys of @table from 1. */
static uint64_t id_of(GHashTable *table, const struct tuple *key, bool *is_new)
{
	uint64_t *id = tuples__get(table, key, sizeof(*id), is_new);

	if (*is_new)
		*id = g_hash_table_size(table);
	return *id;
}

static uint64_t function_of(struct pprof *pprof, const char *name, const char *linkage_name,
			    const char *source, unsigned int start_line)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	bool is_new;

	function.name = string_of(pprof, name);
	/* pprof takes a name that equals its linkage name for C++, and cuts what is in brackets. */
	if (g_strcmp0(name, linkage_name))
		function.linkage_name = string_of(pprof, linkage_name);
	function.source = string_of(pprof, source);
	function.start_line = start_line;
	function.id = id_of(pprof->functions,
			    TUPLE(function.name, function.linkage_name, function.source, start_line),
			    &is_new);
	if (is_new)
		write_element(pprof, functions, &function);
	return function.id;
}

static struct mapping *mapping_of(struct pprof *pprof, const struct profile_binary *binary)
{
	bool is_new, has_offsets = binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO;
	struct mapping *mapping =
		tuples__get(pprof->binaries, TUPLE(WORD(binary)), sizeof(*mapping), &is_new);

	if (!is_new)
		return mapping;
	g_ptr_array_add(pprof->mappings, mapping);
	pprof__mapping__init(&mapping->message);
	mapping->message.id = pprof->mappings->len;
	mapping->base = has_offsets ? mapping->message.id * FILE_SPACING : 0;
	mapping->message.start = mapping->base ?: UINT64_MAX;
	mapping->message.path = string_of(pprof, binary->path);
	mapping->message.build_id = string_of(pprof, binary->build_id);
	/* Otherwise pprof would symbolize the addresses again, from whichever file has that path now. */
	mapping->message.has_functions = true;
	return mapping;
}

/* Go's profile-guided optimization finds a call by its distance from the function's first line. */
static Pprof__Line *new_line(struct pprof *pprof, const struct profile_location *code)
{
	g_autofree char *name = function__label(samples__function(pprof->stacks->samples, code));
	const struct profile_symbol *symbol = code->symbol;
	Pprof__Line *line = g_new(Pprof__Line, 1);

	pprof__line__init(line);
	line->number = code->line;
	line->function = function_of(pprof, name, symbol ? symbol->linkage_name : NULL, code->source,
				     symbol ? symbol->line : 0);
	return line;
}

static void write_code(struct pprof *pprof, const struct profile_location *code, uint64_t id)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	struct mapping *mapping = mapping_of(pprof, code->binary);
	Pprof__Mapping *range = &mapping->message;
	Pprof__Location location = MESSAGE(location, .id = id, .mapping = range->id,
					   .address = mapping->base + code->offset);

	for (const struct profile_location *at = code->innermost; at; at = at->inlined_into)
		g_ptr_array_add(lines, new_line(pprof, at));
	location.n_lines = lines->len;
	location.lines = (Pprof__Line **)lines->pdata;
	write_element(pprof, locations, &location);

	range->start = MIN(range->start, location.address);
	range->end = MAX(range->end, location.address + 1);
	range->has_sources |= code->source != NULL;
	range->has_lines |= code->line != 0;
	range->has_inlined |= lines->len > 1;
}

static uint64_t location_of_code(struct pprof *pprof, const struct profile_location *code)
{
	uint64_t *id = &pprof->code_ids[code->index];

	if (!*id) {
		*id = ++pprof->nr_locations;
		write_code(pprof, code, *id);
	}
	return *id;
}

/* For a frame that is no code. */
static uint64_t location_of_name(struct pprof *pprof, const char *name)
{
	Pprof__Line line = MESSAGE(line, .function = function_of(pprof, name, NULL, NULL, 0));
	Pprof__Location location = MESSAGE(location, .n_lines = 1, .lines = (Pprof__Line *[]){ &line });
	uint64_t *id = tuples__get(pprof->locations, TUPLE(line.function), sizeof(*id), NULL);

	if (!*id) {
		*id = ++pprof->nr_locations;
		location.id = *id;
		write_element(pprof, locations, &location);
	}
	return *id;
}

static void add_location(GArray *ids, uint64_t id)
{
	g_array_append_val(ids, id);
}

/* A stack of counts has no code. Its frames are the thread's name and its cgroups. */
static GArray *locations_of(struct pprof *pprof, const struct stack *stack)
{
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	for (const struct profile_frame *frame = stack->frame; frame; frame = frame->caller)
		add_location(ids, location_of_code(pprof, frame->location));
	if (stack->mark)
		add_location(ids, location_of_name(pprof, stack->mark));
	if (stack->frame)
		return ids;
	if (stack->thread.id)
		add_location(ids, location_of_name(pprof, comm__label(stack->thread.comm)));
	for (const struct cgroup *cgroup = stack->cgroup; cgroup; cgroup = cgroup->parent) {
		g_autofree char *path = cgroup__label(cgroup);

		add_location(ids, location_of_name(pprof, path));
	}
	return ids;
}

static void add_label(struct pprof *pprof, GPtrArray *labels, const char *key, const char *text,
		      int64_t number)
{
	Pprof__Label *label;

	if (!text && !number)
		return;
	label = g_new(Pprof__Label, 1);
	pprof__label__init(label);
	label->key = string_of(pprof, key);
	label->text = string_of(pprof, text);
	label->number = number;
	g_ptr_array_add(labels, label);
}

static GPtrArray *labels_of(struct pprof *pprof, const struct stack *stack)
{
	GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
	const GPtrArray *quantities = pprof->stacks->quantities;
	g_autofree char *cgroup = cgroup__label(stack->cgroup);

	add_label(pprof, labels, "cgroup", cgroup, 0);
	add_label(pprof, labels, "comm", stack->thread.comm, 0);
	add_label(pprof, labels, "pid", NULL, stack->thread.pid);
	add_label(pprof, labels, "tid", NULL, stack->thread.tid);
	for (guint i = 0; i < quantities->len; i++)
		if (!stack->values[i].counted || stack->values[i].coverage < 1)
			add_label(pprof, labels, stack->values[i].counted ? "estimated" : "not_counted",
				  quantities->pdata[i], 0);
	return labels;
}

static void write_sample(const struct stack *stack, void *arg)
{
	struct pprof *pprof = arg;
	const struct profile_binary *binary = stack->frame ? stack->frame->location->binary : NULL;
	unsigned int nr_values = pprof->stacks->quantities->len;
	g_autoptr(GArray) locations = locations_of(pprof, stack);
	g_autoptr(GPtrArray) labels = labels_of(pprof, stack);
	g_autofree int64_t *values = g_new(int64_t, nr_values);
	Pprof__Sample sample = MESSAGE(sample,
		.n_locations = locations->len, .locations = (uint64_t *)locations->data,
		.n_values = nr_values, .values = values,
		.n_labels = labels->len, .labels = (Pprof__Label **)labels->pdata);

	for (unsigned int i = 0; i < nr_values; i++)
		values[i] = stack->values[i].counted ? stack->values[i].count : 0;
	write_element(pprof, samples, &sample);
	if (binary && binary->kind == BINARY_FILE && !strstr(binary->name, ".so"))
		mapping_of(pprof, binary)->weight += values[0];
}

static int heaviest_first(const void *a, const void *b)
{
	const struct mapping *x = *(struct mapping **)a, *y = *(struct mapping **)b;

	return (x->weight < y->weight) - (x->weight > y->weight);
}

/* pprof takes the first mapping to be the main program. */
static void write_mappings(struct pprof *pprof)
{
	g_ptr_array_sort(pprof->mappings, heaviest_first);
	for (guint i = 0; i < pprof->mappings->len; i++) {
		struct mapping *mapping = pprof->mappings->pdata[i];

		write_element(pprof, mappings, &mapping->message);
	}
}

static Pprof__Quantity quantity_of(struct pprof *pprof, const char *name)
{
	Pprof__Quantity quantity = PPROF__QUANTITY__INIT;

	quantity.name = string_of(pprof, name);
	quantity.unit = string_of(pprof, event_name__is_time(name) ? "nanoseconds" : "count");
	return quantity;
}

static uint64_t meta_number(const struct recording *rec, const char *key)
{
	return g_ascii_strtoull(recording__meta(rec, key) ?: "", NULL, 10);
}

static void write_period(struct pprof *pprof, const struct recording *rec)
{
	const struct profile *profile = pprof->stacks->samples->profile;
	Pprof__Quantity quantity = quantity_of(pprof, profile->event);
	bool is_timer = profile->is_time && profile->frequency;

	write_fields(pprof, .period_quantity = &quantity,
		     .period = is_timer ? NSEC_PER_SEC / profile->frequency :
					  meta_number(rec, META_SAMPLE_PERIOD));
}

static void write_header(struct pprof *pprof, const struct export *export)
{
	const struct stacks *stacks = pprof->stacks;
	const struct recording *rec = export->query.rec;
	struct span span = export->query.span;
	uint64_t start = span.first < span.end ? recording__interval_clock(rec, span.first).start :
						 (int64_t)meta_number(rec, "start_realtime_ns");
	int64_t chosen;

	string_of(pprof, "");
	for (guint i = 0; i < stacks->quantities->len; i++) {
		Pprof__Quantity quantity = quantity_of(pprof, stacks->quantities->pdata[i]);

		write_element(pprof, quantities, &quantity);
	}
	for (guint i = 0; i < export->caveats.lines->len; i++) {
		int64_t comment = string_of(pprof, export->caveats.lines->pdata[i]);

		write_element(pprof, comments, comment);
	}
	if (stacks->samples && stacks->samples->profile->kind == PROFILE_CPU)
		write_period(pprof, rec);
	chosen = string_of(pprof, stacks->quantities->pdata[stacks->weight]);
	write_fields(pprof, .start_ns = start, .duration_ns = recording__duration(rec, export->query.span),
		     .default_quantity = chosen);
}

static void write_profile(gzFile file, const struct stacks *stacks)
{
	g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) functions = tuples__new(), locations = tuples__new();
	g_autoptr(GHashTable) binaries = tuples__new();
	g_autoptr(GPtrArray) mappings = g_ptr_array_new();
	g_autofree uint64_t *code_ids =
		stacks->samples ? g_new0(uint64_t, stacks->samples->profile->nr_locations) : NULL;
	struct pprof pprof = {
		{ append }, file, stacks, strings, functions, locations, binaries, mappings, code_ids, 0
	};

	write_header(&pprof, stacks->export);
	stacks__each(stacks, write_sample, &pprof);
	write_mappings(&pprof);
}

int export__pprof(struct export *export, GError **err)
{
	struct stacks stacks __release_stacks = {};
	gzFile file;

	if (library__load(LIBRARY_PROTOBUF, err) || stacks__init(&stacks, export, err))
		return -1;
	file = gzdopen(dup(fileno(export->out)), "w");
	if (file)
		write_profile(file, &stacks);
	if (!file || gzclose(file) != Z_OK)
		return fail(err, "cannot write the output: %s", g_strerror(errno ?: EIO));
	return 0;
}
