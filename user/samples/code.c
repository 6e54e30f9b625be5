// SPDX-License-Identifier: GPL-2.0
#include "base/ranges.h"
#include "samples/code.h"

struct space {
	struct ranges *ranges;
};

struct sampled_binary *sampled_binary__new(const struct sampled_binary *from)
{
	struct sampled_binary *binary = g_rc_box_dup(sizeof(*from), (void *)from);

	binary->path = g_strdup(from->path);
	binary->copy = from->copy ? copy__get(from->copy) : NULL;
	return binary;
}

static void release(void *data)
{
	struct sampled_binary *binary = data;

	copy__put(binary->copy);
	g_free(binary->path);
}

void sampled_binary__put(struct sampled_binary *binary)
{
	if (binary)
		g_rc_box_release_full(binary, release);
}

const struct build_id *sampled_binary__build_id(const struct sampled_binary *binary)
{
	return binary->build_id.len || !binary->copy ? &binary->build_id : &binary->copy->id;
}

static void hold(void *binary)
{
	((struct sampled_binary *)sampled_binary__get(binary))->nr_mapped++;
}

static void let_go(void *binary)
{
	((struct sampled_binary *)binary)->nr_mapped--;
	sampled_binary__put(binary);
}

struct space *space__new(const struct space *parent)
{
	static const struct range_refs refs = { hold, let_go };
	struct space *space = g_new(struct space, 1);

	space->ranges = parent ? ranges__copy(parent->ranges) : ranges__new(&refs);
	return space;
}

void space__free(struct space *space)
{
	ranges__free(space->ranges);
	g_free(space);
}

void space__map(struct space *space, uint64_t addr, uint64_t len, uint64_t offset,
		struct sampled_binary *binary)
{
	ranges__insert(space->ranges, &(struct range){ addr, addr + len, binary ? offset : addr,
						       binary });
}

bool space__covers(const struct space *space, uint64_t addr)
{
	return ranges__find(space->ranges, addr);
}

bool space__find(const struct space *space, uint64_t addr, struct sampled_binary **binary,
		 uint64_t *offset)
{
	const struct range *range = ranges__find(space->ranges, addr);

	if (!range)
		return false;
	*binary = range->object;
	*offset = addr - range->start + range->offset;
	return true;
}
