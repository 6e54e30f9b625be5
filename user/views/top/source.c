// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "base/units.h"
#include "views/top/source.h"

static char **paths_of(const struct source *source)
{
	return source->live ? live__paths(source->live) : g_strdupv(source->paths);
}

static uint64_t fingerprint_of(const char *path, const char *suffix)
{
	g_autofree char *name = g_strconcat(path, suffix, NULL);
	struct stat st;

	return stat(name, &st) ? 0 : st.st_mtim.tv_sec * NSEC_PER_SEC + st.st_mtim.tv_nsec + st.st_size;
}

bool source__has_changed(struct source *source)
{
	g_auto(GStrv) paths = source->is_finished ? NULL : paths_of(source);
	uint64_t before = source->fingerprint;

	source->fingerprint = 0;
	for (char **path = paths; path && *path; path++)
		source->fingerprint += fingerprint_of(*path, "") + fingerprint_of(*path, "-wal");
	return paths && source->fingerprint != before;
}

static struct recording *open_now(const struct source *source, GError **err)
{
	g_auto(GStrv) paths = paths_of(source);

	return *paths ? recording__open(paths, err) : NULL;
}

struct recording *source__get(struct source *source, GError **err)
{
	/* The collector may remove its oldest file between our listing it and opening it. */
	if (!source->rec && source->live)
		source->rec = open_now(source, NULL);
	if (!source->rec)
		source->rec = open_now(source, err);
	source->is_finished =
		source->rec && !source->live && !recording__state(source->rec).still_writing;
	return source->rec;
}

/* An open recording would keep its writer from emptying the log. */
void source__put(struct source *source)
{
	if (!source->is_finished)
		source__release(source);
}

void source__release(struct source *source)
{
	g_clear_pointer(&source->rec, recording__close);
}
