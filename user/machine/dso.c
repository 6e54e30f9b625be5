// SPDX-License-Identifier: GPL-2.0
#include "machine/dso.h"

struct dso *dso__new(const struct dso *from)
{
	struct dso *dso = g_rc_box_dup(sizeof(*from), (void *)from);

	dso->path = g_strdup(from->path);
	dso->copy = from->copy ? copy__get(from->copy) : NULL;
	dso->directory = NULL;
	dso->jit_file = NULL;
	dso->cgroup = 0;
	dso->nr_mapped = 0;
	dso->lru = NULL;
	return dso;
}

static void release(void *data)
{
	struct dso *dso = data;

	handle__put(dso->jit_file);
	handle__put(dso->directory);
	copy__put(dso->copy);
	g_free((char *)dso->path);
}

void dso__put(struct dso *dso)
{
	if (dso)
		g_rc_box_release_full(dso, release);
}
