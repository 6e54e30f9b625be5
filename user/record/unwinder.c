// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>

#include "record/rule_cache.h"
#include "record/unwinder.h"
#include "unwind/cursor.h"

/* Past this, a sample that would have to wait keeps the frames that it has. */
#define MAX_WAITING_BYTES (128 << 20)

struct unwinder {
	struct machine *machine;
	struct rule_cache *rules;
	GQueue waiting;
	size_t waiting_bytes;
	GArray *ips;		/* for the sample that is being submitted */
	struct callchain callchain;
};

/* A sample that is being unwound. */
struct walk {
	GList link;
	struct unwinder *unwinder;
	struct unwinder_client *client;		/* NULL once it has been flushed */
	struct sample_row row;
	struct sample_event sample;
	struct process *process;
	const struct range *map;		/* of the last frame, or NULL */
	GArray *ips;				/* the new callchain, in perf's format */
	struct cursor cursor;

	/* A waiting sample's own copy of the process has only the members that resolve addresses. */
	struct process own_process;
};

static const struct rule *find_rule(void *arg, uint64_t pc, bool is_return)
{
	struct walk *walk = arg;
	const struct range *map = walk->map;
	uint64_t addr = pc - is_return;

	if (!map || addr < map->start || addr >= map->end)
		map = walk->process ? maps__find(walk->process->maps, addr) : NULL;
	walk->map = map;
	if (!map)
		return &unmapped_rule;
	if (!map->object)
		return &jit_rule;
	return rule_cache__find(walk->unwinder->rules, map->object, addr - map->start + map->offset,
				is_return);
}

static void deliver(struct walk *walk, enum stack_end end)
{
	struct unwinder *unwinder = walk->unwinder;

	if (walk->ips) {
		walk->sample.callchain = (const void *)walk->ips->data;
		walk->sample.nr_callchain = walk->ips->len;
	}
	machine__resolve_callchain(unwinder->machine, walk->process, &walk->sample,
				   &unwinder->callchain);
	walk->row.stack_end = end;
	walk->client->fn(walk->client, &walk->row, &unwinder->callchain);
}

/* The sampled address needs no rule, so even a walk that has not begun has one frame. */
static void give_up(struct walk *walk)
{
	if (g_array_index(walk->ips, uint64_t, walk->ips->len - 1) == PERF_CONTEXT_USER)
		g_array_append_val(walk->ips, walk->cursor.user.pc);
	deliver(walk, STACK_FAILED_BUSY);
}

static size_t waiting_size(const struct walk *walk)
{
	return sizeof(*walk) + walk->cursor.user.stack_size + walk->cursor.chain.nr * sizeof(uint64_t);
}

static void walk__free(struct walk *walk)
{
	g_queue_unlink(&walk->unwinder->waiting, &walk->link);
	walk->unwinder->waiting_bytes -= waiting_size(walk);
	maps__put(walk->process->maps);
	dso__put(walk->process->jit);
	g_array_unref(walk->ips);
	g_free((void *)walk->cursor.user.stack);
	g_free((void *)walk->cursor.chain.ips);
	g_free(walk);
}

static void on_rule(void *data)
{
	struct walk *walk = data;

	if (walk->client) {
		enum stack_end end = cursor__unwind(&walk->cursor, find_rule, walk, walk->ips);

		if (!end) {
			rule_cache__wait(walk->unwinder->rules, walk);
			return;
		}
		walk->client->nr_waiting--;
		deliver(walk, end);
	}
	walk__free(walk);
}

static void wait_for_rule(const struct walk *from)
{
	struct walk *walk = g_memdup2(from, sizeof(*walk));
	struct unwinder *unwinder = walk->unwinder;
	struct cursor *cursor = &walk->cursor;

	walk->own_process.maps = maps__get(from->process->maps);
	walk->own_process.jit = dso__get(machine__jit_dso(unwinder->machine, from->process));
	walk->process = &walk->own_process;
	walk->ips = g_array_copy(from->ips);
	cursor->user.stack = g_memdup2(cursor->user.stack, cursor->user.stack_size);
	cursor->chain.ips = g_memdup2(cursor->chain.ips, cursor->chain.nr * sizeof(uint64_t));

	walk->link.data = walk;
	g_queue_push_tail_link(&unwinder->waiting, &walk->link);
	unwinder->waiting_bytes += waiting_size(walk);
	walk->client->nr_waiting++;
	rule_cache__wait(unwinder->rules, walk);
}

/* Returns the index of the mark before the user addresses, or the chain's length. */
static unsigned int find_user_mark(const struct sample_event *sample)
{
	unsigned int at = 0;

	while (at < sample->nr_callchain && sample->callchain[at] != PERF_CONTEXT_USER)
		at++;
	return at;
}

static enum stack_end end_of_kernels_chain(const struct sample_event *sample, bool has_user_part)
{
	if (!sample->nr_callchain)
		return STACK_UNKNOWN;
	if (sample->callchain_is_cut)
		return STACK_CUT_DEPTH;
	/* A kernel thread has no user stack, and neither has a thread that has let go of its memory. */
	return has_user_part ? STACK_UNVERIFIED : STACK_COMPLETE;
}

/* In the middle of exec, the registers are still those of a program that is gone. */
static bool has_left_its_program(const struct walk *walk, const struct user_state *user)
{
	return walk->sample.cpumode == PERF_RECORD_MISC_KERNEL && !user->stack_size &&
	       walk->process && walk->process->has_maps && !maps__find(walk->process->maps, user->pc);
}

static void start_walk(struct walk *walk, unsigned int mark)
{
	const struct sample_event *sample = &walk->sample;
	enum stack_end end;

	walk->ips = g_array_set_size(walk->unwinder->ips, 0);
	g_array_append_vals(walk->ips, sample->callchain, mark + 1);
	if (has_left_its_program(walk, sample->user)) {
		deliver(walk, STACK_COMPLETE);
		return;
	}

	cursor__init(&walk->cursor, sample->user, &(struct fp_chain){
		.ips = sample->callchain + mark + 1,
		.nr = sample->nr_callchain - mark - 1,
		.is_cut = sample->callchain_is_cut,
	});
	end = cursor__unwind(&walk->cursor, find_rule, walk, walk->ips);
	if (end)
		deliver(walk, end);
	else if (walk->unwinder->waiting_bytes < MAX_WAITING_BYTES)
		wait_for_rule(walk);
	else
		give_up(walk);
}

void unwinder__submit(struct unwinder *unwinder, struct unwinder_client *client,
		      struct process *process, const struct sample_event *sample,
		      const struct sample_row *row)
{
	unsigned int mark = find_user_mark(sample);
	bool has_user_part = mark < sample->nr_callchain;
	struct walk walk = {
		.unwinder = unwinder,
		.client = client,
		.row = *row,
		.sample = *sample,
		.process = process,
	};

	if (has_user_part && sample->user && !sample->user->is_32_bit)
		start_walk(&walk, mark);
	else
		deliver(&walk, end_of_kernels_chain(sample, has_user_part));
}

void unwinder__resume(struct unwinder *unwinder)
{
	rule_cache__dispatch(unwinder->rules);
}

bool unwinder__is_busy(const struct unwinder *unwinder)
{
	return unwinder->waiting.length;
}

/* The cache still refers to these samples, so they are freed when it wakes them. */
void unwinder__flush(struct unwinder *unwinder, struct unwinder_client *client)
{
	for (GList *link = unwinder->waiting.head; link && client->nr_waiting; link = link->next) {
		struct walk *walk = link->data;

		if (walk->client != client)
			continue;
		client->nr_waiting--;
		give_up(walk);
		walk->client = NULL;
	}
}

struct unwinder *unwinder__new(struct machine *machine)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->machine = machine;
	unwinder->rules = rule_cache__new(copies__fd(machine->copies), on_rule);
	unwinder->ips = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	return unwinder;
}

void unwinder__free(struct unwinder *unwinder)
{
	rule_cache__free(unwinder->rules);
	while (unwinder->waiting.head)
		walk__free(unwinder->waiting.head->data);
	g_array_unref(unwinder->ips);
	g_free(unwinder);
}
