// SPDX-License-Identifier: GPL-2.0
/* The text of "perf script -F comm,pid,tid,time,period,event,ip,sym,symoff,dso". */
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "output/stream.h"
#include "views/export/perf_maps.h"
#include "views/export/single_samples.h"

struct script {
	FILE *out;
	struct samples *samples;
	const char *event;
	bool has_callers;
	GHashTable *texts;	/* a comm or a struct profile_location -> its text */
};

static const char *comm_text(struct script *script, const char *comm)
{
	char *text = g_hash_table_lookup(script->texts, comm);
	g_autofree char *safe = NULL;

	if (text)
		return text;
	safe = text__printable(*comm ? comm : "[empty]");
	/* Readers take a line that starts with these for a comment, or for a frame. */
	if (*safe == '#' || *safe == ' ')
		text = g_strdup_printf("\\x%02x%s", *safe, safe + 1);
	else
		text = g_steal_pointer(&safe);
	g_hash_table_insert(script->texts, (char *)comm, text);
	return text;
}

static char *symbol_text(struct script *script, const struct profile_location *location)
{
	g_autofree char *label = NULL;

	if (!location->symbol)
		return g_strdup(UNKNOWN_SYMBOL);
	label = function__label(samples__function(script->samples, location));
	return g_strdup_printf("%s+0x%" PRIx64, label, location->addr - location->symbol->addr);
}

static const char *frame_text(struct script *script, const struct profile_location *location)
{
	char *text = g_hash_table_lookup(script->texts, location);
	g_autofree char *symbol = NULL, *line = NULL;

	if (text)
		return text;
	symbol = symbol_text(script, location);
	line = g_strdup_printf("%16" PRIx64 " %s (%s)", location->offset, symbol,
			       profile_binary__perf_path(location->binary));
	text = text__printable(line);
	g_hash_table_insert(script->texts, (void *)location, text);
	return text;
}

static void print_sample(const struct single_sample *sample, void *arg)
{
	const struct profile_frame *frame = sample->sum->frame;
	const struct thread *thread = &sample->sum->task->thread;
	struct script *script = arg;

	fprintf(script->out, "%s %5u/%-5u %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " %s: ",
		comm_text(script, comm__label(thread->comm)), thread->pid, thread->tid,
		(uint64_t)(sample->time / NSEC_PER_SEC), (uint64_t)(sample->time % NSEC_PER_SEC / 1000),
		sample->period, script->event);
	if (!script->has_callers) {
		fprintf(script->out, " %s\n", frame_text(script, frame->location));
		return;
	}
	for (; frame; frame = frame->caller)
		fprintf(script->out, "\n\t%s", frame_text(script, frame->location));
	fputs("\n\n", script->out);
}

int export__script(struct export *export, GError **err)
{
	g_autoptr(GHashTable) texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct samples *samples __free_samples = single_samples__load(export, err);
	g_autofree char *event = samples ? text__printable(samples->profile->event) : NULL;

	if (!samples)
		return -1;
	/* Some readers recognize the format by this line. */
	fputs("# ========\n", export->out);
	for (guint i = 0; i < export->caveats.lines->len; i++)
		stream__line(export->out, "# %s", (char *)export->caveats.lines->pdata[i]);
	fputs("# ========\n#\n", export->out);
	return single_samples__each(samples, export, print_sample, &(struct script){
		export->out, samples, event,
		samples->profile->has_callers && !export->opts->no_callers, texts
	}, err);
}
