// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <string.h>

#include "base/error.h"
#include "source/replay.h"

enum format { NUMBER, TEXT, COMM, COUNTS, WAITS, CALLCHAIN, BUILD_ID, WAIT_STATUS, ARGV };

struct field {
	const char *name;
	enum format format;
	size_t offset, size;
};

#define FIELD(name, format, member) \
	{ name, format, offsetof(struct source_event, member),	\
	  sizeof(((struct source_event *)NULL)->member) }
#define NUM(name, member)	FIELD(name, NUMBER, member)
/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is a member's name */
#define THREAD(in)							\
	NUM("tid", in.thread.key.tid), NUM("pid", in.thread.pid),	\
	NUM("start", in.thread.key.start_time), NUM("exec", in.thread.key.exec_id), \
	FIELD("comm", COMM, in.thread.comm), NUM("cgroup", in.cgroup)
/* NOLINTEND(bugprone-macro-parentheses) */
/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is a member's name */
#define AMOUNTS(prefix, in) \
	NUM(prefix "runtime", in.runtime), FIELD(prefix "counts", COUNTS, in.counts)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(bugprone-sizeof-expression): some members are pointers */
static const struct field time_field = NUM("time", time);
static const struct field task_fields[] = { THREAD(task), NUM("parent", task.parent_pid), {} };
static const struct field exit_fields[] = {
	THREAD(task), FIELD("status", WAIT_STATUS, task.wait_status), {}
};
static const struct field argv_fields[] = {
	NUM("pid", argv.pid), NUM("exec", argv.exec_id), FIELD("args", ARGV, argv.bytes),
	NUM("size", argv.size), {}
};
static const struct field mmap_fields[] = {
	NUM("tid", mmap.tid), NUM("pid", mmap.pid), NUM("exec", mmap.exec_id),
	NUM("cgroup", mmap.cgroup), NUM("addr", mmap.addr), NUM("len", mmap.len),
	NUM("offset", mmap.offset), NUM("prot", mmap.prot), NUM("flags", mmap.flags),
	FIELD("path", TEXT, mmap.path), NUM("inode", mmap.inode),
	NUM("build_id_status", mmap.build_id_status), FIELD("build_id", BUILD_ID, mmap.build_id),
	NUM("token", mmap.token), NUM("size", mmap.size), NUM("mtime", mmap.mtime), {}
};
static const struct field cgroup_fields[] = {
	NUM("id", cgroup.id), NUM("parent", cgroup.parent), FIELD("name", TEXT, cgroup.name), {}
};
static const struct field counts_fields[] = {
	THREAD(counts), NUM("cpu", counts.cpu), AMOUNTS("", counts.amounts),
	FIELD("waits", WAITS, counts.amounts.stats[STATS_WAITS]), {}
};
static const struct field open_wait_fields[] = {
	THREAD(counts), FIELD("waits", WAITS, counts.amounts.stats[STATS_WAITS]), {}
};
static const struct field cause_fields[] = {
	THREAD(cause), NUM("cause", cause.cause), NUM("state", cause.state),
	NUM("count", cause.count), NUM("duration", cause.duration), NUM("by_tid", cause.by_tid),
	NUM("by_pid", cause.by_pid), NUM("by_cgroup", cause.by_cgroup),
	FIELD("by_name", COMM, cause.by_name), {}
};
static const struct field irq_fields[] = {
	NUM("cpu", irq.cpu), NUM("kind", irq.kind), NUM("number", irq.number),
	FIELD("name", COMM, irq.name), AMOUNTS("", irq.amounts), {}
};
static const struct field cpu_fields[] = {
	NUM("cpu", cpu.cpu), NUM("flags", cpu.flags), AMOUNTS("", cpu.total),
	AMOUNTS("idle_", cpu.idle), AMOUNTS("unattributed_", cpu.unattributed),
	NUM("unattributed_slices", cpu.unattributed_slices), NUM("unmeasured", cpu.unmeasured), {}
};
static const struct field sample_fields[] = {
	NUM("tid", sample.tid), NUM("pid", sample.pid), NUM("cgroup", sample.cgroup),
	NUM("ip", sample.ip), NUM("period", sample.period), NUM("cpumode", sample.cpumode),
	FIELD("callchain", CALLCHAIN, sample.callchain), {}
};
static const struct field status_fields[] = {
	NUM("lost_task", status.lost[LOSS_TASK_RECORDS]),
	NUM("lost_mmap", status.lost[LOSS_MMAP_RECORDS]),
	NUM("lost_argv", status.lost[LOSS_ARGV_RECORDS]),
	NUM("lost_waits", status.lost[LOSS_WAITS]),
	NUM("lost_cgroup", status.lost[LOSS_CGROUP_RECORDS]), {}
};
/* NOLINTEND(bugprone-sizeof-expression) */

static const struct line_type {
	const char *name;
	const struct field *fields;
	enum event_type type;
	bool synthesized;
} line_types[] = {
	{ "task",		task_fields,	EVENT_TASK,		true },
	{ "fork",		task_fields,	EVENT_FORK,		false },
	{ "exec",		task_fields,	EVENT_EXEC,		false },
	{ "comm",		task_fields,	EVENT_COMM,		false },
	{ "exit",		exit_fields,	EVENT_EXIT,		false },
	{ "cmdline",		argv_fields,	EVENT_ARGV,		true },
	{ "argv",		argv_fields,	EVENT_ARGV,		false },
	{ "map",		mmap_fields,	EVENT_MMAP,		true },
	{ "mmap",		mmap_fields,	EVENT_MMAP,		false },
	{ "cgroup",		cgroup_fields,	EVENT_CGROUP,		true },
	{ "mkdir",		cgroup_fields,	EVENT_CGROUP_MKDIR,	false },
	{ "rename",		cgroup_fields,	EVENT_CGROUP_RENAME,	false },
	{ "rmdir",		cgroup_fields,	EVENT_CGROUP_RMDIR,	false },
	{ "counts",		counts_fields,	EVENT_THREAD_COUNTS,	false },
	{ "cgroup_counts",	counts_fields,	EVENT_CGROUP_COUNTS,	false },
	{ "irq",		irq_fields,	EVENT_IRQ_COUNTS,	false },
	{ "cpu",		cpu_fields,	EVENT_CPU_COUNTS,	false },
	{ "open_wait",		open_wait_fields, EVENT_THREAD_COUNTS,	false },
	{ "cause",		cause_fields,	EVENT_WAIT_CAUSE,	false },
	{ "sample",		sample_fields,	EVENT_SAMPLE,		false },
	{ "status",		status_fields,	EVENT_STATUS,		false },
};

struct replay {
	struct source source;
	GPtrArray *memory;	/* the events, and all that they point to */
	GQueue events;		/* those not yet read, other than samples */
	GQueue samples;		/* likewise, oldest first */
	uint64_t now;
};

static struct replay *to_replay(struct source *source)
{
	return (struct replay *)source;
}

static void *keep(struct replay *replay, void *memory)
{
	g_ptr_array_add(replay->memory, memory);
	return memory;
}

static bool parse_number(const char *text, uint64_t *value)
{
	bool hex = g_str_has_prefix(text, "0x");

	return g_ascii_string_to_unsigned(text + 2 * hex, hex ? 16 : 10, 0, UINT64_MAX, value, NULL);
}

/* Returns enough numbers for counts or waits, or NULL if one is malformed. */
static uint64_t *parse_list(struct replay *replay, const char *text, uint32_t *nr)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);
	uint64_t *values;

	*nr = g_strv_length(words);
	values = keep(replay, g_new0(uint64_t, *nr + MAX(REPLAY_COUNTERS, PERFLEDGER_WAITS_LEN)));
	for (uint32_t i = 0; i < *nr; i++)
		if (!parse_number(words[i], &values[i]))
			return NULL;
	return values;
}

static bool parse_build_id(struct replay *replay, const char *text, struct mmap_event *mmap)
{
	size_t len = strspn(text, "0123456789abcdefABCDEF") / 2;
	uint8_t *bytes = keep(replay, g_malloc(len));

	for (size_t i = 0; i < len; i++)
		bytes[i] = g_ascii_xdigit_value(text[2 * i]) << 4 | g_ascii_xdigit_value(text[2 * i + 1]);
	mmap->build_id = bytes;
	mmap->build_id_len = len;
	return !text[2 * len] && len <= PERFLEDGER_MAX_BUILD_ID;
}

static bool parse_argv(struct replay *replay, const char *text, struct argv_event *argv)
{
	GBytes *bytes = g_uri_unescape_bytes(text, -1, NULL, NULL);
	size_t len;

	if (!bytes)
		return false;
	argv->bytes = keep(replay, g_bytes_unref_to_data(bytes, &len));
	argv->len = len;
	return true;
}

static bool set_field(struct replay *replay, struct source_event *event, const struct field *field,
		      const char *text)
{
	void *member = (char *)event + field->offset;
	uint64_t value;
	uint32_t nr;

	switch (field->format) {
	case ARGV:
		return parse_argv(replay, text, &event->argv);
	case WAIT_STATUS:
		event->task.has_status = true;
		G_GNUC_FALLTHROUGH;
	case NUMBER:
		if (!parse_number(text, &value))
			return false;
		if (field->size == sizeof(uint64_t))
			*(uint64_t *)member = value;
		else
			*(uint32_t *)member = value;
		return field->size == sizeof(uint64_t) || value <= UINT32_MAX;
	case TEXT:
		*(char **)member = keep(replay, g_strdup(text));
		return true;
	case COMM:
		return g_strlcpy(member, text, COMM_SIZE) < COMM_SIZE;
	case COUNTS:
		*(void **)member = parse_list(replay, text, &nr);
		return *(void **)member && nr <= REPLAY_COUNTERS;
	case WAITS:
		*(void **)member = parse_list(replay, text, &nr);
		return *(void **)member && nr <= PERFLEDGER_WAITS_LEN;
	case CALLCHAIN:
		event->sample.callchain = parse_list(replay, text, &event->sample.nr_callchain);
		return event->sample.callchain;
	case BUILD_ID:
		return parse_build_id(replay, text, &event->mmap);
	}
	return false;
}

static const struct field *find_field(const struct line_type *type, const char *name)
{
	for (const struct field *field = type->fields; field->name; field++)
		if (!strcmp(field->name, name))
			return field;
	return strcmp(name, time_field.name) ? NULL : &time_field;
}

static bool parse_word(struct replay *replay, struct source_event *event,
		       const struct line_type *type, const char *word)
{
	g_auto(GStrv) pair = g_strsplit(word, "=", 2);
	const struct field *field = find_field(type, pair[0]);

	if (!field || !pair[1] || !set_field(replay, event, field, pair[1]))
		return false;
	/* Until the line says otherwise. */
	field = find_field(type, "pid");
	if (!strcmp(pair[0], "tid") && !*(uint32_t *)((char *)event + field->offset))
		set_field(replay, event, field, pair[1]);
	return true;
}

static gint by_time(gconstpointer a, gconstpointer b, gpointer unused)
{
	const struct source_event *x = a, *y = b;

	return (x->time > y->time) - (x->time < y->time);
}

static int parse_line(struct replay *replay, const char *line, GError **err)
{
	struct source_event *event = keep(replay, g_new0(struct source_event, 1));
	g_auto(GStrv) words = g_strsplit_set(line, " \t", -1);
	const struct line_type *type = line_types;

	while (strcmp(type->name, words[0]) != 0)
		if (++type == line_types + G_N_ELEMENTS(line_types))
			return fail(err, "'%s' is no type of event", words[0]);

	event->type = type->type;
	event->synthesized = type->synthesized;
	if (event->type == EVENT_SAMPLE)
		event->sample.cpumode = PERF_RECORD_MISC_USER;
	for (const struct field *field = type->fields; field->name; field++)
		if (field->format == COUNTS)
			set_field(replay, event, field, "");
	for (char **word = words + 1; *word; word++)
		if (**word && !parse_word(replay, event, type, *word))
			return fail(err, "'%s' is no field of '%s', or has a bad value", *word, type->name);

	g_queue_push_tail(event->type == EVENT_SAMPLE ? &replay->samples : &replay->events, event);
	return 0;
}

static int replay_read(struct source *source, bool snapshot, GError **err)
{
	struct replay *replay = to_replay(source);
	struct source_event *event;

	while ((event = g_queue_pop_head(&replay->events))) {
		if (!event->synthesized)
			source__deliver(source, event);
		if (event->type == EVENT_STATUS) {
			replay->now = event->time;
			return 0;
		}
	}
	return fail(err, "the replay ends without a 'status'");
}

static int replay_dump(struct source *source, enum source_dump what, uint32_t pid, GError **err)
{
	static const enum event_type types[] = {
		[DUMP_TASKS] = EVENT_TASK, [DUMP_CGROUPS] = EVENT_CGROUP, [DUMP_MAPS] = EVENT_MMAP,
	};

	for (const GList *link = to_replay(source)->events.head; link; link = link->next) {
		struct source_event *event = link->data;

		if (event->type == EVENT_STATUS)
			break;
		if (event->synthesized && event->type == EVENT_ARGV && what == DUMP_TASKS)
			source__deliver(source, event);
		if (event->synthesized && event->type == types[what] &&
		    (what != DUMP_MAPS || event->mmap.pid == pid))
			source__deliver(source, event);
	}
	return 0;
}

static void replay_poll(struct source *source, bool all_kernel_maps)
{
}

static int replay_take_file(struct source *source, uint64_t token)
{
	return -1;
}

static unsigned int replay_wakeups(struct source *source)
{
	return 0;
}

static uint64_t replay_now(struct source *source)
{
	return to_replay(source)->now;
}

static void replay_read_samples(struct source *source, uint64_t until)
{
	GQueue *samples = &to_replay(source)->samples;
	const struct source_event *sample;

	while ((sample = g_queue_peek_head(samples)) && sample->time <= until)
		source->handler.fn(source->handler.arg, g_queue_pop_head(samples));
}

static const struct source_ops replay_ops = {
	.read		= replay_read,
	.dump		= replay_dump,
	.poll		= replay_poll,
	.take_file	= replay_take_file,
	.wakeups	= replay_wakeups,
	.now		= replay_now,
	.read_samples	= replay_read_samples,
};

struct source *replay__new(const char *text, GError **err)
{
	struct replay *replay = g_new0(struct replay, 1);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	replay->source.ops = &replay_ops;
	replay->memory = g_ptr_array_new_with_free_func(g_free);
	for (unsigned int i = 0; lines[i]; i++) {
		const char *line = g_strstrip(lines[i]);

		if (*line && *line != '#' && parse_line(replay, line, err)) {
			g_prefix_error(err, "line %u: ", i + 1);
			replay__free(&replay->source);
			return NULL;
		}
	}
	g_queue_sort(&replay->samples, by_time, NULL);
	replay->source.has_samples = replay->samples.length;
	return &replay->source;
}

void replay__free(struct source *source)
{
	struct replay *replay = to_replay(source);

	g_queue_clear(&replay->events);
	g_queue_clear(&replay->samples);
	g_ptr_array_unref(replay->memory);
	g_free(replay);
}

bool replay__is_done(struct source *source)
{
	return !to_replay(source)->events.length;
}
