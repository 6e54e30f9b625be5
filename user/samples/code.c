// SPDX-License-Identifier: GPL-2.0
#include "base/ranges.h"
#include "samples/code.h"

struct space {
	GArray *ranges;
	GPtrArray *binaries;	/* a reference to each in @ranges, and to some that were */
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

static void hold(GPtrArray *binaries, struct sampled_binary *binary)
{
	if (!binary)
		return;
	binary->nr_mapped++;
	g_ptr_array_add(binaries, sampled_binary__get(binary));
}

static void let_go(void *binary)
{
	((struct sampled_binary *)binary)->nr_mapped--;
	sampled_binary__put(binary);
}

static GPtrArray *hold_binaries(const GArray *ranges)
{
	GPtrArray *binaries = g_ptr_array_new_with_free_func(let_go);

	for (guint i = 0; i < ranges->len; i++)
		hold(binaries, g_array_index(ranges, struct range, i).object);
	return binaries;
}

struct space *space__new(const struct space *parent)
{
	struct space *space = g_new(struct space, 1);

	space->ranges = parent ? g_array_copy(parent->ranges) : ranges__new();
	space->binaries = hold_binaries(space->ranges);
	return space;
}

void space__free(struct space *space)
{
	g_ptr_array_unref(space->binaries);
	g_array_unref(space->ranges);
	g_free(space);
}

void space__map(struct space *space, uint64_t addr, uint64_t len, uint64_t offset,
		struct sampled_binary *binary)
{
	ranges__insert(space->ranges, &(struct range){ addr, addr + len, binary ? offset : addr,
						       binary });
	hold(space->binaries, binary);

	if (space->binaries->len > 2 * space->ranges->len) {
		GPtrArray *current = hold_binaries(space->ranges);

		g_ptr_array_unref(space->binaries);
		space->binaries = current;
	}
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
