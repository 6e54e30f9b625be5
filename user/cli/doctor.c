// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/metric_options.h"
#include "cli/options.h"
#include "cli/verbs.h"
#include "doctor/verify.h"
#include "output/stream.h"
#include "record/counters.h"

static const char about[] =
	"Checks the kernel, its headers, the module and its signature, your privileges, the\n"
	"PMU and the cgroups, and gives the fix for what is wrong. Exits with 1 if you cannot\n"
	"record here, or if --verify finds a wrong count.";

struct doctor_options {
	enum format format;
	bool verify;
	unsigned int tolerance;
	GPtrArray *events;
	struct metric_options metrics;
};

static const char * const health_names[] = {
	[HEALTH_OK] = "ok",
	[HEALTH_WARN] = "warn",
	[HEALTH_FAIL] = "fail",
};

#define finding_at(findings, i) (&g_array_index(findings, struct finding, i))
#define verdict_at(result, i) (&g_array_index((result)->verdicts, struct event_verdict, i))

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

static void add_finding(GArray *findings, const char *check, enum health health, char *text,
			const char *fix)
{
	struct finding finding = { check, health, text, g_strdup(fix) };

	g_array_append_val(findings, finding);
}

static char *describe_verdict(const struct event_verdict *verdict)
{
	if (verdict->unchecked)
		return g_strdup_printf("%s: not checked, as %s", verdict->event, verdict->unchecked);
	return g_strdup_printf("%s: error %.2f%%, at most %.2f%% allowed (%" PRIu64 " against perf's %"
			       PRIu64 ")", verdict->event, 100 * verdict->error,
			       100 * verdict->allowed, verdict->ours, verdict->perfs);
}

static void add_verification(GArray *findings, const struct verification *result)
{
	bool checked = false;

	for (guint i = 0; i < result->verdicts->len; i++) {
		const struct event_verdict *verdict = verdict_at(result, i);

		checked |= !verdict->unchecked;
		add_finding(findings, "verify", verdict->health, describe_verdict(verdict),
			    verdict->health != HEALTH_FAIL ? NULL :
			    "count this event with perf here, and report the error with your CPU's model and kernel");
	}
	if (!checked)
		add_finding(findings, "verify", HEALTH_FAIL, g_strdup("no event could be checked"),
			    "choose other events with -e");
	add_finding(findings, "cost", HEALTH_OK,
		    g_strdup_printf("counting adds %.0f ns to a switch of %.0f ns",
				    result->counted_switch_ns - result->switch_ns, result->switch_ns),
		    NULL);
}

static void set_real(struct json_object *json, const char *key, double value)
{
	json_object_object_add(json, key, isnan(value) ? NULL : json_object_new_double(value));
}

static struct json_object *verdict_to_json(const struct event_verdict *verdict)
{
	struct json_object *json = json_object_new_object();
	g_autofree char *event = text__to_utf8(verdict->event);

	json_object_object_add(json, "event", json_object_new_string(event));
	json_object_object_add(json, "status", json_object_new_string(health_names[verdict->health]));
	json_object_object_add(json, "count",
			       verdict->unchecked ? NULL : json_object_new_uint64(verdict->ours));
	json_object_object_add(json, "perf_count",
			       verdict->unchecked ? NULL : json_object_new_uint64(verdict->perfs));
	set_real(json, "error", verdict->error);
	set_real(json, "allowed", verdict->allowed);
	return json;
}

static struct json_object *verification_to_json(const struct verification *result)
{
	struct json_object *json = json_object_new_object(), *events = json_object_new_array();

	for (guint i = 0; i < result->verdicts->len; i++)
		json_object_array_add(events, verdict_to_json(verdict_at(result, i)));
	json_object_object_add(json, "events", events);
	set_real(json, "switch_ns", result->switch_ns);
	set_real(json, "counted_switch_ns", result->counted_switch_ns);
	return json;
}

/* Takes @verified, which may be NULL. */
static int print_listing(const GArray *findings, struct json_object *verified, enum format format,
			 GError **err)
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
	if (verified)
		listing__member(listing, "verify", verified);
	return listing__finish(listing, err);
}

static bool any_failed(const GArray *findings)
{
	for (guint i = 0; i < findings->len; i++)
		if (finding_at(findings, i)->health == HEALTH_FAIL)
			return true;
	return false;
}

static int choose_events(const struct doctor_options *doctor, GPtrArray *groups, GError **err)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *saved = metric_options__choose_events(&doctor->metrics, doctor->events, NULL,
							       groups, warnings, err);

	for (guint i = 0; i < warnings->len; i++)
		notice("warning: %s", (char *)warnings->pdata[i]);
	if (!saved || groups->len)
		return saved ? 0 : -1;
	if (counters__add_software_defaults(groups, err))
		return -1;
	counters__add_hardware_defaults(groups);
	return 0;
}

/* Adds findings, and returns the same as JSON; or NULL if the workloads could not be counted. */
static struct json_object *verify(const struct doctor_options *doctor, const GPtrArray *groups,
				  GArray *findings)
{
	struct json_object *json = NULL;
	g_autoptr(GError) why = NULL;
	struct verification result;

	if (verification__run(&result, groups, doctor->tolerance, &why)) {
		add_finding(findings, "verify", HEALTH_FAIL, g_strdup(why->message), NULL);
	} else {
		add_verification(findings, &result);
		json = verification_to_json(&result);
	}
	verification__release(&result);
	return json;
}

static int run_doctor(const struct doctor_options *doctor, GError **err)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	struct json_object *verified = NULL;
	g_autoptr(GArray) findings = NULL;

	if (doctor->verify && choose_events(doctor, groups, err))
		return -1;

	findings = checks__run();
	if (doctor->verify)
		verified = verify(doctor, groups, findings);

	if (doctor->format != FORMAT_TABLE)
		return print_listing(findings, verified, doctor->format, err) ?: any_failed(findings);
	json_object_put(verified);
	print_text(findings);
	return any_failed(findings);
}

static int check_usage(const struct doctor_options *doctor, const struct options *opts,
		       char **operands, GError **err)
{
	static const char *const for_verify[] = {
		"event", "tolerance", "metrics", "metric", "metrics-file",
	};

	if (*operands)
		return fail_usage(err, "doctor takes no argument, and runs every check; drop '%s'",
				  *operands);
	for (size_t i = 0; !doctor->verify && i < G_N_ELEMENTS(for_verify); i++)
		if (options__given(opts, for_verify[i]))
			return fail_usage(err, "--%s says what to verify; add --verify", for_verify[i]);
	return 0;
}

int cmd_doctor(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new("doctor [OPTION...]", about);
	g_autoptr(GPtrArray) events = g_ptr_array_new();
	struct doctor_options doctor = { .tolerance = VERIFY_TOLERANCE_PERCENT, .events = events };
	char **operands;
	int ret = -1;

	options__choice(opts, 0, "format", "table|csv|json", &doctor.format,
			"how to print (default: table)");
	options__section(opts, "Checking the counts");
	options__flag(opts, 0, "verify", &doctor.verify,
		      "compare each thread's counts with perf's, and time a switch");
	options__strings(opts, 'e', "event", "EVENT,...", events,
			 "verify these instead of the default events");
	options__uint(opts, 0, "tolerance", "PERCENT", &doctor.tolerance, 0, 100,
		      "the error to accept (default " G_STRINGIFY(VERIFY_TOLERANCE_PERCENT) ")");
	metric_options__init(&doctor.metrics, opts);

	operands = options__parse(opts, argc, argv, err);
	if (operands && !check_usage(&doctor, opts, operands, err))
		ret = run_doctor(&doctor, err);
	metric_options__release(&doctor.metrics);
	return ret;
}
