// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "symbols/reply.h"

/* Names are cut to this length. Only C++ templates make longer ones. */
#define MAX_NAME	4096

/*
 * A status, a list of numbers, and the strings that some of those numbers index, from 1. Each
 * string is sent and demangled once, since inlined code repeats a few names very often.
 */
#define REPLY_TYPE	"(uatas)"

struct reply_builder {
	bool demangle;
	GArray *numbers;
	GPtrArray *texts;
	GHashTable *plain, *demangled;	/* a string -> the index of its text */
};

struct reply {
	GVariant *numbers_value, *texts_value;
	const uint64_t *numbers;
	const char **texts;
	gsize nr_numbers, nr_texts;
};

struct reply_builder *reply_builder__new(bool demangle)
{
	struct reply_builder *builder = g_new(struct reply_builder, 1);

	builder->demangle = demangle;
	builder->numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	builder->texts = g_ptr_array_new_with_free_func(g_free);
	builder->plain = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	builder->demangled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return builder;
}

static void put_number(struct reply_builder *builder, uint64_t number)
{
	g_array_append_val(builder->numbers, number);
}

static void put_text(struct reply_builder *builder, const char *text, bool demangle)
{
	GHashTable *indexes = demangle ? builder->demangled : builder->plain;
	gsize index = text ? GPOINTER_TO_SIZE(g_hash_table_lookup(indexes, text)) : 0;

	if (text && !index) {
		g_autofree char *shown = demangle ? symbol__demangle(text) : g_strdup(text);

		shown[strnlen(shown, MAX_NAME)] = '\0';
		g_ptr_array_add(builder->texts, text__to_utf8(shown));
		index = builder->texts->len;
		g_hash_table_insert(indexes, g_strdup(text), GSIZE_TO_POINTER(index));
	}
	put_number(builder, index);
}

static void put_line(struct reply_builder *builder, const struct source_line *source)
{
	put_text(builder, source->path, false);
	put_number(builder, source->line);
}

void reply_builder__add(struct reply_builder *builder, const struct addr_info *info)
{
	put_number(builder, info->addr);
	put_text(builder, info->symbol, false);
	put_text(builder, info->symbol, builder->demangle);
	put_number(builder, info->start);
	put_number(builder, info->size);
	put_number(builder, info->code_hash);
	put_line(builder, &info->source);
	put_line(builder, &info->declared);
	put_text(builder, info->module, false);
	put_number(builder, info->nr_inlined);
	for (unsigned int i = 0; i < info->nr_inlined; i++) {
		put_text(builder, info->inlined[i].symbol, false);
		put_text(builder, info->inlined[i].symbol, builder->demangle);
		put_line(builder, &info->inlined[i].declared);
		put_line(builder, &info->inlined[i].called);
	}
}

GVariant *reply_builder__end(struct reply_builder *builder, enum symbols_status status)
{
	GVariant *reply = g_variant_new("(u@at@as)", status,
		g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, builder->numbers->data,
					  builder->numbers->len, sizeof(uint64_t)),
		g_variant_new_strv((const char **)builder->texts->pdata, builder->texts->len));

	g_array_unref(builder->numbers);
	g_ptr_array_unref(builder->texts);
	g_hash_table_unref(builder->plain);
	g_hash_table_unref(builder->demangled);
	g_free(builder);
	return g_variant_ref_sink(reply);
}

struct reply *reply__new(const void *bytes, size_t size, enum symbols_status *status)
{
	g_autoptr(GBytes) aligned = g_bytes_new(bytes, size);
	g_autoptr(GVariant) value = g_variant_new_from_bytes(G_VARIANT_TYPE(REPLY_TYPE), aligned,
							     FALSE);
	struct reply *reply = g_new(struct reply, 1);
	uint32_t number;

	g_variant_get(value, "(u@at@as)", &number, &reply->numbers_value, &reply->texts_value);
	*status = number < NR_SYMBOLS_STATUSES ? number : SYMBOLS_FAILED;
	reply->numbers = g_variant_get_fixed_array(reply->numbers_value, &reply->nr_numbers,
						   sizeof(uint64_t));
	reply->texts = g_variant_get_strv(reply->texts_value, &reply->nr_texts);
	return reply;
}

void reply__free(struct reply *reply)
{
	g_free((void *)reply->texts);
	g_variant_unref(reply->texts_value);
	g_variant_unref(reply->numbers_value);
	g_free(reply);
}

static uint64_t get_number(struct reply *reply)
{
	if (!reply->nr_numbers)
		return 0;
	reply->nr_numbers--;
	return *reply->numbers++;
}

static const char *get_text(struct reply *reply)
{
	uint64_t index = get_number(reply) - 1;

	return index < reply->nr_texts ? reply->texts[index] : NULL;
}

static void get_line(struct reply *reply, struct source_line *source)
{
	source->path = get_text(reply);
	source->line = get_number(reply);
}

bool reply__next(struct reply *reply, struct named_info *named)
{
	struct addr_info *info = &named->info;

	if (!reply->nr_numbers)
		return false;
	info->addr = get_number(reply);
	info->symbol = get_text(reply);
	named->name = get_text(reply) ?: info->symbol;
	info->start = get_number(reply);
	info->size = get_number(reply);
	info->code_hash = get_number(reply);
	get_line(reply, &info->source);
	get_line(reply, &info->declared);
	info->module = get_text(reply);
	info->nr_inlined = get_number(reply) % (INLINE_DEPTH_MAX + 1);
	info->inlined = named->calls;
	for (unsigned int i = 0; i < info->nr_inlined; i++) {
		named->calls[i].symbol = get_text(reply) ?: "";
		named->inlined_names[i] = get_text(reply) ?: "";
		get_line(reply, &named->calls[i].declared);
		get_line(reply, &named->calls[i].called);
	}
	return true;
}
