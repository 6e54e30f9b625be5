// SPDX-License-Identifier: GPL-2.0
#include "machine/maps.h"

struct maps {
	unsigned int refs;
	struct ranges *ranges;
};

static void get_dso(void *object)
{
	struct dso *dso = object;

	dso__get(dso)->nr_mapped++;
}

static void put_dso(void *object)
{
	struct dso *dso = object;

	dso->nr_mapped--;
	dso__put(dso);
}

static struct maps *maps__new(const struct maps *from)
{
	static const struct range_refs refs = { get_dso, put_dso };
	struct maps *maps = g_new(struct maps, 1);

	maps->refs = 1;
	maps->ranges = from ? ranges__copy(from->ranges) : ranges__new(&refs);
	return maps;
}

struct maps *maps__get(struct maps *maps)
{
	if (maps)
		maps->refs++;
	return maps;
}

void maps__put(struct maps *maps)
{
	if (!maps || --maps->refs)
		return;
	ranges__free(maps->ranges);
	g_free(maps);
}

void maps__insert(struct maps **maps, uint64_t addr, uint64_t len, uint64_t offset, struct dso *dso)
{
	struct maps *old = *maps;

	if (!old || old->refs > 1) {
		*maps = maps__new(old);
		maps__put(old);
	}
	/* Generated code has no file, so its offsets are its addresses. */
	ranges__insert((*maps)->ranges, &(struct range){ addr, addr + len, dso ? offset : addr, dso });
}

const struct range *maps__find(const struct maps *maps, uint64_t addr)
{
	return maps ? ranges__find(maps->ranges, addr) : NULL;
}
