// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/text.h"
#include "query/losses.h"
#include "views/report/maps.h"

#define CONTENT_DIGITS_SHOWN 32

/* A file as it is printed. Rows of the recording with the same @key are one file. */
struct shown_file {
	const struct file_row *row;
	char *device, *build_id, *content_id, *identity, *key;
	uint64_t mappings;
};

struct maps {
	struct recording *rec;
	const struct maps_options *opts;
	struct listing *listing;
	GHashTable *rows;	/* the recording's files, by id */
	GHashTable *by_row, *by_key;
	GPtrArray *files;
};

static void free_file(void *data)
{
	struct shown_file *file = data;

	g_free(file->device);
	g_free(file->build_id);
	g_free(file->content_id);
	g_free(file->identity);
	g_free(file->key);
	g_free(file);
}

static struct shown_file *new_file(const struct file_row *row)
{
	struct shown_file *file = g_new0(struct shown_file, 1);
	const char *status = file_status_names[row->status];

	file->row = row;
	file->device = g_strdup_printf("%u:%u", row->dev_major, row->dev_minor);
	if (row->build_id)
		file->build_id = text__hex(row->build_id, row->build_id_len);
	if (row->content_id)
		file->content_id = text__hex(row->content_id, CONTENT_ID_SIZE);

	if (file->build_id)
		file->identity = g_strdup(file->build_id);
	else if (file->content_id)
		file->identity = g_strdup_printf("content:%.*s", CONTENT_DIGITS_SHOWN,
						 file->content_id);
	else
		file->identity = g_strdup_printf("[%s]", status);
	file->key = g_strdup_printf("%s\n%s %s %s %s %" PRIu64, row->path ?: "", file->identity,
				    file->content_id ?: "", status, file->device, row->inode);
	return file;
}

/* NULL if the mapping's file is not described. */
static struct shown_file *file_of(struct maps *maps, const struct mapping_row *mapping)
{
	struct file_row *row = g_hash_table_lookup(maps->rows, &mapping->file);
	struct shown_file *file = g_hash_table_lookup(maps->by_row, row), *same;

	if (file || !row)
		return file;
	file = new_file(row);
	same = g_hash_table_lookup(maps->by_key, file->key);
	if (same) {
		free_file(file);
		file = same;
	} else {
		g_hash_table_insert(maps->by_key, file->key, file);
		g_ptr_array_add(maps->files, file);
	}
	g_hash_table_insert(maps->by_row, row, file);
	return file;
}

static void add_file_columns(struct listing *listing)
{
	listing__column(listing, "build id", COLUMN_TEXT, COLUMN_TABLE_ONLY);
	listing__column(listing, "path", COLUMN_TEXT);
	listing__column(listing, "device", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "inode", COLUMN_ID, COLUMN_NO_TABLE);
	listing__column(listing, "build_id", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "build_id_len", COLUMN_ID, COLUMN_NO_TABLE);
	listing__column(listing, "content_id", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "status", COLUMN_TEXT, COLUMN_NO_TABLE);
}

static void end_with_file(struct listing *listing, const struct shown_file *file)
{
	static const struct file_row no_row = { .status = FILE_NO_FILE };
	static const struct shown_file no_file = { .row = &no_row };

	file = file ?: &no_file;
	listing__text(listing, file->identity);
	listing__text(listing, file->row->path);
	listing__text(listing, file->device);
	listing__uint(listing, file->row->inode);
	listing__text(listing, file->build_id);
	listing__uint(listing, file->row->build_id_len);
	listing__text(listing, file->content_id);
	listing__text(listing, file_status_names[file->row->status]);
	listing__end_row(listing);
}

static void add_mapping_columns(struct listing *listing)
{
	listing__column(listing, "time", COLUMN_SECONDS);
	listing__column(listing, "pid", COLUMN_ID);
	listing__column(listing, "tid", COLUMN_ID, COLUMN_NO_TABLE);
	listing__column(listing, "process_id", COLUMN_ID, COLUMN_NO_TABLE);
	listing__column(listing, "comm", COLUMN_TEXT);
	listing__column(listing, "start", COLUMN_HEX);
	listing__column(listing, "end", COLUMN_HEX, COLUMN_SPARE);
	listing__column(listing, "offset", COLUMN_HEX, COLUMN_SPARE);
	listing__column(listing, "prot", COLUMN_TEXT);
}

static void print_mapping(struct maps *maps, const struct mapping_row *row, const char *comm)
{
	struct listing *listing = maps->listing;
	const char prot[] = {
		row->prot & PROT_READ ? 'r' : '-', row->prot & PROT_WRITE ? 'w' : '-',
		row->prot & PROT_EXEC ? 'x' : '-', row->shared ? 's' : 'p', '\0'
	};

	if (row->time)
		listing__int(listing, row->time - recording__start(maps->rec));
	else
		listing__null(listing, NULL);
	listing__uint(listing, row->pid);
	listing__uint(listing, row->tid);
	if (row->process)
		listing__uint(listing, row->process);
	else
		listing__null(listing, NULL);
	listing__text(listing, comm);
	listing__uint(listing, row->addr);
	listing__uint(listing, row->addr + row->len);
	listing__uint(listing, row->offset);
	listing__text(listing, prot);
	end_with_file(listing, file_of(maps, row));
}

static int visit_mapping(const struct mapping_row *row, void *arg, GError **err)
{
	struct maps *maps = arg;
	struct shown_file *file;
	struct thread thread;

	if (recording__thread(maps->rec, row->process, &thread, err))
		return -1;
	thread.pid = row->pid;
	thread.tid = row->tid;
	if (!filter__passes_thread(&maps->opts->filter, &thread))
		return 0;

	if (maps->opts->files) {
		file = file_of(maps, row);
		if (file)
			file->mappings++;
	} else if (listing__room(maps->listing)) {
		print_mapping(maps, row, thread.comm);
	} else {
		listing__leave_out(maps->listing, 1);
	}
	return 0;
}

static int compare_files(const void *a, const void *b)
{
	return strcmp((*(struct shown_file **)a)->key, (*(struct shown_file **)b)->key);
}

static int print_rows(struct maps *maps, GError **err)
{
	if (maps->opts->files)
		listing__column(maps->listing, "mappings", COLUMN_COUNT);
	else
		add_mapping_columns(maps->listing);
	add_file_columns(maps->listing);
	if (recording__each_mapping(maps->rec, visit_mapping, maps, err))
		return -1;

	g_ptr_array_sort(maps->files, compare_files);
	for (guint i = 0; maps->opts->files && i < maps->files->len; i++) {
		const struct shown_file *file = maps->files->pdata[i];

		listing__uint(maps->listing, file->mappings);
		end_with_file(maps->listing, file);
	}
	return 0;
}

int maps__print(struct recording *rec, const struct maps_options *opts, FILE *out, GError **err)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(free_file);
	g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) by_row = g_hash_table_new(NULL, NULL);
	struct maps maps = { rec, opts, .by_row = by_row, .by_key = by_key, .files = files };
	struct losses *losses;
	int ret;

	if (recording__meta_is(rec, "maps", "none"))
		return fail(err, "%s was recorded without mappings; record again without --no-maps and --cgroups-only",
			    recording__name(rec));
	maps.rows = recording__files(rec, err);
	losses = maps.rows ? losses__new(rec, recording__whole(rec), err) : NULL;
	if (!losses)
		return -1;

	maps.listing = listing__new(out, &opts->listing);
	ret = print_rows(&maps, err);
	if (ret) {
		listing__abandon(maps.listing);
	} else {
		if (!files->len && !filter__is_empty(&opts->filter))
			listing__remark(maps.listing, "no mapping matches the filters");
		losses__add_to_listing(losses, maps.listing);
		ret = listing__finish(maps.listing, err);
	}
	losses__free(losses);
	return ret;
}
