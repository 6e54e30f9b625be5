// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "base/cpus.h"
#include "source/wait_stacks.h"

struct wait_stacks {
	struct source relay;	/* what the rings deliver to */
	struct source *source;
	struct session *session;
	struct sampling sampling;
	struct rings *rings;
	struct scheduler_text sched;
	uint64_t callchain[STACK_DEPTH_MAX];
};

struct scheduler_text scheduler_text__find(void)
{
	struct scheduler_text text = {};
	FILE *file = fopen("/proc/kallsyms", "re");
	g_autofree char *line = NULL;
	size_t size = 0;

	if (!file)
		return text;
	while (!text.end && getline(&line, &size, file) > 0) {
		if (g_str_has_suffix(line, " __sched_text_start\n"))
			text.start = strtoull(line, NULL, 16);
		else if (g_str_has_suffix(line, " __sched_text_end\n"))
			text.end = strtoull(line, NULL, 16);
	}
	fclose(file);
	return text;
}

static bool is_in_scheduler(const struct wait_stacks *stacks, uint64_t addr)
{
	return addr >= stacks->sched.start && addr < stacks->sched.end;
}

/*
 * Every sample is taken in an interrupt on top of the scheduler. Without those frames, a stack ends
 * in the function that chose to wait, which is the one that /proc/PID/wchan gives.
 */
static void drop_scheduler(struct wait_stacks *stacks, struct sample_event *sample)
{
	const uint64_t *at = sample->callchain, *end = at + sample->nr_callchain;

	while (at < end && !is_in_scheduler(stacks, *at))
		at++;
	while (at < end && is_in_scheduler(stacks, *at))
		at++;
	if (at == end || *at >= (uint64_t)PERF_CONTEXT_MAX)
		return;

	sample->ip = *at - 1;
	sample->nr_callchain = 1 + (end - at);
	sample->callchain = stacks->callchain;
	stacks->callchain[0] = PERF_CONTEXT_KERNEL;
	memcpy(stacks->callchain + 1, at, (end - at) * sizeof(*at));
}

static void relay(void *arg, const struct source_event *original)
{
	struct source_event event = *original;
	struct wait_stacks *stacks = arg;

	if (event.type == EVENT_SAMPLE) {
		event.sample.profile = PROFILE_WAITS;
		drop_scheduler(stacks, &event.sample);
	} else if (event.type == EVENT_LOST && event.lost.kind == LOSS_SAMPLES) {
		event.lost.kind = LOSS_WAIT_STACKS;
	} else {
		return;
	}
	stacks->source->handler.fn(stacks->source->handler.arg, &event);
}

static int attach(struct wait_stacks *stacks, int cpu, GError **err)
{
	int fd = rings__fd(stacks->rings, cpu);

	return fd < 0 ? 0 : session__attach_stacks(stacks->session, fd, err);
}

static int start(struct wait_stacks *stacks, GError **err)
{
	g_autoptr(GArray) cpus = cpus__possible(err);

	stacks->sampling.event = cpus ? event__parse("dummy", err) : NULL;
	if (!stacks->sampling.event)
		return -1;
	stacks->rings = rings__new(&stacks->sampling, &stacks->relay, err);
	if (!stacks->rings)
		return -1;
	rings__enable(stacks->rings, true);
	for (guint i = 0; i < cpus->len; i++)
		if (attach(stacks, cpus__at(cpus, i), err))
			return -1;
	return 0;
}

struct wait_stacks *wait_stacks__new(const struct sampling *like, struct scheduler_text sched,
				     struct session *session, struct source *source, GError **err)
{
	struct wait_stacks *stacks = g_new0(struct wait_stacks, 1);

	stacks->relay.handler = (struct event_handler){ relay, stacks };
	stacks->source = source;
	stacks->session = session;
	stacks->sampling = *like;
	stacks->sampling.frequency = 0;
	stacks->sampling.period = 1;
	stacks->sched = sched;
	if (start(stacks, err))
		g_clear_pointer(&stacks, wait_stacks__free);
	return stacks;
}

void wait_stacks__free(struct wait_stacks *stacks)
{
	g_clear_pointer(&stacks->rings, rings__free);
	event__free(stacks->sampling.event);
	g_free(stacks);
}

struct rings *wait_stacks__rings(const struct wait_stacks *stacks)
{
	return stacks->rings;
}

int wait_stacks__reopen(struct wait_stacks *stacks, int cpu)
{
	return rings__reopen(stacks->rings, cpu) ?: attach(stacks, cpu, NULL);
}
