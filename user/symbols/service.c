// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/text.h"
#include "symbols/binary.h"
#include "symbols/jit_map.h"
#include "symbols/kallsyms.h"
#include "symbols/service.h"

#define MAX_LOADED	128
/* A large debug file is mapped, and holds its file system for as long as it is loaded. */
#define IDLE_US		(60 * G_USEC_PER_SEC)
/* C++ templates make longer ones, which tell a reader nothing more. */
#define MAX_NAME	4096

struct source {
	uint64_t key;
	int64_t last_used;
	enum symbols_status status;
	void *bytes;
	size_t size;
	struct binary *binary;
	struct jit_map *jit_map;
	struct kallsyms *kallsyms;
};

static void source__free(struct source *source)
{
	binary__free(source->binary);
	jit_map__free(source->jit_map);
	kallsyms__free(source->kallsyms);
	if (source->bytes)
		munmap(source->bytes, source->size);
	g_free(source);
}

static bool map_bytes(struct source *source, size_t size, int flags, int fd, off_t at)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE | flags,
			   fd, at);

	source->bytes = bytes == MAP_FAILED ? NULL : bytes;
	source->size = size;
	return source->bytes;
}

static void load_binary(struct source *source, const struct service_request *request, int spool)
{
	Elf *image = NULL;

	if (request->kind == BINARY_VDSO) {
		size_t size;
		const void *vdso = image__own_vdso(&size);

		if (vdso && map_bytes(source, size, MAP_ANONYMOUS, -1, 0))
			memcpy(source->bytes, vdso, size);
	} else if (request->copy_size) {
		map_bytes(source, request->copy_size, 0, spool, request->copy_at);
	}
	if (source->bytes)
		image = image__from_memory(source->bytes, source->size);

	source->status = source->bytes && !image ? SYMBOLS_NOT_ELF : SYMBOLS_UNREADABLE;
	if (image && request->id.len && !image__has_id(image, &request->id)) {
		g_clear_pointer(&image, elf_end);
		source->status = SYMBOLS_CHANGED;
	}
	source->binary = binary__new(image, request->alone ? &(struct build_id){} : &request->id,
				     request->path);
	if (source->binary)
		source->status = binary__is_stripped(source->binary) ? SYMBOLS_STRIPPED :
								       SYMBOLS_COMPLETE;
}

static struct source *source__new(const struct service_request *request, int spool)
{
	struct source *source = g_new0(struct source, 1);

	source->key = request->key;
	if (request->kind == BINARY_KERNEL) {
		source->kallsyms = kallsyms__new("/proc");
		source->status = source->kallsyms ? SYMBOLS_COMPLETE : SYMBOLS_HIDDEN;
	} else if (request->kind == BINARY_JIT) {
		source->jit_map = jit_map__new(request->pid, request->started);
	} else {
		load_binary(source, request, spool);
	}
	return source;
}

static struct source *take_source(GQueue *loaded, uint64_t key)
{
	for (GList *link = loaded->tail; link; link = link->prev) {
		struct source *source = link->data;

		if (source->key == key) {
			g_queue_delete_link(loaded, link);
			return source;
		}
	}
	return NULL;
}

static void unload_old(GQueue *loaded)
{
	struct source *oldest;

	while ((oldest = g_queue_peek_head(loaded)) &&
	       (loaded->length > MAX_LOADED || oldest->last_used + IDLE_US < g_get_monotonic_time()))
		source__free(g_queue_pop_head(loaded));
}

static char *as_text(const char *bytes)
{
	g_autofree char *cut = bytes ? g_strndup(bytes, strnlen(bytes, MAX_NAME)) : NULL;

	return text__to_utf8(cut ?: "");
}

static void add_place(GVariantBuilder *places, const struct place *place, bool demangle)
{
	g_autofree char *plain = place->symbol && demangle ? symbol__demangle(place->symbol) : NULL;
	g_autofree char *name = as_text(plain ?: place->symbol), *linkage = as_text(place->symbol);
	g_autofree char *source = as_text(place->source), *module = as_text(place->module);

	g_variant_builder_add(places, SERVICE_PLACE, place->addr, name, linkage, place->start,
			      place->size, place->code_hash, source, place->line, module);
}

static GVariant *answer(struct source *source, const struct service_request *request)
{
	GVariantBuilder places;

	g_variant_builder_init(&places, G_VARIANT_TYPE("a" SERVICE_PLACE));
	if (source->jit_map)
		source->status = request->alone ? SYMBOLS_FAILED :
				 jit_map__update(source->jit_map) ? SYMBOLS_COMPLETE :
								    SYMBOLS_NO_JIT_MAP;
	for (uint32_t i = 0; i < request->nr_offsets; i++) {
		struct place place = { .addr = request->offsets[i] };

		if (source->binary)
			binary__find(source->binary, place.addr, &place);
		else if (source->kallsyms)
			kallsyms__find(source->kallsyms, place.addr, &place);
		else if (source->jit_map)
			jit_map__find(source->jit_map, place.addr, &place);
		add_place(&places, &place, !source->kallsyms);
	}
	if (source->kallsyms)
		kallsyms__age(source->kallsyms);
	return g_variant_ref_sink(g_variant_new(SERVICE_REPLY, source->status, &places));
}

static bool receive(int sock, struct service_request *request, GQueue *loaded)
{
	do
		unload_old(loaded);
	while (!poll(&(struct pollfd){ .fd = sock, .events = POLLIN }, 1,
		     loaded->length ? IDLE_US / 1000 : -1));
	return recv(sock, request, sizeof(*request), MSG_WAITALL) == sizeof(*request);
}

int service__run(int sock, int spool)
{
	g_autofree struct service_request *request = g_malloc(sizeof(*request));
	GQueue loaded = G_QUEUE_INIT;	/* the least recently used first */

	while (receive(sock, request, &loaded)) {
		struct source *source = take_source(&loaded, request->key) ?:
					source__new(request, spool);
		g_autoptr(GVariant) reply = answer(source, request);
		uint32_t size = g_variant_get_size(reply);

		source->last_used = g_get_monotonic_time();
		g_queue_push_tail(&loaded, source);
		if (send(sock, &size, sizeof(size), MSG_NOSIGNAL) < 0 ||
		    send(sock, g_variant_get_data(reply), size, MSG_NOSIGNAL) != size)
			break;
	}
	g_queue_clear_full(&loaded, (GDestroyNotify)source__free);
	return 0;
}
