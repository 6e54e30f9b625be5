// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/helper.h"
#include "symbols/binary.h"
#include "symbols/jit_dump.h"
#include "symbols/kallsyms.h"
#include "symbols/reply.h"
#include "symbols/server.h"

#define MAX_LOADED	128
/* Idle binaries are unloaded, because a mapped debug file keeps its file system busy. */
#define IDLE_US		(60 * G_USEC_PER_SEC)

/* A request with all that came with it. The descriptors may be -1. */
struct task {
	struct symbol_request request;
	struct symbol_query queries[SYMBOL_QUERIES_MAX];
	int directory, jit_file;
};

/* Where the symbols of one binary come from. It has a binary, kallsyms, or JIT symbols. */
struct symsrc {
	uint64_t key;
	int64_t last_used;
	enum symbols_status status;
	void *bytes;
	size_t size;
	struct binary *binary;
	struct kallsyms *kallsyms;
	uint64_t kernel_version;
	struct jit_map *jit_map;
	struct jit_dump *jit_dump;
};

static void symsrc__free(struct symsrc *src)
{
	binary__free(src->binary);
	jit_map__free(src->jit_map);
	jit_dump__free(src->jit_dump);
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

static void load_binary(struct symsrc *src, const struct task *task)
{
	const struct symbol_request *request = &task->request;
	struct debug_search search = { request->id, request->path, NULL, task->directory };
	Elf *image = NULL;

	if (request->kind == BINARY_VDSO) {
		size_t size;
		const void *vdso = image__own_vdso(&size);

		if (vdso && map_bytes(src, size, MAP_ANONYMOUS, -1, 0))
			memcpy(src->bytes, vdso, size);
	} else if (request->copy_size) {
		map_bytes(src, request->copy_size, 0, HELPER_FD, request->copy_at);
	}
	if (src->bytes)
		image = image__from_memory(src->bytes, src->size);

	src->status = src->bytes && !image ? SYMBOLS_NOT_ELF : SYMBOLS_UNREADABLE;
	if (image && request->id.len && !image__has_id(image, &request->id)) {
		g_clear_pointer(&image, elf_end);
		src->status = SYMBOLS_CHANGED;
	}
	src->binary = binary__new(image, request->symbols_only ? NULL : &search);
	if (!src->binary || !(request->by_address || binary__has_image(src->binary)))
		return;
	src->status = !binary__is_stripped(src->binary) ? SYMBOLS_COMPLETE :
		      request->symbols_only ? SYMBOLS_DEBUG_FAILED : SYMBOLS_STRIPPED;
}

static struct symsrc *symsrc__new(const struct task *task)
{
	struct symsrc *src = g_new0(struct symsrc, 1);

	src->key = task->request.key;
	if (task->request.kind == BINARY_KERNEL) {
		src->kallsyms = kallsyms__new("/proc");
		src->kernel_version = task->request.kernel_version;
		src->status = src->kallsyms ? SYMBOLS_COMPLETE : SYMBOLS_HIDDEN;
	} else if (task->request.kind == BINARY_JIT) {
		src->jit_map = jit_map__new();
		src->jit_dump = jit_dump__new();
	} else {
		load_binary(src, task);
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

/* The kernel's symbols stay, as they take long to read and keep nothing busy. */
static bool may_expire(GQueue *loaded)
{
	const struct symsrc *oldest = g_queue_peek_head(loaded);

	return oldest && !oldest->kallsyms;
}

static void unload_old(GQueue *loaded)
{
	while (may_expire(loaded)) {
		const struct symsrc *oldest = g_queue_peek_head(loaded);

		if (loaded->length <= MAX_LOADED &&
		    oldest->last_used + IDLE_US >= g_get_monotonic_time())
			break;
		symsrc__free(g_queue_pop_head(loaded));
	}
}

/* A jitdump comes before a perf map, since it knows when each function was loaded. */
static void look_up_generated(struct symsrc *src, const struct task *task,
			      struct reply_builder *reply)
{
	const struct symbol_request *request = &task->request;
	bool has_dump = false, has_map = false;

	if (!request->symbols_only) {
		has_dump = jit_dump__open(src->jit_dump, task->jit_file);
		has_map = request->process.pid ?
			  jit_map__update(src->jit_map, &request->process, task->directory) :
			  !has_dump && jit_map__read(src->jit_map, task->jit_file);
	}
	src->status = has_dump || has_map ? SYMBOLS_COMPLETE :
		      request->symbols_only ? SYMBOLS_FAILED : SYMBOLS_NO_JIT_MAP;

	for (uint32_t i = 0; i < request->nr_queries; i++) {
		const struct symbol_query *query = &task->queries[i];
		struct addr_info info = {};

		if (has_dump)
			jit_dump__find(src->jit_dump, query->offset, query->time, &info);
		if (!info.symbol)
			jit_map__find(src->jit_map, query->offset, &info);
		reply_builder__add(reply, &info);
	}
	jit_dump__close(src->jit_dump);
}

static void look_up(struct symsrc *src, const struct task *task, struct reply_builder *reply)
{
	const struct symbol_request *request = &task->request;

	for (uint32_t i = 0; i < request->nr_queries; i++) {
		struct addr_info info = { .addr = task->queries[i].offset };

		if (src->binary && request->by_address)
			binary__find_address(src->binary, info.addr, &info);
		else if (src->binary)
			binary__find_offset(src->binary, info.addr, &info);
		else if (src->kallsyms)
			kallsyms__find(src->kallsyms, info.addr, &info);
		reply_builder__add(reply, &info);
	}
}

static int answer(struct symsrc *src, const struct task *task)
{
	struct reply_builder *builder = reply_builder__new(!src->kallsyms);
	g_autoptr(GVariant) reply = NULL;

	if (src->kallsyms)
		kallsyms__mark_stale(src->kallsyms, src->kernel_version != task->request.kernel_version);
	src->kernel_version = task->request.kernel_version;
	if (src->jit_map)
		look_up_generated(src, task, builder);
	else
		look_up(src, task, builder);
	reply = reply_builder__end(builder, src->status);
	return helper__reply(g_variant_get_data(reply), g_variant_get_size(reply));
}

static int receive(struct task *task, GQueue *loaded)
{
	do
		unload_old(loaded);
	while (!poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1,
		     may_expire(loaded) ? IDLE_US / 1000 : -1));
	return helper__receive(&task->request, sizeof(task->request), &task->directory) ?:
	       helper__receive(task->queries, task->request.nr_queries * sizeof(*task->queries),
			       &task->jit_file);
}

int symbol_server__run(void)
{
	g_autofree struct task *task = g_malloc(sizeof(*task));
	GQueue loaded = G_QUEUE_INIT;	/* the least recently used first */
	int ret = 0;

	while (!ret && !receive(task, &loaded)) {
		struct symsrc *src = take_symsrc(&loaded, task->request.key) ?: symsrc__new(task);

		ret = answer(src, task);
		src->last_used = g_get_monotonic_time();
		g_queue_push_tail(&loaded, src);
		if (task->directory >= 0)
			close(task->directory);
		if (task->jit_file >= 0)
			close(task->jit_file);
	}
	g_queue_clear_full(&loaded, (GDestroyNotify)symsrc__free);
	return 0;
}
