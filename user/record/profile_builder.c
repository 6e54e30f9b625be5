// SPDX-License-Identifier: GPL-2.0
#include "base/tuples.h"
#include "record/profile_builder.h"
#include "record/symbol_rows.h"

/* Past this many, rows are forgotten and written again when needed. Readers merge them. */
#define MAX_REMEMBERED	(1 << 18)

struct profile_builder {
	struct symbolizer_client client;
	struct unwinder_client unwinder_client;
	struct writer *writer;
	struct unwinder *unwinder;
	struct symbolizer *symbolizer;
	struct dsos *dsos;

	GHashTable *rows;	/* a tuple that starts with an enum row_kind -> the row's id */
	struct symbol_rows *symbols;
	GHashTable *binaries;	/* a binary id -> the status that it was written with */
	GHashTable *sums;	/* of this interval */
	uint64_t last_id;
	uint64_t interval, kernel_version;
	bool has_ended;		/* no more intervals will end */

	/* Each maps a struct dso to a GArray of struct symbol_query. */
	GHashTable *new_locations;	/* not submitted yet */
	GHashTable *unnamed;		/* generated code that had no symbol */
	size_t nr_unnamed;
};

enum row_kind { ROW_LOCATION, ROW_FRAME };

static GHashTable *new_queries(void)
{
	return g_hash_table_new_full(NULL, NULL, (GDestroyNotify)dso__put,
				     (GDestroyNotify)g_array_unref);
}

static bool new_row(struct profile_builder *profile, const struct tuple *key, uint64_t *id)
{
	bool is_new;
	uint64_t *kept = tuples__get(profile->rows, key, sizeof(*kept), &is_new);

	if (is_new)
		*kept = ++profile->last_id;
	*id = *kept;
	return is_new;
}

static void put_binary(struct profile_builder *profile, const struct dso *dso,
		       enum symbols_status status)
{
	const struct identity *identity = &dso->identity;

	writer__put_binary(profile->writer, &(struct binary_row){
		.id = dso->binary_id,
		.path = dso__name(dso),
		.kind = dso->kind,
		.status = status,
		.build_id = identity->build_id.bytes,
		.build_id_len = identity->build_id.len,
		.content_id = identity->has_content_id ? identity->content_id : NULL,
	});
}

/* SYMBOLS_PENDING never replaces another status. */
static void use_binary(struct profile_builder *profile, const struct dso *dso,
		       enum symbols_status status)
{
	bool is_new;
	enum symbols_status *written = tuples__get(profile->binaries, TUPLE(dso->binary_id),
						   sizeof(*written), &is_new);

	if (is_new || (status != SYMBOLS_PENDING && status != *written)) {
		put_binary(profile, dso, status);
		*written = status;
	}
}

static void add_query(GHashTable *queries, struct dso *dso, const struct symbol_query *query)
{
	GArray *array = g_hash_table_lookup(queries, dso);

	if (!array) {
		array = g_array_new(FALSE, FALSE, sizeof(*query));
		g_hash_table_insert(queries, dso__get(dso), array);
	}
	g_array_append_vals(array, query, 1);
}

static void on_result(struct symbolizer_client *client, const struct symbol_result *result)
{
	struct profile_builder *profile = (struct profile_builder *)client;
	const struct addr_info *info = &result->named.info;
	struct dso *dso = result->dso;

	/* Only kallsyms can tell which part of the kernel an address is in. */
	if (info->module)
		dso = dsos__kernel(profile->dsos, info->module, false);
	use_binary(profile, dso, result->status);
	symbol_rows__put(profile->symbols, result->query.location, dso->binary_id,
			 result->query.offset, &result->named);
	if (!info->symbol && !result->is_final && profile->nr_unnamed++ < MAX_REMEMBERED)
		add_query(profile->unnamed, dso, &result->query);
}

/* A JIT compiler reuses its memory, so its addresses are looked up again in each interval. */
static uint64_t version_of(const struct profile_builder *profile, const struct dso *dso)
{
	return dso->kind == BINARY_JIT ? profile->interval :
	       dso->kind == BINARY_KERNEL ? profile->kernel_version : 0;
}

static uint64_t use_location(struct profile_builder *profile, struct dso *dso, uint64_t offset,
			     uint64_t time)
{
	struct location_row row = {
		.binary = dso->binary_id,
		.offset = offset,
		.resolved = dso->kind == BINARY_UNKNOWN,
		.addr = offset,
	};

	if (!new_row(profile, TUPLE(ROW_LOCATION, row.binary, offset, version_of(profile, dso)),
		     &row.id))
		return row.id;
	use_binary(profile, dso, row.resolved ? dso->why_no_copy : SYMBOLS_PENDING);
	writer__put_location(profile->writer, &row);
	if (!row.resolved)
		add_query(profile->new_locations, dso, &(struct symbol_query){ row.id, offset, time });
	return row.id;
}

/* Returns the innermost frame. */
static uint64_t use_frames(struct profile_builder *profile, const struct callchain *callchain,
			   uint64_t time)
{
	uint64_t frame = 0;

	for (unsigned int i = callchain->nr; i--;) {
		const struct callchain_entry *entry = &callchain->entries[i];
		uint64_t location = use_location(profile, entry->dso, entry->offset, time);
		uint64_t caller = frame;

		if (new_row(profile, TUPLE(ROW_FRAME, caller, location), &frame))
			writer__add_frame(profile->writer, frame, caller, location);
	}
	return frame;
}

static void submit(struct profile_builder *profile, GHashTable **queries)
{
	g_autoptr(GHashTable) taken = *queries;
	GHashTableIter iter;
	void *dso, *array;

	/* A result may come at once, and add a query. */
	*queries = new_queries();
	g_hash_table_iter_init(&iter, taken);
	while (g_hash_table_iter_next(&iter, &dso, &array))
		symbolizer__submit(profile->symbolizer, &profile->client, dso, array);
}

static void flush(struct profile_builder *profile)
{
	struct sample_row *sum;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, profile->sums);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&sum))
		writer__add_samples(profile->writer, sum);
	g_hash_table_remove_all(profile->sums);
	submit(profile, &profile->new_locations);
}

static void on_callchain(struct unwinder_client *client, const struct sample_row *row,
			 const struct callchain *callchain)
{
	struct profile_builder *profile =
		G_STRUCT_MEMBER_P(client, -G_STRUCT_OFFSET(struct profile_builder, unwinder_client));
	uint64_t frame = use_frames(profile, callchain, row->time);
	uint64_t kind = row->profile * NR_STACK_ENDS + row->stack_end;
	bool is_new;
	struct sample_row *sum = tuples__get(profile->sums,
					     TUPLE(row->thread, row->cgroup, frame, kind),
					     sizeof(*sum), &is_new);

	if (is_new) {
		*sum = *row;
		sum->frame = frame;
	} else {
		sum->count += row->count;
		sum->period += row->period;
	}

	if (g_hash_table_size(profile->rows) + g_hash_table_size(profile->sums) > MAX_REMEMBERED) {
		flush(profile);
		g_hash_table_remove_all(profile->rows);
	}
	if (profile->has_ended && !client->nr_waiting)
		flush(profile);
}

void profile_builder__add(struct profile_builder *profile, struct process *process,
			  const struct sample_event *sample, const struct sample_row *row)
{
	unwinder__submit(profile->unwinder, &profile->unwinder_client, process, sample, row);
}

/* A runtime may write its map only as it exits. After that, its container can be let go. */
static gboolean retry_if_exited(void *dso, void *data, void *arg)
{
	struct profile_builder *profile = arg;
	GArray *queries = data;

	if (!((struct dso *)dso)->has_exited)
		return FALSE;
	profile->nr_unnamed -= MIN(profile->nr_unnamed, queries->len);
	for (guint i = 0; i < queries->len; i++)
		add_query(profile->new_locations, dso, &g_array_index(queries, struct symbol_query, i));
	return TRUE;
}

void profile_builder__end_interval(struct profile_builder *profile)
{
	g_hash_table_foreach_remove(profile->unnamed, retry_if_exited, profile);
	flush(profile);
	profile->interval++;
}

void profile_builder__forget_kernel(struct profile_builder *profile)
{
	profile->kernel_version++;
}

void profile_builder__retry_unnamed(struct profile_builder *profile)
{
	profile->has_ended = true;
	profile->nr_unnamed = 0;
	submit(profile, &profile->unnamed);
}

bool profile_builder__is_waiting(const struct profile_builder *profile)
{
	return profile->client.nr_jobs || profile->unwinder_client.nr_waiting;
}

struct profile_builder *profile_builder__new(struct writer *writer, struct symbolizer *symbolizer,
					     struct unwinder *unwinder, struct dsos *dsos)
{
	struct profile_builder *profile = g_new0(struct profile_builder, 1);

	profile->client.fn = on_result;
	profile->unwinder_client.fn = on_callchain;
	profile->unwinder = unwinder;
	profile->writer = writer;
	profile->symbolizer = symbolizer;
	profile->dsos = dsos;
	profile->binaries = tuples__new();
	profile->rows = tuples__new();
	profile->symbols = symbol_rows__new(writer, 0);
	profile->sums = tuples__new();
	profile->new_locations = new_queries();
	profile->unnamed = new_queries();
	return profile;
}

void profile_builder__free(struct profile_builder *profile)
{
	profile->has_ended = true;
	unwinder__flush(profile->unwinder, &profile->unwinder_client);
	symbolizer__cancel(profile->symbolizer, &profile->client);
	g_hash_table_unref(profile->unnamed);
	g_hash_table_unref(profile->new_locations);
	g_hash_table_unref(profile->sums);
	symbol_rows__free(profile->symbols);
	g_hash_table_unref(profile->rows);
	g_hash_table_unref(profile->binaries);
	g_free(profile);
}
