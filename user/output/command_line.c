// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <string.h>

#include "output/command_line.h"

#define GAP		COMMAND_LINE_GAP
#define CUT		"[cut]"
#define NEED_NO_QUOTES	G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%"

/* How much an argument is likely to say about what the program worked on, most first. */
enum rank { OPERAND, FILE_AFTER_OPTION, WORD_AFTER_OPTION, OPTION, NR_RANKS };

static char *quote(const char *arg)
{
	return *arg && !arg[strspn(arg, NEED_NO_QUOTES)] ? g_strdup(arg) : g_shell_quote(arg);
}

static void append_word(GString *line, const char *word)
{
	if (line->len)
		g_string_append_c(line, ' ');
	g_string_append(line, word);
}

static char *finish(GString *line, bool is_cut)
{
	if (is_cut)
		append_word(line, CUT);
	return g_string_free(line, FALSE);
}

char *command_line__quote(char *const *argv, bool is_cut)
{
	GString *line = g_string_new(NULL);

	for (; *argv; argv++) {
		g_autofree char *word = quote(*argv);

		append_word(line, word);
	}
	return finish(line, is_cut);
}

/* Not so "--std=c11", "--" and "-Iinclude". */
static bool may_take_value(const char *arg)
{
	return *arg == '-' && !strchr(arg, '=') && strcmp(arg, "--") != 0 &&
	       !(g_ascii_isupper(arg[1]) && strlen(arg) > 4);
}

static enum rank rank_of(char *const *argv, size_t i)
{
	const char *extension = strrchr(argv[i], '.');

	if (*argv[i] == '-')
		return OPTION;
	if (!i || !may_take_value(argv[i - 1]))
		return OPERAND;
	return extension && extension[1] && !strchr(extension, '/') ? FILE_AFTER_OPTION :
								      WORD_AFTER_OPTION;
}

/* The end of a path says the most, and the start of anything else, such as a script. */
static char *clip(const char *word, size_t width)
{
	size_t len = g_utf8_strlen(word, -1), kept = width - strlen(GAP);
	bool is_path = strchr(word, '/') && !strchr(word, ' ');
	g_autofree char *part = NULL;

	if (len <= width)
		return g_strdup(word);
	part = is_path ? g_utf8_substring(word, len - kept, len) : g_utf8_substring(word, 0, kept);
	return is_path ? g_strconcat(GAP, part, NULL) : g_strconcat(part, GAP, NULL);
}

/* Returns the words to show, with NULL for those that are left out. */
static GPtrArray *choose_words(char *const *argv, size_t width)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	size_t used = 0;

	g_ptr_array_set_size(words, g_strv_length((char **)argv));
	for (enum rank rank = 0; rank < NR_RANKS; rank++) {
		for (size_t i = 0; i < words->len; i++) {
			g_autofree char *quoted = NULL, *word = NULL;

			if (rank_of(argv, i) != rank)
				continue;
			quoted = quote(argv[i]);
			word = clip(quoted, width - 2 * sizeof(GAP));
			used += g_utf8_strlen(word, -1) + 1;
			if (!i || !words->pdata[i - 1])
				used += sizeof(GAP);
			if (used > width)
				return words;
			words->pdata[i] = g_steal_pointer(&word);
		}
	}
	return words;
}

char *command_line__shorten(char *const *argv, bool is_cut, const char *comm, size_t width)
{
	g_autofree char *name = *argv ? g_path_get_basename(*argv) : NULL, *whole = NULL;
	g_autoptr(GPtrArray) words = NULL;
	GString *line;

	if (name && comm && g_str_has_prefix(name, comm) && !strchr(name, ' '))
		argv++;
	whole = command_line__quote(argv, is_cut);
	if ((size_t)g_utf8_strlen(whole, -1) <= width)
		return g_steal_pointer(&whole);

	line = g_string_new(NULL);
	words = choose_words(argv, width);
	for (guint i = 0; i < words->len; i++)
		if (words->pdata[i] || !i || words->pdata[i - 1])
			append_word(line, words->pdata[i] ?: GAP);
	return finish(line, is_cut);
}
