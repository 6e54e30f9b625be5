// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/nearest.h"
#include "base/units.h"
#include "cli/options.h"
#include "cli/perf_flags.h"
#include "output/stream.h"
#include "query/query.h"

/* getopt_long() returns this plus its index for a long option. */
#define LONG_BASE	256
#define HELP_COLUMN	28

struct entry {
	char letter;
	const char *name, *arg, *help;
	int (*set)(const struct entry *entry, const char *text, GError **err);
	void *value;
	uint64_t min, max, bare_ns;
	int (*fn)(void *data, const char *text, GError **err);
	const char *section;
	bool given;
};

struct options {
	const char *usage, *about;
	const char *next_section;
	GArray *entries;
};

#define entry_at(opts, i) (&g_array_index((opts)->entries, struct entry, i))

struct options *options__new(const char *usage, const char *about)
{
	struct options *opts = g_new0(struct options, 1);

	opts->usage = usage;
	opts->about = about;
	opts->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	return opts;
}

void options__free(struct options *opts)
{
	g_array_unref(opts->entries);
	g_free(opts);
}

void options__section(struct options *opts, const char *title)
{
	opts->next_section = title;
}

static struct entry *add(struct options *opts, char letter, const char *name, const char *arg,
			 int (*set)(const struct entry *, const char *, GError **), void *value,
			 const char *help)
{
	struct entry entry = {
		.letter = letter, .name = name, .arg = arg, .help = help, .set = set,
		.value = value, .section = g_steal_pointer(&opts->next_section),
	};

	g_array_append_val(opts->entries, entry);
	return entry_at(opts, opts->entries->len - 1);
}

static int set_flag(const struct entry *entry, const char *text, GError **err)
{
	*(bool *)entry->value = true;
	return 0;
}

void options__flag(struct options *opts, char letter, const char *name, bool *value,
		   const char *help)
{
	add(opts, letter, name, NULL, set_flag, value, help);
}

static int set_string(const struct entry *entry, const char *text, GError **err)
{
	*(const char **)entry->value = text;
	return 0;
}

void options__string(struct options *opts, char letter, const char *name, const char *arg,
		     const char **value, const char *help)
{
	add(opts, letter, name, arg, set_string, value, help);
}

static int append_string(const struct entry *entry, const char *text, GError **err)
{
	g_ptr_array_add(entry->value, (char *)text);
	return 0;
}

void options__strings(struct options *opts, char letter, const char *name, const char *arg,
		      GPtrArray *values, const char *help)
{
	add(opts, letter, name, arg, append_string, values, help);
}

static int set_uint(const struct entry *entry, const char *text, GError **err)
{
	guint64 value;

	if (!g_ascii_string_to_unsigned(text, 10, entry->min, entry->max, &value, NULL))
		return fail(err, "'%s' is not a whole number from %u to %u", text,
			    (unsigned int)entry->min, (unsigned int)entry->max);
	*(unsigned int *)entry->value = value;
	return 0;
}

void options__uint(struct options *opts, char letter, const char *name, const char *arg,
		   unsigned int *value, unsigned int min, unsigned int max, const char *help)
{
	struct entry *entry = add(opts, letter, name, arg, set_uint, value, help);

	entry->min = min;
	entry->max = max;
}

static int set_duration(const struct entry *entry, const char *text, GError **err)
{
	return duration__parse(text, entry->bare_ns, entry->value, err);
}

void options__duration(struct options *opts, char letter, const char *name, const char *arg,
		       uint64_t *ns, uint64_t bare_ns, const char *help)
{
	add(opts, letter, name, arg, set_duration, ns, help)->bare_ns = bare_ns;
}

static int set_size(const struct entry *entry, const char *text, GError **err)
{
	return size__parse(text, entry->value, err);
}

void options__size(struct options *opts, char letter, const char *name, const char *arg,
		   uint64_t *bytes, const char *help)
{
	add(opts, letter, name, arg, set_size, bytes, help);
}

static int set_choice(const struct entry *entry, const char *text, GError **err)
{
	g_auto(GStrv) choices = g_strsplit(entry->arg, "|", -1);

	for (int i = 0; choices[i]; i++) {
		if (!g_ascii_strcasecmp(text, choices[i])) {
			*(int *)entry->value = i;
			return 0;
		}
	}
	return fail(err, "'%s' is not one of %s", text, entry->arg);
}

void options__choice(struct options *opts, char letter, const char *name, const char *choices,
		     void *value, const char *help)
{
	add(opts, letter, name, choices, set_choice, value, help);
}

static int set_keys(const struct entry *entry, const char *text, GError **err)
{
	return keys__parse(text, entry->max, entry->value, err);
}

void options__keys(struct options *opts, unsigned int allowed, unsigned int *keys,
		   const char *help)
{
	add(opts, 0, "by", keys__choices(allowed), set_keys, keys, help)->max = allowed;
}

static int call_back(const struct entry *entry, const char *text, GError **err)
{
	return entry->fn(entry->value, text, err);
}

void options__callback(struct options *opts, char letter, const char *name, const char *arg,
		       int (*fn)(void *data, const char *text, GError **err), void *data,
		       const char *help)
{
	add(opts, letter, name, arg, call_back, data, help)->fn = fn;
}

static int set_limit(void *data, const char *text, GError **err)
{
	struct listing_options *listing = data;
	guint64 rows = 0;

	if (g_ascii_strcasecmp(text, "all") &&
	    !g_ascii_string_to_unsigned(text, 10, 0, SIZE_MAX, &rows, NULL))
		return fail(err, "'%s' is not a number of rows, or 'all'", text);
	listing->limit = rows ?: LISTING_ALL;
	return 0;
}

void options__limit(struct options *opts, struct listing_options *listing, const char *help)
{
	options__callback(opts, 0, "limit", "N|all", set_limit, listing, help);
}

void options__listing(struct options *opts, struct listing_options *listing)
{
	options__choice(opts, 0, "format", "table|csv|json", &listing->format,
			"how to print (default: table)");
	options__limit(opts, listing, "rows to print; CSV and JSON have all by default");
}

void options__fit(struct options *opts, struct listing_options *listing)
{
	listing->fits = true;
	options__flag(opts, 0, "wide", &listing->wide, "a table with every column, and whole names");
}

void options__offer_html(struct options *opts)
{
	for (guint i = 0; i < opts->entries->len; i++)
		if (!strcmp(entry_at(opts, i)->name, "format"))
			entry_at(opts, i)->arg = "table|csv|json|html";
}

static void print_entry(const struct entry *entry)
{
	int width;

	if (entry->section)
		printf("\n%s:\n", entry->section);
	if (!entry->help)
		return;
	width = entry->letter ? printf("  -%c, ", entry->letter) : printf("      ");
	width += printf("--%s%s%s", entry->name, entry->arg ? " " : "", entry->arg ?: "");
	if (width + 2 > HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", entry->help);
}

static int print_help(void *data, const char *text, GError **err)
{
	const struct options *opts = data;

	printf("usage: perfledger %s\n\n%s\n", opts->usage, opts->about);
	if (!entry_at(opts, 0)->section)
		putchar('\n');
	for (guint i = 0; i < opts->entries->len; i++)
		print_entry(entry_at(opts, i));
	if (!stream__flush(stdout, err))
		exit(0);
	notice("%s", (*err)->message);
	exit(1);
}

static struct entry *entry_of(const struct options *opts, int code)
{
	if (code >= LONG_BASE)
		return entry_at(opts, code - LONG_BASE);
	for (guint i = 0; code && i < opts->entries->len; i++)
		if (entry_at(opts, i)->letter == code)
			return entry_at(opts, i);
	return NULL;
}

static int refuse_long(const struct options *opts, const char *verb, const char *word, GError **err)
{
	g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *hint = perf_flag__advice(verb, 0, name);

	if (hint)
		return fail_usage(err, "--%s is an option of perf; here %s", name, hint);
	for (guint i = 0; i < opts->entries->len; i++) {
		const char *known = entry_at(opts, i)->name;

		if (g_str_has_prefix(known, name) && hint)
			return fail_usage(err, "--%s could be --%s or --%s", name, hint, known);
		if (g_str_has_prefix(known, name))
			hint = known;
		g_ptr_array_add(names, (char *)known);
	}
	hint = nearest(name, names);
	if (hint)
		return fail_usage(err, "%s has no option --%s; did you mean --%s?", verb, name,
				  hint);
	return fail_usage(err, "%s has no option --%s; see 'perfledger %s --help'",
			  verb, name, verb);
}

static int refuse(const struct options *opts, char **argv, GError **err)
{
	const struct entry *entry = entry_of(opts, optopt);
	const char *advice = entry ? NULL : perf_flag__advice(argv[0], optopt, NULL);

	if (advice)
		return fail_usage(err, "-%c is an option of perf; here %s", optopt, advice);
	if (entry && entry->arg)
		return fail_usage(err, "--%s needs an argument: %s", entry->name, entry->arg);
	if (entry)
		return fail_usage(err, "--%s takes no argument", entry->name);
	if (!optopt)
		return refuse_long(opts, argv[0], argv[optind - 1], err);
	return fail_usage(err, "%s has no option -%c; see 'perfledger %s --help'", argv[0], optopt,
			  argv[0]);
}

static int apply(struct entry *entry, GError **err)
{
	entry->given = true;
	if (!entry->set(entry, optarg, err))
		return 0;
	g_prefix_error(err, "--%s: ", entry->name);
	return error__blame_usage(err);
}

static char **parse(struct options *opts, const char *mode, int argc, char **argv, GError **err)
{
	g_autoptr(GString) letters = g_string_new(mode);
	g_autofree struct option *longs = NULL;
	int code;

	options__callback(opts, 'h', "help", NULL, print_help, opts, "print this help");
	longs = g_new0(struct option, opts->entries->len + 1);
	for (guint i = 0; i < opts->entries->len; i++) {
		const struct entry *entry = entry_at(opts, i);

		longs[i] = (struct option){ entry->name, !!entry->arg, NULL, LONG_BASE + i };
		if (entry->letter)
			g_string_append_printf(letters, "%c%s", entry->letter,
					       entry->arg ? ":" : "");
	}

	optind = 0;
	while ((code = getopt_long(argc, argv, letters->str, longs, NULL)) != -1) {
		struct entry *entry = entry_of(opts, code);

		if (entry ? apply(entry, err) : refuse(opts, argv, err))
			return NULL;
	}
	return argv + optind;
}

char **options__parse(struct options *opts, int argc, char **argv, GError **err)
{
	return parse(opts, ":", argc, argv, err);
}

char **options__parse_command(struct options *opts, int argc, char **argv, GError **err)
{
	return parse(opts, "+:", argc, argv, err);
}

bool options__given(const struct options *opts, const char *name)
{
	for (guint i = 0; i < opts->entries->len; i++)
		if (!strcmp(entry_at(opts, i)->name, name))
			return entry_at(opts, i)->given;
	return false;
}
