// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "base/units.h"
#include "views/top/input.h"

static char **paths_of(const struct input *input)
{
	return input->live ? live__paths(input->live) : recording__list_files(input->paths);
}

static uint64_t fingerprint_of(const char *path, const char *suffix)
{
	g_autofree char *name = g_strconcat(path, suffix, NULL);
	struct stat st;

	return stat(name, &st) ? 0 : st.st_mtim.tv_sec * NSEC_PER_SEC + st.st_mtim.tv_nsec + st.st_size;
}

bool input__has_changed(struct input *input)
{
	g_auto(GStrv) paths = input->is_finished ? NULL : paths_of(input);
	uint64_t before = input->fingerprint;

	input->fingerprint = 0;
	for (char **path = paths; path && *path; path++)
		input->fingerprint += fingerprint_of(*path, "") + fingerprint_of(*path, "-wal");
	return paths && input->fingerprint != before;
}

static struct recording *open_now(const struct input *input, GError **err)
{
	g_auto(GStrv) paths = input->live ? live__paths(input->live) : g_strdupv(input->paths);

	return *paths ? recording__open(paths, err) : NULL;
}

struct recording *input__get(struct input *input, GError **err)
{
	/* The collector may remove its oldest file between our listing it and opening it. */
	if (!input->rec && input->live)
		input->rec = open_now(input, NULL);
	if (!input->rec)
		input->rec = open_now(input, err);
	input->is_finished =
		input->rec && !input->live && !recording__state(input->rec).still_writing;
	return input->rec;
}

/* An open reader would keep the writer from checkpointing SQLite's write-ahead log. */
void input__put(struct input *input)
{
	if (!input->is_finished)
		input__release(input);
}

void input__release(struct input *input)
{
	g_clear_pointer(&input->rec, recording__close);
}
