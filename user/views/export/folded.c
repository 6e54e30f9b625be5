// SPDX-License-Identifier: GPL-2.0
/* A line for each stack: its frames between semicolons, a space, and its weight. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "views/export/stacks.h"

struct folder {
	const struct stacks *stacks;
	unsigned int keys;
	GTree *lines;		/* frames -> uint64_t */
	GHashTable *names;	/* struct function -> its escaped label */
	GPtrArray *stack;
};

static char *escape(const char *name)
{
	return *name ? g_strdelimit(text__printable(name), ";", ':') : g_strdup("[empty]");
}

static void add_escaped(GString *line, const char *name)
{
	if (line->len)
		g_string_append_c(line, ';');
	g_string_append(line, name);
}

static void add_frame(GString *line, const char *name)
{
	g_autofree char *safe = escape(name);

	add_escaped(line, safe);
}

static void add_cgroup(GString *line, const struct cgroup *cgroup)
{
	g_autofree char *path = cgroup__label(cgroup);
	g_auto(GStrv) names = g_strsplit(path, "/", -1);

	if (*path == '/')
		add_frame(line, "/");
	for (char **name = names; *name; name++)
		if (**name)
			add_frame(line, *name);
}

static void add_thread(GString *line, const struct thread *thread, unsigned int keys)
{
	add_frame(line, comm__label(thread->comm));
	if (keys & (BY_PROCESS | BY_THREAD))
		g_string_append_printf(line, "-%u", thread->pid);
	if (keys & BY_THREAD)
		g_string_append_printf(line, "/%u", thread->tid);
}

static const char *name_of(struct folder *folder, const struct profile_location *location)
{
	struct function *function = samples__function(folder->stacks->samples, location);
	char *name = g_hash_table_lookup(folder->names, function);

	if (!name) {
		g_autofree char *label = function__label(function);

		name = escape(label);
		g_hash_table_insert(folder->names, function, name);
	}
	return name;
}

static void add_functions(GString *line, struct folder *folder, const struct profile_frame *frame)
{
	profile_frame__stack(frame, folder->stack);
	for (guint i = folder->stack->len; i--;)
		add_escaped(line, name_of(folder, folder->stack->pdata[i]));
}

static void fold(const struct stack *stack, void *arg)
{
	struct folder *folder = arg;
	const struct estimate *weight = &stack->values[folder->stacks->weight];
	g_autoptr(GString) line = g_string_new(NULL);
	uint64_t *sum;

	if (!weight->counted || !weight->count)
		return;
	if (folder->keys & BY_CGROUP)
		add_cgroup(line, stack->cgroup);
	if (stack->thread.id || folder->keys != BY_CGROUP)
		add_thread(line, &stack->thread, folder->keys);
	if (stack->mark)
		add_frame(line, stack->mark);
	if (stack->frame)
		add_functions(line, folder, stack->frame);

	sum = g_tree_lookup(folder->lines, line->str);
	if (!sum) {
		sum = g_new0(uint64_t, 1);
		g_tree_insert(folder->lines, g_strdup(line->str), sum);
	}
	*sum += weight->count;
}

static int compare_lines(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

static gboolean print_line(void *frames, void *sum, void *out)
{
	return fprintf(out, "%s %" PRIu64 "\n", (char *)frames, *(uint64_t *)sum) < 0;
}

/* The format has no comments, so each caveat is a stack of weight 0, which no graph shows. */
static void print_caveats(const struct export *export)
{
	for (guint i = 0; i < export->caveats.lines->len; i++) {
		g_autoptr(GString) line = g_string_new("[perfledger]");

		add_frame(line, export->caveats.lines->pdata[i]);
		/* A number at the end would be taken for the first weight of a differential line. */
		fprintf(export->out, "%s. 0\n", line->str);
	}
}

int export__folded(struct export *export, GError **err)
{
	g_autoptr(GTree) lines = g_tree_new_full(compare_lines, NULL, g_free, g_free);
	g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	unsigned int keys = export->opts->report.by;
	struct stacks stacks __release_stacks = {};

	if (stacks__init(&stacks, export, err))
		return -1;
	if (keys == BY_DEFAULT)
		keys = stacks.samples ? BY_COMM : BY_CGROUP;
	stacks__each(&stacks, fold, &(struct folder){ &stacks, keys, lines, names, stack });
	print_caveats(export);
	g_tree_foreach(lines, print_line, export->out);
	return 0;
}
