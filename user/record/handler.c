// SPDX-License-Identifier: GPL-2.0
/* What each event adds to the recording, once the machine has said what the event is about. */
#include <string.h>
#include <sys/mman.h>

#include "base/cpus.h"
#include "output/stream.h"
#include "record/recorder.h"

#define MAX_DEFERRED_BYTES (64 << 20)

/* A sample of a process that has just entered a followed cgroup, until its mappings are dumped. */
struct deferred_sample {
	struct source_event event;
	struct user_state user;
	uint64_t callchain[];	/* and then the stack */
};

static void add_rename(struct recorder *recorder, const struct source_event *event,
		       const struct event_context *context)
{
	uint64_t id = db_export__thread(&recorder->db, context->thread);

	if (context->renamed_again)
		writer__add_rename(recorder->outfile.writer, id, event->time, context->old_comm);
}

static void add_mapping(struct recorder *recorder, const struct source_event *event,
			const struct event_context *context)
{
	const struct mmap_event *mmap = &event->mmap;

	/* The birth of its process was lost. Before the start, the process is yet to be dumped. */
	if (!context->thread) {
		outfile__lose(&recorder->outfile, LOSS_MMAP_RECORDS, -1, !!recorder->machine.start);
		return;
	}
	recorder->nr_mappings++;
	writer__add_mapping(recorder->outfile.writer, &(struct mapping_row) {
		.process = db_export__thread(&recorder->db, context->thread),
		.pid = mmap->pid,
		.tid = mmap->tid,
		.time = event->time,
		.addr = mmap->addr,
		.len = mmap->len,
		.offset = mmap->offset,
		.prot = mmap->prot,
		.shared = mmap->flags & PERFLEDGER_MAP_SHARED,
		.file = db_export__file(&recorder->db, context->dso),
	});
}

/* Modules are polled for at the end of an interval, and may have been there since its start. */
static void add_kernel_map(struct recorder *recorder, const struct kernel_map_event *map,
			   struct dso *dso)
{
	writer__add_mapping(recorder->outfile.writer, &(struct mapping_row) {
		.time = recorder->interval_start,
		.addr = map->addr,
		.len = map->len,
		.prot = PROT_READ | PROT_EXEC,
		.file = db_export__file(&recorder->db, dso),
	});
}

static bool is_counting(const struct recorder *recorder, uint32_t cpu)
{
	const GArray *cpus = recorder->config.cpus;

	return recorder->machine.start && cpu < CPUS_MAX && (!cpus || cpus__has(cpus, cpu));
}

static void add_counts(struct recorder *recorder, const struct counts_event *counts,
		       const struct event_context *context)
{
	struct db_export *db = &recorder->db;
	uint64_t thread, *values;

	if (!is_counting(recorder, counts->cpu))
		return;
	if (!context->followed) {
		counts__add_other(recorder->counts, counts->cpu, &counts->amounts);
		return;
	}
	db_export__cgroup(db, counts->cgroup);
	thread = context->thread ? db_export__thread(db, context->thread) : 0;
	values = thread ? db_export__first_counts(db, context->thread, counts->cgroup) : NULL;
	if (values)
		counts__add_to(recorder->counts, values, counts->cpu, &counts->amounts);
	else if (counts->amounts.counts ||
		 !idle_threads__take(recorder->idle, thread, counts->cgroup, &counts->amounts))
		counts__add(recorder->counts, thread, counts->cgroup, counts->cpu, &counts->amounts);
	if (recorder->throttling && counts->amounts.counts)
		throttling__watch(recorder->throttling, recorder->machine.cgroups, counts->cgroup);
}

/* An interrupt belongs to no command, process or cgroup. */
static void add_irq(struct recorder *recorder, const struct irq_event *irq)
{
	if (!is_counting(recorder, irq->cpu))
		return;
	if (recorder->config.machine.target->scope == SCOPE_ALL)
		irq_rows__add(recorder->irqs, irq);
	else
		counts__add_other(recorder->counts, irq->cpu, &irq->amounts);
}

static void add_cause(struct recorder *recorder, const struct cause_event *cause,
		      const struct event_context *context)
{
	struct db_export *db = &recorder->db;

	db_export__cgroup(db, cause->by_cgroup);
	wait_causes__add(recorder->causes,
			 context->thread ? db_export__thread(db, context->thread) : 0, cause);
}

static void add_cpu(struct recorder *recorder, const struct cpu_event *cpu)
{
	if (cpu->flags & PERFLEDGER_CPU_DETACHED)
		g_array_append_vals(recorder->detached_cpus, &cpu->cpu, 1);
	if (!recorder->machine.start)
		return;
	if (is_counting(recorder, cpu->cpu))
		counts__add_cpu(recorder->counts, cpu);
	recorder->idle_time += cpu->idle.runtime;
}

static void add_sample(struct recorder *recorder, const struct source_event *event,
		       const struct event_context *context)
{
	const struct sample_event *sample = &event->sample;
	struct thread *thread = context->thread;

	db_export__cgroup(&recorder->db, context->cgroup);
	profile_builder__add(recorder->profile, thread ? thread->process : NULL, sample,
			     &(struct sample_row){
		.thread = thread ? db_export__thread(&recorder->db, thread) : 0,
		.cgroup = context->cgroup,
		.count = 1,
		.period = sample->period,
		.time = event->time,
		.profile = sample->profile,
	});
	recorder->nr_samples++;
}

static bool defer_sample(struct recorder *recorder, const struct source_event *event,
			 const struct thread *thread)
{
	size_t size = event->sample.nr_callchain * sizeof(uint64_t);
	const struct user_state *user = event->sample.user;
	size_t stack_size = user ? user->stack_size : 0;
	struct deferred_sample *deferred;

	if (!thread || thread->process->has_maps || !recorder->machine.unmapped_pids->len ||
	    recorder->deferred_bytes >= MAX_DEFERRED_BYTES)
		return false;

	deferred = g_malloc(sizeof(*deferred) + size + stack_size);
	deferred->event = *event;
	if (size)
		deferred->event.sample.callchain = memcpy(deferred->callchain,
							  event->sample.callchain, size);
	if (user) {
		deferred->user = *user;
		deferred->user.stack = memcpy((char *)deferred->callchain + size, user->stack,
					      stack_size);
		deferred->event.sample.user = &deferred->user;
	}
	g_queue_push_tail(&recorder->deferred, deferred);
	recorder->deferred_bytes += sizeof(*deferred) + size + stack_size;
	return true;
}

void recorder__process_deferred(struct recorder *recorder)
{
	struct deferred_sample *deferred;
	struct event_context context;

	while ((deferred = g_queue_pop_head(&recorder->deferred))) {
		machine__process_event(&recorder->machine, &deferred->event, &context);
		if (context.followed)
			add_sample(recorder, &deferred->event, &context);
		g_free(deferred);
	}
	recorder->deferred_bytes = 0;
}

static void warn_of_cgroups(struct recorder *recorder)
{
	if (recorder->warned_of_cgroups || !recorder->machine.sample_cgroups_lag)
		return;
	notice("perf names no cgroups here, so samples may follow a thread's move an interval late; enable any controller in the root's cgroup.subtree_control");
	recorder->warned_of_cgroups = true;
}

static void kernel_code_changed(struct recorder *recorder, bool is_generated)
{
	if (!recorder->profile)
		return;
	profile_builder__forget_kernel(recorder->profile);
	/* Each part starts by listing the modules that are there already. */
	if (is_generated || recorder->kernel_maps_part == recorder->outfile.part)
		symbolizer__kernel_changed(recorder->symbolizer, is_generated);
}

void recorder__process_event(void *arg, const struct source_event *event)
{
	struct recorder *recorder = arg;
	struct event_context context;

	machine__process_event(&recorder->machine, event, &context);

	switch (event->type) {
	case EVENT_FORK:
	case EVENT_EXEC:
		if (context.parent)
			db_export__thread(&recorder->db, context.parent);
		if (event->type == EVENT_EXEC && context.followed)
			db_export__thread(&recorder->db, context.thread);
		break;
	case EVENT_COMM:
		if (context.followed)
			add_rename(recorder, event, &context);
		break;
	case EVENT_MMAP:
		if (context.followed)
			add_mapping(recorder, event, &context);
		break;
	case EVENT_KERNEL_MAP:
		add_kernel_map(recorder, &event->kernel_map, context.dso);
		kernel_code_changed(recorder, false);
		break;
	case EVENT_KSYMBOL:
		kernel_code_changed(recorder, true);
		break;
	case EVENT_CGROUP_MKDIR:
		/* A followed cgroup that is made during the run is recorded even if nothing runs in it. */
		if (context.followed)
			db_export__cgroup(&recorder->db, event->cgroup.id);
		break;
	case EVENT_THREAD_COUNTS:
		add_counts(recorder, &event->counts, &context);
		break;
	case EVENT_CGROUP_COUNTS:
		/* Otherwise the threads' rows carry the cgroup, and reports sum them. */
		if (recorder->config.cgroups_only)
			add_counts(recorder, &event->counts, &context);
		break;
	case EVENT_IRQ_COUNTS:
		add_irq(recorder, &event->irq);
		break;
	case EVENT_CPU_COUNTS:
		add_cpu(recorder, &event->cpu);
		break;
	case EVENT_WAIT_CAUSE:
		if (context.followed && recorder->machine.start)
			add_cause(recorder, &event->cause, &context);
		break;
	case EVENT_SAMPLE:
		warn_of_cgroups(recorder);
		if (context.followed && !defer_sample(recorder, event, context.thread))
			add_sample(recorder, event, &context);
		break;
	case EVENT_LOST:
		outfile__lose(&recorder->outfile, event->lost.kind, event->lost.cpu, event->lost.amount);
		break;
	default:
		break;
	}
}
