/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A verb's options, over getopt_long(): -I1000, -ag, --by=comm and unique prefixes all work.
 * Declare each once, then parse; --help is made from the declarations. Verbs share options
 * through functions that add them. @letter is 0 for none, and a NULL @help hides an option.
 * What an option points to is left alone unless it is given.
 *
 *	struct options *opts __free_options = options__new("maps [FILE...]", "Lists mappings.");
 *
 *	options__flag(opts, 0, "files", &files, "one row for each file");
 *	operands = options__parse(opts, argc, argv, err);
 */
#ifndef PL_CLI_OPTIONS_H
#define PL_CLI_OPTIONS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "output/listing.h"

struct options;

struct options *options__new(const char *usage, const char *about);
void options__free(struct options *opts);

#define __free_options __attribute__((cleanup(options__cleanup)))
static inline void options__cleanup(struct options **opts)
{
	options__free(*opts);
}

/* Starts a titled part of --help. */
void options__section(struct options *opts, const char *title);

void options__flag(struct options *opts, char letter, const char *name, bool *value,
		   const char *help);
void options__string(struct options *opts, char letter, const char *name, const char *arg,
		     const char **value, const char *help);
/* May be repeated: appends each argument, not a copy, to @values. */
void options__strings(struct options *opts, char letter, const char *name, const char *arg,
		      GPtrArray *values, const char *help);
void options__uint(struct options *opts, char letter, const char *name, const char *arg,
		   unsigned int *value, unsigned int min, unsigned int max, const char *help);
/* A bare number is in units of @bare_ns. */
void options__duration(struct options *opts, char letter, const char *name, const char *arg,
		       uint64_t *ns, uint64_t bare_ns, const char *help);
void options__size(struct options *opts, char letter, const char *name, const char *arg,
		   uint64_t *bytes, const char *help);
/* @choices is "a|b|c". @value, an int or an enum, gets the index. */
void options__choice(struct options *opts, char letter, const char *name, const char *choices,
		     void *value, const char *help);
/* --by, which takes one of the keys in @allowed or a list of them. */
void options__keys(struct options *opts, unsigned int allowed, unsigned int *keys,
		   const char *help);
/* With a NULL @arg the option takes none. An error gets the option's name put before it. */
void options__callback(struct options *opts, char letter, const char *name, const char *arg,
		       int (*fn)(void *data, const char *text, GError **err), void *data,
		       const char *help);

void options__limit(struct options *opts, struct listing_options *listing, const char *help);
/* --format and --limit. */
void options__listing(struct options *opts, struct listing_options *listing);
/* After that, lets --format be html too. */
void options__offer_html(struct options *opts);
/* Makes tables fit their width, and declares --wide. */
void options__fit(struct options *opts, struct listing_options *listing);

/* Returns the operands, NULL-terminated, wherever they stood. --help prints and exits. */
char **options__parse(struct options *opts, int argc, char **argv, GError **err);

/* The same, but options end at the first operand, which starts a command. */
char **options__parse_command(struct options *opts, int argc, char **argv, GError **err);

bool options__given(const struct options *opts, const char *name);

#endif
