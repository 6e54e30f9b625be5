// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/ranges.h"
#include "symbols/jit_dump.h"

#define JITDUMP_MAGIC		0x4a695444
#define JITDUMP_ARCH_TIMESTAMP	1
#define MAX_NAME		4096

enum { JIT_CODE_LOAD, JIT_CODE_MOVE };

struct file_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct record_header {
	uint32_t type, size;
	uint64_t time;
};

/* The name and the code follow it. */
struct code_load {
	uint32_t pid, tid;
	uint64_t vma, addr, size, index;
};

struct code_move {
	uint32_t pid, tid;
	uint64_t vma, old_addr, new_addr, size, index;
};

struct function {
	const char *name;
	uint64_t loaded;
};

struct jit_dump {
	FILE *file;
	uint64_t size;
	uint64_t first, next;	/* offsets of records; those before @next have been applied */
	uint64_t next_time;	/* 0 if it has not been read */
	bool has_times;		/* on our clock */
	struct ranges *ranges;
	GStringChunk *names;
};

static void get_function(void *function)
{
	g_rc_box_acquire(function);
}

static void rewind_dump(struct jit_dump *dump)
{
	static const struct range_refs refs = { get_function, g_rc_box_release };

	if (dump->ranges)
		ranges__free(dump->ranges);
	dump->ranges = ranges__new(&refs);
	dump->next = dump->first;
	dump->next_time = 0;
}

struct jit_dump *jit_dump__new(void)
{
	struct jit_dump *dump = g_new0(struct jit_dump, 1);

	dump->names = g_string_chunk_new(16384);
	rewind_dump(dump);
	return dump;
}

void jit_dump__free(struct jit_dump *dump)
{
	if (!dump)
		return;
	ranges__free(dump->ranges);
	g_string_chunk_free(dump->names);
	g_free(dump);
}

static bool fetch(struct jit_dump *dump, void *to, size_t size)
{
	return fread(to, 1, size, dump->file) == size;
}

bool jit_dump__open(struct jit_dump *dump, int handle)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", handle);
	struct file_header header;
	struct stat st;

	dump->file = !fstat(handle, &st) && S_ISREG(st.st_mode) ? fopen(path, "re") : NULL;
	if (!dump->file)
		return false;
	if (!fetch(dump, &header, sizeof(header)) || header.magic != JITDUMP_MAGIC) {
		jit_dump__close(dump);
		return false;
	}
	dump->size = st.st_size;
	dump->first = header.size;
	dump->next = MAX(dump->next, dump->first);
	dump->has_times = !(header.flags & JITDUMP_ARCH_TIMESTAMP);
	return true;
}

void jit_dump__close(struct jit_dump *dump)
{
	g_clear_pointer(&dump->file, fclose);
}

static void add_function(struct jit_dump *dump, const char *name, uint64_t addr, uint64_t size,
			 uint64_t time)
{
	struct function *function = g_rc_box_new(struct function);

	*function = (struct function){ name, time };
	ranges__insert(dump->ranges, &(struct range){ addr, addr + size, 0, function });
	g_rc_box_release(function);
}

static void apply_load(struct jit_dump *dump, const struct record_header *header)
{
	size_t fixed = sizeof(*header) + sizeof(struct code_load);
	size_t len = MIN(header->size - fixed, MAX_NAME);
	char name[MAX_NAME + 1];
	struct code_load load;

	if (header->size <= fixed || !fetch(dump, &load, sizeof(load)) || !fetch(dump, name, len))
		return;
	name[len] = '\0';
	if (*name)
		add_function(dump, g_string_chunk_insert_const(dump->names, name), load.addr,
			     load.size, header->time);
}

static void apply_move(struct jit_dump *dump, const struct record_header *header)
{
	const struct function *function;
	const struct range *old;
	struct code_move move;

	old = fetch(dump, &move, sizeof(move)) ? ranges__find(dump->ranges, move.old_addr) : NULL;
	function = old ? old->object : NULL;
	if (function)
		add_function(dump, function->name, move.new_addr, move.size, header->time);
}

/* A running compiler may have written half of the last record. */
static void advance(struct jit_dump *dump, uint64_t time)
{
	struct record_header header;

	while (dump->next_time <= time && dump->next + sizeof(header) <= dump->size &&
	       !fseeko(dump->file, dump->next, SEEK_SET) && fetch(dump, &header, sizeof(header)) &&
	       header.size >= sizeof(header) && dump->next + header.size <= dump->size) {
		/* A time in the future is from another clock. */
		if (!dump->has_times || (header.time > time && header.time > clock__now()))
			header.time = 0;
		dump->next_time = header.time;
		if (header.time > time)
			break;
		if (header.type == JIT_CODE_LOAD)
			apply_load(dump, &header);
		else if (header.type == JIT_CODE_MOVE)
			apply_move(dump, &header);
		dump->next += header.size;
		dump->next_time = 0;
	}
}

void jit_dump__find(struct jit_dump *dump, uint64_t addr, uint64_t time, struct addr_info *info)
{
	const struct range *range;

	time = time ?: UINT64_MAX;
	advance(dump, time);
	range = ranges__find(dump->ranges, addr);
	if (range && ((struct function *)range->object)->loaded > time) {
		rewind_dump(dump);
		advance(dump, time);
		range = ranges__find(dump->ranges, addr);
	}

	*info = (struct addr_info){ .addr = addr };
	if (!range)
		return;
	info->symbol = ((struct function *)range->object)->name;
	info->start = range->start - range->offset;
	info->size = range->end - info->start;
}
