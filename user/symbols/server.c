// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/text.h"
#include "symbols/binary.h"
#include "symbols/jit_map.h"
#include "symbols/kallsyms.h"
#include "symbols/server.h"

#define MAX_LOADED	128
/* Idle binaries are unloaded, because a mapped debug file keeps its file system busy. */
#define IDLE_US		(60 * G_USEC_PER_SEC)
/* Names are cut to this length. Only C++ templates make longer ones. */
#define MAX_NAME	4096

/* Where the symbols of one binary come from. One of the last three members is set. */
struct symsrc {
	uint64_t key;
	int64_t last_used;
	enum symbols_status status;
	void *bytes;
	size_t size;
	struct binary *binary;
	struct jit_map *jit_map;
	struct kallsyms *kallsyms;
};

static void symsrc__free(struct symsrc *src)
{
	binary__free(src->binary);
	jit_map__free(src->jit_map);
	kallsyms__free(src->kallsyms);
	if (src->bytes)
		munmap(src->bytes, src->size);
	g_free(src);
}

static bool map_bytes(struct symsrc *src, size_t size, int flags, int fd, off_t at)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE | flags,
			   fd, at);

	src->bytes = bytes == MAP_FAILED ? NULL : bytes;
	src->size = size;
	return src->bytes;
}

static void load_binary(struct symsrc *src, const struct symbol_request *request, int copies_fd)
{
	Elf *image = NULL;

	if (request->kind == BINARY_VDSO) {
		size_t size;
		const void *vdso = image__own_vdso(&size);

		if (vdso && map_bytes(src, size, MAP_ANONYMOUS, -1, 0))
			memcpy(src->bytes, vdso, size);
	} else if (request->copy_size) {
		map_bytes(src, request->copy_size, 0, copies_fd, request->copy_at);
	}
	if (src->bytes)
		image = image__from_memory(src->bytes, src->size);

	src->status = src->bytes && !image ? SYMBOLS_NOT_ELF : SYMBOLS_UNREADABLE;
	if (image && request->id.len && !image__has_id(image, &request->id)) {
		g_clear_pointer(&image, elf_end);
		src->status = SYMBOLS_CHANGED;
	}
	src->binary = binary__new(image, request->copy_only ? &(struct build_id){} : &request->id,
				  request->path);
	if (src->binary)
		src->status = binary__is_stripped(src->binary) ? SYMBOLS_STRIPPED :
								       SYMBOLS_COMPLETE;
}

static struct symsrc *symsrc__new(const struct symbol_request *request, int copies_fd)
{
	struct symsrc *src = g_new0(struct symsrc, 1);

	src->key = request->key;
	if (request->kind == BINARY_KERNEL) {
		src->kallsyms = kallsyms__new("/proc");
		src->status = src->kallsyms ? SYMBOLS_COMPLETE : SYMBOLS_HIDDEN;
	} else if (request->kind == BINARY_JIT) {
		src->jit_map = jit_map__new(request->pid, request->started);
	} else {
		load_binary(src, request, copies_fd);
	}
	return src;
}

static struct symsrc *take_symsrc(GQueue *loaded, uint64_t key)
{
	for (GList *link = loaded->tail; link; link = link->prev) {
		struct symsrc *src = link->data;

		if (src->key == key) {
			g_queue_delete_link(loaded, link);
			return src;
		}
	}
	return NULL;
}

static void unload_old(GQueue *loaded)
{
	struct symsrc *oldest;

	while ((oldest = g_queue_peek_head(loaded)) &&
	       (loaded->length > MAX_LOADED || oldest->last_used + IDLE_US < g_get_monotonic_time()))
		symsrc__free(g_queue_pop_head(loaded));
}

static char *as_text(const char *bytes)
{
	g_autofree char *cut = bytes ? g_strndup(bytes, strnlen(bytes, MAX_NAME)) : NULL;

	return text__to_utf8(cut ?: "");
}

static void add_info(GVariantBuilder *infos, const struct addr_info *info, bool demangle)
{
	g_autofree char *plain = info->symbol && demangle ? symbol__demangle(info->symbol) : NULL;
	g_autofree char *name = as_text(plain ?: info->symbol), *linkage = as_text(info->symbol);
	g_autofree char *source = as_text(info->source), *module = as_text(info->module);

	g_variant_builder_add(infos, SYMBOL_INFO_TYPE, info->addr, name, linkage, info->start,
			      info->size, info->code_hash, source, info->line, module);
}

static GVariant *answer(struct symsrc *src, const struct symbol_request *request)
{
	GVariantBuilder infos;

	g_variant_builder_init(&infos, G_VARIANT_TYPE("a" SYMBOL_INFO_TYPE));
	if (src->jit_map)
		src->status = request->copy_only ? SYMBOLS_FAILED :
				 jit_map__update(src->jit_map) ? SYMBOLS_COMPLETE :
								    SYMBOLS_NO_JIT_MAP;
	for (uint32_t i = 0; i < request->nr_offsets; i++) {
		struct addr_info info = { .addr = request->offsets[i] };

		if (src->binary)
			binary__find(src->binary, info.addr, &info);
		else if (src->kallsyms)
			kallsyms__find(src->kallsyms, info.addr, &info);
		else if (src->jit_map)
			jit_map__find(src->jit_map, info.addr, &info);
		add_info(&infos, &info, !src->kallsyms);
	}
	if (src->kallsyms)
		kallsyms__mark_stale(src->kallsyms);
	return g_variant_ref_sink(g_variant_new(SYMBOL_REPLY_TYPE, src->status, &infos));
}

static bool receive(int sock, struct symbol_request *request, GQueue *loaded)
{
	do
		unload_old(loaded);
	while (!poll(&(struct pollfd){ .fd = sock, .events = POLLIN }, 1,
		     loaded->length ? IDLE_US / 1000 : -1));
	return recv(sock, request, sizeof(*request), MSG_WAITALL) == sizeof(*request);
}

int symbol_server__run(int sock, int copies_fd)
{
	g_autofree struct symbol_request *request = g_malloc(sizeof(*request));
	GQueue loaded = G_QUEUE_INIT;	/* the least recently used first */

	while (receive(sock, request, &loaded)) {
		struct symsrc *src = take_symsrc(&loaded, request->key) ?:
					symsrc__new(request, copies_fd);
		g_autoptr(GVariant) reply = answer(src, request);
		uint32_t size = g_variant_get_size(reply);

		src->last_used = g_get_monotonic_time();
		g_queue_push_tail(&loaded, src);
		if (send(sock, &size, sizeof(size), MSG_NOSIGNAL) < 0 ||
		    send(sock, g_variant_get_data(reply), size, MSG_NOSIGNAL) != size)
			break;
	}
	g_queue_clear_full(&loaded, (GDestroyNotify)symsrc__free);
	return 0;
}
