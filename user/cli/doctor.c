// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "cli/options.h"
#include "cli/verbs.h"
#include "doctor/checks.h"
#include "output/stream.h"

static const char about[] =
	"Checks the kernel, its headers, the module and its signature, your privileges, the\n"
	"PMU and the cgroups, and gives the fix for what is wrong. Exits with 1 if you cannot\n"
	"record here.";

static const char * const health_names[] = {
	[HEALTH_OK] = "ok",
	[HEALTH_WARN] = "warn",
	[HEALTH_FAIL] = "fail",
};

#define finding_at(findings, i) (&g_array_index(findings, struct finding, i))

/* A fix has a line of its own: a table would cut it to fit the terminal. */
static void print_text(const GArray *findings)
{
	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = finding_at(findings, i);

		stream__line(stdout, "%-5s %-11s %s", health_names[finding->health], finding->check,
			     finding->text);
		if (finding->fix)
			stream__line(stdout, "%17s fix: %s", "", finding->fix);
	}
}

static int print_listing(const GArray *findings, enum format format, GError **err)
{
	struct listing *listing = listing__new(stdout, &(struct listing_options){ .format = format });

	listing__column(listing, "check");
	listing__column(listing, "status");
	listing__column(listing, "finding");
	listing__column(listing, "fix");
	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = finding_at(findings, i);

		listing__text(listing, finding->check);
		listing__text(listing, health_names[finding->health]);
		listing__text(listing, finding->text);
		listing__text(listing, finding->fix);
		listing__end_row(listing);
	}
	return listing__finish(listing, err);
}

int cmd_doctor(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new("doctor [OPTION...]", about);
	g_autoptr(GArray) findings = NULL;
	enum format format = FORMAT_TABLE;
	char **operands;

	options__choice(opts, 0, "format", "table|csv|json", &format,
			"how to print (default: table)");
	operands = options__parse(opts, argc, argv, err);
	if (!operands)
		return -1;
	if (*operands)
		return fail_usage(err, "doctor takes no argument, and runs every check; drop '%s'",
				  *operands);

	findings = checks__run();
	if (format == FORMAT_TABLE)
		print_text(findings);
	else if (print_listing(findings, format, err))
		return -1;

	for (guint i = 0; i < findings->len; i++)
		if (finding_at(findings, i)->health == HEALTH_FAIL)
			return 1;
	return 0;
}
