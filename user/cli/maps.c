// SPDX-License-Identifier: GPL-2.0
#include "cli/reading.h"
#include "cli/verbs.h"
#include "views/report/maps.h"

static const char about[] =
	"Lists the mappings in a recording, each with the build id that its file had then.";

int cmd_maps(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new("maps [OPTION...] [FILE...]", about);
	struct recording *rec __close_recording = NULL;
	struct maps_options maps = {};
	int ret;

	options__flag(opts, 0, "files", &maps.files, "one row for each distinct file");
	options__listing(opts, &maps.listing);
	options__fit(opts, &maps.listing);
	options__thread_filter(opts, &maps.filter);
	rec = options__parse_recording(opts, &maps.filter, argc, argv, err);
	ret = rec ? maps__print(rec, &maps, stdout, err) : -1;
	filter__clear(&maps.filter);
	return ret;
}
