// SPDX-License-Identifier: GPL-2.0
/* From the name of one event to its encodings. */
#include <string.h>

#include "base/error.h"
#include "base/nearest.h"
#include "events/checks.h"
#include "events/internal.h"
#include "events/libpfm.h"
#include "events/names.h"
#include "events/tracepoints.h"

#define NAME_LENGTH_MAX 1024

/* Intel's fixed counter of issue slots, and the shares of it that PERF_METRICS holds. */
#define INTEL_SLOTS		0x0400
#define INTEL_TOPDOWN		0x8000
#define INTEL_TOPDOWN_INDEX	0x0700

/* Functions that look a name up return 1 if they found it, 0 if not, and -1 on an error. */

static bool parse_raw(const char *name, __u64 *config)
{
	guint64 value;

	if (name[0] != 'r' ||
	    !g_ascii_string_to_unsigned(name + (g_str_has_prefix(name, "r0x") ? 3 : 1), 16, 0,
					G_MAXUINT64, &value, NULL))
		return false;
	*config = value;
	return true;
}

static int set_terms(const struct pmu *pmu, const char *list, struct perf_event_attr *attr,
		     GError **err)
{
	g_auto(GStrv) terms = g_strsplit(list, ",", -1);

	for (char **term = terms; *term; term++)
		if (pmu__set_term(pmu, *term, attr, err))
			return -1;
	return 0;
}

static bool encode_generic(const struct pmu *pmu, const char *name, struct perf_event_attr *attr)
{
	struct perf_event_attr generic;

	if (!event_name__generic(name, &generic) ||
	    !(generic.type == PERF_TYPE_SOFTWARE ? pmu->type == PERF_TYPE_SOFTWARE : pmu->core))
		return false;
	attr->type = generic.type;
	attr->config = generic.config | (pmu->cpus ? (__u64)pmu->type << PERF_PMU_TYPE_SHIFT : 0);
	return true;
}

static int encode_named(struct catalog *catalog, const struct pmu *pmu, const char *name,
			struct perf_event_attr *attr, GError **err)
{
	g_autofree char *alias = pmu__alias(pmu, name);
	const char *terms = alias ?: catalog__terms(catalog, pmu, name);

	if (terms)
		return set_terms(pmu, terms, attr, err) ?: 1;
	return parse_raw(name, &attr->config) || encode_generic(pmu, name, attr);
}

static bool encode_libpfm(const struct pmu *pmu, const char *name, struct perf_event_attr *attr)
{
	return pmu->core && libpfm__encode(name, pmu->cpus ? (int)pmu->type : -1, attr);
}

static void add_encoding(struct event *event, const struct pmu *pmu,
			 const struct perf_event_attr *attr)
{
	g_autofree char *slots = pmu__alias(pmu, "slots");

	event__add_encoding(event, pmu->cpus, attr);
	if (pmu->cpus) {
		g_autofree char *file = g_build_filename(pmu->path, "cpus", NULL);

		event__encoding(event, event->encodings->len - 1)->cpus_file = g_intern_string(file);
	}
	event->software = !pmu->core;
	if (!slots || attr->type != pmu->type)
		return;
	if (attr->config == INTEL_SLOTS)
		event->must_lead = true;
	if ((attr->config & ~INTEL_TOPDOWN_INDEX) == INTEL_TOPDOWN && !event->leader)
		event->leader = pmu->cpus ? g_strconcat(pmu->name, "/slots/", NULL) :
					    g_strdup("slots");
}

static int refuse(const char *name, const char *pmu, const char *why, GError **err)
{
	return fail(err, "'%s' cannot be charged to a thread: %s %s; use perf for it", name, pmu,
		    why);
}

static void rename_event(struct event *event, const char *name)
{
	size_t len = strlen(name);
	bool quoted = len > 2 && name[0] == '\'' && name[len - 1] == '\'';

	g_free(event->name);
	event->name = g_strndup(name + quoted, len - 2 * quoted);
}

/* @pmu is NULL if no PMU in sysfs has the event's type. */
static int apply_term(const struct pmu *pmu, const char *term, struct event *event,
		      struct perf_event_attr *attr, GError **err)
{
	if (g_str_has_prefix(term, "name=") && term[5]) {
		rename_event(event, term + 5);
		return 0;
	}
	if (term__is_ignored(term) || term__is_cpu(term))
		return 0;
	/* Its config is the kernel's number for it, and has none of the PMU's fields. */
	if (!pmu || pmu->type != attr->type)
		return fail(err, "a generic event cannot take '%s'; use the PMU's own name or code",
			    term);
	return pmu__set_term(pmu, term, attr, err);
}

/* A named event is applied first, so that terms change it wherever they stand. */
static int encode_terms(struct catalog *catalog, const struct pmu *pmu, char **terms,
			struct event *event, GError **err)
{
	struct perf_event_attr attr = { .type = pmu->type };
	char **named = NULL;

	for (char **term = terms; *term && !named; term++) {
		int found;

		if (!**term || strchr(*term, '=') || pmu__has_term(pmu, *term))
			continue;
		found = encode_named(catalog, pmu, *term, &attr, err) ?:
			encode_libpfm(pmu, *term, &attr);
		if (found < 0)
			return -1;
		if (found)
			named = term;
	}

	for (char **term = terms; *term; term++)
		if (term != named && apply_term(pmu, *term, event, &attr, err))
			return -1;
	add_encoding(event, pmu, &attr);
	return 0;
}

/* perf lets "imc" stand for uncore_imc_0 and its siblings, and "armv8_pmuv3" for armv8_pmuv3_0. */
static bool pmu_matches(const struct pmu *pmu, const char *wanted)
{
	const char *name = pmu->name;

	if (!strcmp(wanted, "cpu"))
		return pmu->core;
	if (g_str_has_prefix(name, "uncore_") && !g_str_has_prefix(wanted, "uncore_"))
		name += strlen("uncore_");
	if (!g_str_has_prefix(name, wanted))
		return false;
	name += strlen(wanted);
	return !*name || (*name == '_' && !name[1 + strspn(name + 1, "0123456789")]);
}

static int unknown_pmu(struct catalog *catalog, const char *name, const char *pmu, GError **err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *meant;

	if (g_str_has_prefix(pmu, "uncore_"))
		return refuse(name, pmu, REFUSAL_UNCORE, err);

	for (guint i = 0; i < catalog->pmus->len; i++)
		g_ptr_array_add(names, ((struct pmu *)catalog->pmus->pdata[i])->name);
	meant = nearest(pmu, names);
	if (meant)
		return fail(err, "event '%s': no PMU '%s' here; did you mean '%s'?", name, pmu,
			    meant);
	return fail(err, "event '%s': no PMU '%s' here; 'perfledger list' shows the events here",
		    name, pmu);
}

static int find_generic(struct catalog *catalog, const char *name, struct event *event)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW };

	if (!event_name__generic(name, &attr) && !parse_raw(name, &attr.config))
		return 0;

	event->software = attr.type == PERF_TYPE_SOFTWARE;
	if (event->software || !catalog->cores->len) {
		/* With no PMU at all, sysfs is not mounted. */
		event->lacks_pmu = !event->software && catalog->pmus->len;
		event__add_encoding(event, NULL, &attr);
		return 1;
	}
	for (guint i = 0; i < catalog->cores->len; i++) {
		const struct pmu *pmu = catalog->cores->pdata[i];

		if (!encode_generic(pmu, name, &attr))
			attr.type = pmu->type;
		add_encoding(event, pmu, &attr);
	}
	return 1;
}

static int find_on_cores(struct catalog *catalog, const char *name, struct event *event,
			 GError **err)
{
	for (guint i = 0; i < catalog->cores->len; i++) {
		const struct pmu *pmu = catalog->cores->pdata[i];
		struct perf_event_attr attr = { .type = pmu->type };
		int found = encode_named(catalog, pmu, name, &attr, err);

		if (found < 0) {
			g_prefix_error(err, "event '%s': ", name);
			return -1;
		}
		if (found)
			add_encoding(event, pmu, &attr);
	}
	return event->encodings->len > 0;
}

static int find_on_others(struct catalog *catalog, const char *name, struct event *event,
			  GError **err)
{
	for (guint i = 0; i < catalog->pmus->len; i++) {
		const struct pmu *pmu = catalog->pmus->pdata[i];
		g_autofree char *terms = pmu->core ? NULL : pmu__alias(pmu, name);
		struct perf_event_attr attr = { .type = pmu->type };

		if (!terms)
			continue;
		if (pmu->refusal)
			return refuse(name, pmu->name, pmu->refusal, err);
		if (set_terms(pmu, terms, &attr, err))
			return -1;
		add_encoding(event, pmu, &attr);
		return 1;
	}
	return 0;
}

static int find_tracepoint(struct catalog *catalog, const char *name, struct event *event)
{
	g_autofree char *dir = strchr(name, ':') ? tracepoints__dir(catalog->root, NULL) : NULL;
	gint64 id = dir ? tracepoints__id(dir, name) : -1;
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = id };

	if (id < 0)
		return 0;
	event__add_encoding(event, NULL, &attr);
	event->software = true;
	return 1;
}

static int find_in_libpfm(struct catalog *catalog, const char *name, struct event *event)
{
	for (guint i = 0; i < catalog->cores->len; i++) {
		struct perf_event_attr attr = {};

		if (encode_libpfm(catalog->cores->pdata[i], name, &attr))
			add_encoding(event, catalog->cores->pdata[i], &attr);
	}
	return event->encodings->len > 0;
}

static bool is_uncore_name(const char *name)
{
	return !g_ascii_strncasecmp(name, "unc_", 4) || libpfm__is_uncore(name);
}

static int explain_missing(struct catalog *catalog, const char *name, GError **err)
{
	const struct definition *definition = catalog__definition(catalog, name);
	g_autofree char *prefix = g_strndup(name, strcspn(name, ":"));
	struct perf_event_attr unused;
	g_autofree char *dir = NULL;

	if (event_name__tool(name) == TOOL_STAT)
		return fail(err, "'%s' is no counter; use it with --sort, or in a --metric", name);
	if (event_name__tool(name))
		return fail(err, "'%s' is no counter; ask for it with -M %s", name, name);
	if (event_name__is_literal(name))
		return fail(err, "'%s' is no counter; use #%s in a --metric", name, name);
	if (!strcmp(name, "user_time") || !strcmp(name, "system_time"))
		return fail(err, "'%s' is not kept for each thread; use cpu_time, or cycles:%c", name,
			    *name == 'u' ? 'u' : 'k');
	if (definition && !definition__is_core(definition))
		return refuse(name, definition->unit, REFUSAL_UNCORE, err);
	if (definition)
		return fail(err, "event '%s' needs %s, which this machine lacks", name,
			    definition->unit ?: "a hardware PMU");
	if (is_uncore_name(name))
		return refuse(name, "its PMU", REFUSAL_UNCORE, err);
	if (strpbrk(name, " \t\n;"))
		return fail(err, "unknown event '%s'; put commas between events", name);
	if (!strchr(name, ':') || strstr(name, "::"))
		return catalog__unknown(catalog, name, err);

	if (event_name__generic(prefix, &unused))
		return fail(err, "event '%s' has an unknown modifier; use u, k, h, I, G, H, D or e",
			    name);
	if (!strcmp(prefix, "mem"))
		return fail(err, "'%s' is a breakpoint in one process; use perf for it", name);
	dir = tracepoints__dir(catalog->root, err);
	if (dir)
		return catalog__unknown(catalog, name, err);
	g_prefix_error(err, "event '%s': ", name);
	return -1;
}

static int find_plain(struct catalog *catalog, const char *name, struct event *event, GError **err)
{
	return find_generic(catalog, name, event) ?:
	       find_on_cores(catalog, name, event, err) ?:
	       find_on_others(catalog, name, event, err) ?:
	       find_tracepoint(catalog, name, event) ?:
	       find_in_libpfm(catalog, name, event);
}

static int parse_plain_event(struct catalog *catalog, const char *name, struct event *event,
			     GError **err)
{
	int found = find_plain(catalog, name, event, err) ?: explain_missing(catalog, name, err);

	return found < 0 ? -1 : 0;
}

static int add_terms(const struct catalog *catalog, const char *name, char **terms,
		     struct event *event, GError **err)
{
	for (guint i = 0; i < event->encodings->len; i++) {
		struct perf_event_attr *attr = &event__encoding(event, i)->attr;
		const struct pmu *pmu = catalog__pmu_of_type(catalog, attr->type);

		for (char **term = terms; *term; term++) {
			if (apply_term(pmu, *term, event, attr, err)) {
				g_prefix_error(err, "event '%s': ", name);
				return -1;
			}
		}
	}
	return 0;
}

static int parse_pmu_event(struct catalog *catalog, const char *name, struct event *event,
			   GError **err)
{
	g_auto(GStrv) parts = g_strsplit(name, "/", -1);
	g_auto(GStrv) terms = NULL;
	int found;

	if (g_strv_length(parts) != 3 || !*parts[0] || *parts[2])
		return fail(err, "event '%s' is not of the form pmu/term=value,.../modifiers", name);
	terms = g_strsplit(parts[1], ",", -1);
	for (char **term = terms; *term; term++)
		g_strstrip(*term);

	for (guint i = 0; i < catalog->pmus->len; i++) {
		const struct pmu *pmu = catalog->pmus->pdata[i];

		if (!pmu_matches(pmu, parts[0]))
			continue;
		if (pmu->refusal)
			return refuse(name, pmu->name, pmu->refusal, err);
		if (encode_terms(catalog, pmu, terms, event, err)) {
			g_prefix_error(err, "event '%s': ", name);
			return -1;
		}
	}
	if (event->encodings->len)
		return 0;

	/* An event may stand in the PMU's place, as in cycles/name=mine/. */
	found = find_plain(catalog, parts[0], event, err);
	if (found)
		return found < 0 ? -1 : add_terms(catalog, name, terms, event, err);
	if (catalog__definition(catalog, parts[0]) || is_uncore_name(parts[0]))
		return explain_missing(catalog, parts[0], err);
	return unknown_pmu(catalog, name, parts[0], err);
}

struct event *catalog__parse(struct catalog *catalog, const char *name, GError **err)
{
	const char *modifiers;
	g_autofree char *base = event_name__split(name, &modifiers);
	struct event *event;
	int ret;

	if (strlen(name) > NAME_LENGTH_MAX)
		return fail_null(err, "event '%.40s...' is longer than %d bytes", name,
				 NAME_LENGTH_MAX);

	event = event__new(name);
	if (strchr(base, '/'))
		ret = parse_pmu_event(catalog, base, event, err);
	else
		ret = parse_plain_event(catalog, base, event, err);
	if (ret || event__apply_cpu_terms(event, catalog, base, err) ||
	    event__check_additive(event, catalog, err) ||
	    event__apply_modifiers(event, modifiers, err))
		g_clear_pointer(&event, event__free);
	/* Only this machine's kernel can be asked. */
	else if (!strcmp(catalog->root, "/"))
		event__drop_unsupported(event);
	return event;
}

struct event *event__parse(const char *name, GError **err)
{
	struct catalog *catalog = catalog__new("/");
	struct event *event = catalog__parse(catalog, name, err);

	catalog__free(catalog);
	return event;
}
