// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "base/cpus.h"
#include "base/error.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "query/filter.h"

/* An entry of a list of names. */
struct pattern {
	bool is_glob;
	char text[];
};

void filter__clear(struct filter *filter)
{
	g_clear_pointer(&filter->pids, g_array_unref);
	g_clear_pointer(&filter->tids, g_array_unref);
	g_clear_pointer(&filter->cpus, g_array_unref);
	g_clear_pointer(&filter->comms, g_ptr_array_unref);
	g_clear_pointer(&filter->cgroups, g_ptr_array_unref);
	g_clear_pointer(&filter->symbols, g_ptr_array_unref);
	g_clear_pointer(&filter->binaries, g_ptr_array_unref);
	if (filter->description)
		g_string_free(g_steal_pointer(&filter->description), TRUE);
}

static void describe(struct filter *filter, const char *option, const char *argument)
{
	if (filter->description)
		g_string_append_c(filter->description, ' ');
	else
		filter->description = g_string_new(NULL);
	g_string_append_printf(filter->description, "--%s %s", option, argument);
}

int filter__set_time(struct filter *filter, const char *range, GError **err)
{
	describe(filter, "time", range);
	return time_range__parse(range, &filter->time, err);
}

int filter__set_cpus(struct filter *filter, const char *list, GError **err)
{
	describe(filter, "cpu", list);
	return cpus__set(&filter->cpus, list, err);
}

static int add_ids(GArray **ids, const char *list, GError **err)
{
	g_auto(GStrv) words = g_strsplit_set(list, ", \t\r\n", -1);

	for (char **word = words; *word; word++) {
		guint64 id;

		if (!**word)
			continue;
		if (!g_ascii_string_to_unsigned(*word, 10, 0, INT32_MAX, &id, NULL))
			return fail(err, "'%s' is not a list of ids, such as 12,345", list);
		if (!*ids)
			*ids = g_array_new(FALSE, FALSE, sizeof(id));
		g_array_append_val(*ids, id);
	}
	return *ids ? 0 : fail(err, "the list of ids is empty");
}

int filter__add_pids(struct filter *filter, const char *list, GError **err)
{
	describe(filter, "pid", list);
	return add_ids(&filter->pids, list, err);
}

int filter__add_tids(struct filter *filter, const char *list, GError **err)
{
	describe(filter, "tid", list);
	return add_ids(&filter->tids, list, err);
}

/* Frees @text. */
static struct pattern *add_pattern(GPtrArray **patterns, char *text)
{
	struct pattern *pattern = g_malloc(sizeof(*pattern) + strlen(text) + 1);

	pattern->is_glob = strpbrk(text, "*?[");
	memcpy(pattern->text, text, strlen(text) + 1);
	g_free(text);
	if (!*patterns)
		*patterns = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(*patterns, pattern);
	return pattern;
}

static void add_patterns(GPtrArray **patterns, const char *list, char *(*normalize)(const char *))
{
	g_auto(GStrv) words = g_strsplit(list, ",", -1);

	add_pattern(patterns, normalize(list));
	for (char **word = words; strchr(list, ',') && *word; word++)
		if (**word)
			add_pattern(patterns, normalize(*word));
}

int filter__add_comms(struct filter *filter, const char *list, GError **err)
{
	describe(filter, "comm", list);
	add_patterns(&filter->comms, list, text__to_utf8);
	return 0;
}

static bool is_within(const char *path, const char *top)
{
	size_t len = strlen(top);

	return !strncmp(path, top, len) && (!strcmp(top, "/") || !path[len] || path[len] == '/');
}

static char *normalize_cgroup(const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name + strspn(name, "/"), "/");

	/* Without its slash, a leading star matches at any depth. */
	if (*name == '*')
		return text__to_utf8(path + 1);
	if (!is_within(path, CGROUP_MOUNT))
		return text__to_utf8(path);
	return text__to_utf8(path[strlen(CGROUP_MOUNT)] ? path + strlen(CGROUP_MOUNT) : "/");
}

int filter__add_cgroups(struct filter *filter, const char *list, GError **err)
{
	if (!*list)
		return fail(err, "the path is empty; the root is /");
	describe(filter, "cgroup", list);
	add_patterns(&filter->cgroups, list, normalize_cgroup);
	return 0;
}

int filter__add_symbol(struct filter *filter, const char *name, GError **err)
{
	struct pattern *pattern = add_pattern(&filter->symbols, text__to_utf8(name));

	describe(filter, "symbol", name);
	if (!strcmp(name, UNKNOWN_SYMBOL))
		pattern->is_glob = false;
	return 0;
}

int filter__add_binary(struct filter *filter, const char *name, GError **err)
{
	struct pattern *pattern = add_pattern(&filter->binaries, text__to_utf8(name));

	describe(filter, "binary", name);
	/* "[kernel]" is a name even in a recording that has no samples there. */
	if (*name == '[' && !g_strcmp0(strchr(name, ']'), "]"))
		pattern->is_glob = false;
	return 0;
}

/* Each of the next four says whether @text, taken literally, selects @name. */
static bool is_comm(const char *text, const char *name)
{
	return !strcmp(text, name);
}

static bool is_cgroup(const char *text, const char *name)
{
	/* normalize_cgroup() leaves out the slash before a leading star. */
	return is_within(name + (*text == '*' && *name == '/'), text);
}

/* A C++ function also goes by its name without the parameters. */
static bool is_symbol(const char *text, const char *name)
{
	return g_str_has_prefix(name, text) && strchr("(", name[strlen(text)]);
}

static bool is_binary(const char *text, const char *name)
{
	const char *file = *name == '/' && *text != '/' ? strrchr(name, '/') + 1 : name;

	return g_str_has_prefix(file, text) &&
	       (!file[strlen(text)] || !strcmp(file + strlen(text), " (deleted)"));
}

struct literal_search {
	const GPtrArray *patterns;
	bool (*selects)(const char *text, const char *name);
};

static void check_name(const char *name, void *arg)
{
	const struct literal_search *search = arg;

	for (guint i = 0; i < search->patterns->len; i++) {
		struct pattern *pattern = search->patterns->pdata[i];

		if (pattern->is_glob && search->selects(pattern->text, name))
			pattern->is_glob = false;
	}
}

static bool has_glob(const GPtrArray *patterns)
{
	for (guint i = 0; patterns && i < patterns->len; i++)
		if (((struct pattern *)patterns->pdata[i])->is_glob)
			return true;
	return false;
}

int filter__find_literals(const struct filter *filter, struct recording *rec, GError **err)
{
	struct literal_search searches[] = {
		[NAMES_OF_THREADS] = { filter->comms, is_comm },
		[NAMES_OF_SYMBOLS] = { filter->symbols, is_symbol },
		[NAMES_OF_BINARIES] = { filter->binaries, is_binary },
	};
	const GPtrArray *cgroups = recording__cgroups(rec);

	for (guint i = 0; has_glob(filter->cgroups) && i < cgroups->len; i++)
		check_name(((struct cgroup *)cgroups->pdata[i])->path ?: "/",
			   &(struct literal_search){ filter->cgroups, is_cgroup });
	for (size_t kind = 0; kind < G_N_ELEMENTS(searches); kind++)
		if (has_glob(searches[kind].patterns) &&
		    recording__each_name(rec, kind, check_name, &searches[kind], err))
			return -1;
	return 0;
}

bool filter__has_threads(const struct filter *filter)
{
	return filter->pids || filter->tids || filter->comms || filter->exact_comm ||
	       filter->exact_pid || filter->thread_search;
}

bool filter__has_tasks(const struct filter *filter)
{
	return filter__has_threads(filter) || filter->cgroups || filter->exact_cgroup ||
	       filter->cgroup_search;
}

bool filter__is_empty(const struct filter *filter)
{
	return !filter__has_tasks(filter) && !filter__has_code(filter) && !filter->cpus;
}

static bool glob_matches(const struct pattern *pattern, const char *name, int flags)
{
	return pattern->is_glob && !fnmatch(pattern->text, name, FNM_NOESCAPE | flags);
}

static bool matches_comm(const struct pattern *pattern, const void *comm)
{
	return comm && (is_comm(pattern->text, comm) || glob_matches(pattern, comm, 0));
}

static bool matches_cgroup(const struct pattern *pattern, const void *path)
{
	return is_cgroup(pattern->text, path) ||
	       glob_matches(pattern, path,
			    FNM_LEADING_DIR | (*pattern->text == '/' ? FNM_PATHNAME : 0));
}

static bool matches_symbol(const struct pattern *pattern, const void *data)
{
	const struct profile_symbol *symbol = data;

	if (!symbol)
		return !strcmp(pattern->text, UNKNOWN_SYMBOL);
	if (is_symbol(pattern->text, symbol->name) || !strcmp(pattern->text, symbol->linkage_name) ||
	    glob_matches(pattern, symbol->name, 0))
		return true;
	/* The parameters could start at any parenthesis, as in "(anonymous namespace)::f(int)". */
	for (const char *at = symbol->name; pattern->is_glob && (at = strchr(at, '(')); at++) {
		g_autofree char *bare = g_strndup(symbol->name, at - symbol->name);

		if (glob_matches(pattern, bare, 0))
			return true;
	}
	return glob_matches(pattern, symbol->linkage_name, 0);
}

static bool matches_binary(const struct pattern *pattern, const void *data)
{
	const struct profile_binary *binary = data;

	return !strcmp(pattern->text, binary->name) || !strcmp(pattern->text, binary->path) ||
	       !g_ascii_strcasecmp(pattern->text, binary->build_id ?: binary->name) ||
	       glob_matches(pattern, strchr(pattern->text, '/') ? binary->path : binary->name, 0);
}

static bool passes_name(const GPtrArray *patterns,
			bool (*matches)(const struct pattern *, const void *), const void *object)
{
	for (guint i = 0; patterns && i < patterns->len; i++)
		if (matches(patterns->pdata[i], object))
			return true;
	return !patterns;
}

static bool passes_id(const GArray *ids, uint32_t id)
{
	for (guint i = 0; ids && i < ids->len; i++)
		if (g_array_index(ids, guint64, i) == id)
			return true;
	return !ids;
}

static bool is_found(const char *search, const struct thread *thread)
{
	guint64 id;

	if (g_ascii_string_to_unsigned(search, 10, 1, INT32_MAX, &id, NULL) &&
	    (id == thread->pid || id == thread->tid))
		return true;
	return strcasestr(thread->comm ?: "", search);
}

bool filter__passes_thread(const struct filter *filter, const struct thread *thread)
{
	if ((filter->thread_search && !is_found(filter->thread_search, thread)) ||
	    (filter->exact_comm && g_strcmp0(filter->exact_comm, thread->comm)) ||
	    (filter->exact_pid && filter->exact_pid != thread->pid))
		return false;
	return passes_id(filter->pids, thread->pid) && passes_id(filter->tids, thread->tid) &&
	       passes_name(filter->comms, matches_comm, thread->comm);
}

bool filter__passes_cgroup(const struct filter *filter, const struct cgroup *cgroup)
{
	if (filter->cgroup_search && !strcasestr(cgroup->path ?: "", filter->cgroup_search))
		return false;
	if (!filter->cgroups && !filter->exact_cgroup)
		return true;
	/* A cgroup whose name was lost still belongs to the subtree of its ancestors. */
	while (!cgroup->path && cgroup->parent)
		cgroup = cgroup->parent;
	if (filter->exact_cgroup && !is_within(cgroup->path ?: "/", filter->exact_cgroup))
		return false;
	return passes_name(filter->cgroups, matches_cgroup, cgroup->path ?: "/");
}

bool filter__passes_code(const struct filter *filter, const struct profile_location *location)
{
	if (filter->code_search && !strcasestr(profile_location__name(location), filter->code_search) &&
	    !strcasestr(location->binary->name, filter->code_search))
		return false;
	return passes_name(filter->symbols, matches_symbol, location->symbol) &&
	       passes_name(filter->binaries, matches_binary, location->binary);
}
