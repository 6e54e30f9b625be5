// SPDX-License-Identifier: GPL-2.0
#include "base/array_index.h"
#include "store/frames.h"

#define BLOCK_FRAMES	4096
#define NO_FRAME	UINT32_MAX

/* Frames point to each other, so they are kept in blocks that never move. */
struct block {
	struct profile_frame frames[BLOCK_FRAMES];
	uint16_t depths[BLOCK_FRAMES];
};

G_STATIC_ASSERT(STACK_DEPTH_MAX < UINT16_MAX);

/* Consecutive ids of frames at consecutive positions. The first file usually needs only one. */
struct extent {
	int64_t id;
	uint32_t position, nr;
};

struct frames {
	GPtrArray *blocks;
	uint32_t nr;
	struct array_index index;
	GArray *extents;	/* by ascending id */
};

#define extent_at(frames, i) (&g_array_index((frames)->extents, struct extent, i))

static struct block *block_of(const struct frames *frames, uint32_t position)
{
	return frames->blocks->pdata[position / BLOCK_FRAMES];
}

static const void *frame_at(const void *frames, uint32_t position)
{
	return &block_of(frames, position)->frames[position % BLOCK_FRAMES];
}

struct frames *frames__new(void)
{
	struct frames *frames = g_new(struct frames, 1);

	*frames = (struct frames){
		.blocks = g_ptr_array_new_with_free_func(g_free),
		.index = { .item = frame_at, .array = frames },
		.extents = g_array_new(FALSE, FALSE, sizeof(struct extent)),
	};
	return frames;
}

void frames__free(struct frames *frames)
{
	array_index__drop(&frames->index);
	g_ptr_array_unref(frames->blocks);
	g_array_unref(frames->extents);
	g_free(frames);
}

static uint32_t position_of(const struct frames *frames, uint64_t id)
{
	guint low = 0, high = frames->extents->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;
		const struct extent *extent = extent_at(frames, middle);

		if (id - extent->id < extent->nr)
			return extent->position + (id - extent->id);
		if ((int64_t)id < extent->id)
			high = middle;
		else
			low = middle + 1;
	}
	return NO_FRAME;
}

static void add_id(struct frames *frames, uint64_t id, uint32_t position)
{
	struct extent *last = frames->extents->len ? extent_at(frames, frames->extents->len - 1) : NULL;
	struct extent extent = { id, position, 1 };

	if (last && id - last->id == last->nr && position == last->position + last->nr)
		last->nr++;
	else
		g_array_append_val(frames->extents, extent);
}

bool frames__add(struct frames *frames, uint64_t id, uint64_t caller,
		 const struct profile_location *location)
{
	struct profile_frame frame = { .location = location };
	unsigned int depth = 1;
	uint32_t position;

	if (caller) {
		position = position_of(frames, caller);
		if (position == NO_FRAME)
			return false;
		frame.caller = frame_at(frames, position);
		depth += block_of(frames, position)->depths[position % BLOCK_FRAMES];
	}
	if (depth > STACK_DEPTH_MAX || frames->nr == NO_FRAME - 1)
		return false;

	position = array_index__find(&frames->index, &frame, frames->nr);
	if (position == frames->nr) {
		if (frames->nr++ % BLOCK_FRAMES == 0)
			g_ptr_array_add(frames->blocks, g_new(struct block, 1));
		block_of(frames, position)->frames[position % BLOCK_FRAMES] = frame;
		block_of(frames, position)->depths[position % BLOCK_FRAMES] = depth;
	}
	add_id(frames, id, position);
	return true;
}

const struct profile_frame *frames__find(const struct frames *frames, uint64_t id)
{
	uint32_t position = position_of(frames, id);

	return position == NO_FRAME ? NULL : frame_at(frames, position);
}

void frames__forget_ids(struct frames *frames)
{
	g_array_unref(frames->extents);
	frames->extents = g_array_new(FALSE, FALSE, sizeof(struct extent));
}

void frames__trim(struct frames *frames)
{
	array_index__drop(&frames->index);
}
