// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/helper.h"
#include "unwind/cursor.h"
#include "unwind/server.h"
#include "unwind/tables.h"

/* Past this many, all binaries are unloaded. Loading one again costs little. */
#define MAX_LOADED 512

struct loaded {
	void *bytes;
	size_t size;
	Elf *elf;
	struct unwind_tables *tables;	/* NULL if the binary is of no use */
};

static void loaded__free(void *data)
{
	struct loaded *loaded = data;

	unwind_tables__free(loaded->tables);
	elf_end(loaded->elf);
	if (loaded->bytes != MAP_FAILED)
		munmap(loaded->bytes, loaded->size);
	g_free(loaded);
}

static struct loaded *loaded__new(const struct unwind_request *request)
{
	struct loaded *loaded = g_new0(struct loaded, 1);
	const void *vdso = NULL;

	loaded->size = request->copy_size;
	if (!loaded->size)
		vdso = image__own_vdso(&loaded->size);
	loaded->bytes = mmap(NULL, loaded->size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_NORESERVE | (vdso ? MAP_ANONYMOUS : 0), HELPER_FD,
			     request->copy_at);
	if (loaded->bytes == MAP_FAILED)
		return loaded;
	if (vdso)
		memcpy(loaded->bytes, vdso, loaded->size);
	loaded->elf = image__from_memory(loaded->bytes, loaded->size);
	if (loaded->elf && (!request->id.len || image__has_id(loaded->elf, &request->id)))
		loaded->tables = unwind_tables__new(loaded->elf);
	return loaded;
}

static struct unwind_tables *find_tables(GHashTable *binaries, const struct unwind_request *request)
{
	void *key = GSIZE_TO_POINTER(request->copy_size ? request->copy_at : SIZE_MAX);
	struct loaded *loaded = g_hash_table_lookup(binaries, key);

	if (!loaded) {
		if (g_hash_table_size(binaries) == MAX_LOADED)
			g_hash_table_remove_all(binaries);
		loaded = loaded__new(request);
		g_hash_table_insert(binaries, key, loaded);
	}
	return loaded->tables;
}

int unwind_server__run(void)
{
	g_autoptr(GHashTable) binaries = g_hash_table_new_full(NULL, NULL, NULL, loaded__free);
	g_autoptr(GByteArray) reply = g_byte_array_new();
	g_autofree struct rule *rule = rule__new();
	struct unwind_request request;
	int fd;

	prctl(PR_SET_NAME, "perfledger-cfi");
	while (!helper__receive(&request, sizeof(request), &fd)) {
		struct unwind_tables *tables = find_tables(binaries, &request);

		g_byte_array_set_size(reply, 0);
		for (uint32_t i = 0; i < request.nr_queries; i++) {
			if (tables)
				unwind_tables__find_rule(tables, request.queries[i] >> 1,
							 request.queries[i] & 1, rule);
			else
				rule__assign(rule, &no_binary_rule);
			g_byte_array_append(reply, (const void *)rule, rule__size(rule));
		}
		if (helper__reply(reply->data, reply->len))
			break;
	}
	return 0;
}
