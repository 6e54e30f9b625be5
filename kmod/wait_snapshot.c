// SPDX-License-Identifier: GPL-2.0
/* The reader's side of waits: their memory, and their part of a snapshot. */
#include <linux/cpu.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "message.h"
#include "session.h"
#include "waits.h"

/* A thread usually has a waker or two, and a cgroup or two that it waits behind. */
#define CAUSES_PER_ACCOUNT	4
#define MAX_CAUSES		(CAUSES_PER_ACCOUNT * PERFLEDGER_MAX_TABLE_SIZE)

static unsigned int count_threads(void)
{
	struct task_struct *process;
	unsigned int nr = 0;

	rcu_read_lock();
	for_each_process(process)
		nr += get_nr_threads(process);
	rcu_read_unlock();
	return min_t(unsigned int, nr, PERFLEDGER_MAX_WAITERS);
}

/* Does nothing for a session without waits. After a failure, call pl_waits_destroy(). */
int pl_waits_create(struct pl_session *session)
{
	const struct pl_config *config = &session->config;
	struct pl_waits *waits;
	unsigned int size;

	if (!(config->flags & PERFLEDGER_SESSION_WAITS))
		return 0;

	waits = kzalloc(sizeof(*waits), GFP_KERNEL_ACCOUNT);
	if (!waits)
		return -ENOMEM;
	session->waits = waits;
	waits->session = session;
	waits->index = config->waits_index;
	waits->hierarchy = config->hierarchy;
	waits->threads = config->flags & PERFLEDGER_SESSION_THREADS;
	waits->can_grow = config->tables_grow;
	waits->cpus = alloc_percpu(struct pl_waits_cpu);
	if (!waits->cpus)
		return -ENOMEM;

	size = count_threads() + (config->tables_grow ? PL_SPARE_WAITERS : config->table_size);
	return pl_waiters_init(&waits->waiters) ?: pl_waiters_grow(&waits->waiters, session, size);
}

void pl_waits_destroy(struct pl_waits *waits)
{
	unsigned int cpu;

	if (!waits)
		return;
	if (waits->cpus) {
		for_each_possible_cpu(cpu) {
			pl_causes_destroy(waits->session, per_cpu_ptr(waits->cpus, cpu)->live);
			pl_causes_destroy(waits->session, per_cpu_ptr(waits->cpus, cpu)->retired);
			pl_stack_sampler_destroy(per_cpu_ptr(waits->cpus, cpu)->sampler);
		}
	}
	free_percpu(waits->cpus);
	pl_waiters_destroy(&waits->waiters);
	kfree(waits);
}

/* Before the CPU's ledger starts, and with hotplug locked out or on its thread. */
int pl_waits_prepare_cpu(struct pl_waits *waits, unsigned int cpu)
{
	unsigned int size = CAUSES_PER_ACCOUNT * waits->session->config.table_size;
	struct pl_waits_cpu *state = per_cpu_ptr(waits->cpus, cpu);

	if (!state->live)
		state->live = pl_causes_create(waits->session, size, cpu_to_node(cpu));
	if (state->live && !state->retired)
		state->retired = pl_causes_create(waits->session, size, cpu_to_node(cpu));
	return state->retired ? 0 : -ENOMEM;
}

/* Empties the table that is about to be live, and enlarges it if either table has been filling up. */
static void renew_causes(struct pl_waits *waits, struct pl_waits_cpu *state, unsigned int cpu)
{
	/* The live table is still changing, but this is only a hint. */
	u64 wanted = data_race(state->live->used + state->live->lost);
	struct pl_causes *larger = NULL;

	wanted = min_t(u64, 4 * max_t(u64, wanted, state->retired->used), MAX_CAUSES);
	if (waits->session->config.tables_grow && wanted > state->retired->size)
		larger = pl_causes_create(waits->session, roundup_pow_of_two(wanted), cpu_to_node(cpu));
	if (larger) {
		pl_causes_destroy(waits->session, state->retired);
		state->retired = larger;
	}
	pl_causes_clear(state->retired);
}

/*
 * This comes before the ledgers' snapshot. Otherwise a long wait that ended between the two would
 * go to the next snapshot as a whole.
 */
static void cut_open_waits(struct pl_waits *waits, u64 time)
{
	struct pl_waiter_chunk *chunk;
	unsigned int i;
	u64 now;

	/* On the scheduler's clock, the moment that STATUS will give. */
	local_irq_disable();
	now = local_clock() - (pl_now() - time);
	local_irq_enable();
	if (!waits->epoch)
		WRITE_ONCE(waits->epoch, now);

	for (chunk = waits->waiters.chunks; chunk; chunk = chunk->next) {
		chunk->nr_open = 0;
		for (i = 0; i < chunk->size; i++)
			chunk->nr_open += pl_waits_cut(waits, &chunk->waiters[i], now,
						       &chunk->open[chunk->nr_open]);
		cond_resched();
	}
}

static void make_room(struct pl_waits *waits)
{
	struct pl_waiters *waiters = &waits->waiters;
	unsigned int cpu;

	/* A failure shows as LOST_WAITS, if it comes to matter. */
	if (waits->session->config.tables_grow) {
		unsigned int used = waiters->size - READ_ONCE(waiters->nr_free);
		int err = pl_waiters_grow(waiters, waits->session, PL_SPARE_WAITERS + used / 4);

		WRITE_ONCE(waits->can_grow, !err && waiters->size < PERFLEDGER_MAX_WAITERS);
	}
	if (READ_ONCE(waits->incomplete) && READ_ONCE(waiters->nr_free))
		pl_waits_find_threads(waits);

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		struct pl_waits_cpu *state = per_cpu_ptr(waits->cpus, cpu);

		state->in_snapshot = false;
		if (state->retired)
			renew_causes(waits, state, cpu);
	}
	cpus_read_unlock();
}

/* @time is when the READ began. With @snapshot, pl_ledgers_snapshot() must follow. */
void pl_waits_read_start(struct pl_waits *waits, bool snapshot, u64 time)
{
	if (snapshot) {
		make_room(waits);
		cut_open_waits(waits, time);
	}
	waits->dump_chunk = snapshot ? waits->waiters.chunks : NULL;
	waits->dump_cpu = snapshot ? 0 : nr_cpu_ids;
	waits->dump_next = 0;
}

/* Goes with the swap of the ledger's tables, whose accounts the causes point to. */
void pl_waits_retire(struct pl_waits *waits, unsigned int cpu)
{
	struct pl_waits_cpu *state = per_cpu_ptr(waits->cpus, cpu);

	if (!state->retired)
		return;
	swap(state->live, state->retired);
	state->lost_causes += state->retired->lost;
	state->in_snapshot = true;
}

void pl_waits_describe_account(const struct pl_waits *waits, struct pl_record *rec,
			       const struct pl_account *account)
{
	if (account->sum || !waits->threads)
		pl_record_put(rec, PERFLEDGER_REC_WAITS, account->counts + waits->index,
			      PERFLEDGER_WAITS_LEN * sizeof(u64));
}

void pl_waits_describe_losses(const struct pl_waits *waits, struct pl_record *rec)
{
	u64 turns = 0, causes = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		turns += READ_ONCE(per_cpu_ptr(waits->cpus, cpu)->lost);
		causes += per_cpu_ptr(waits->cpus, cpu)->lost_causes;
	}
	pl_record_u64(rec, PERFLEDGER_REC_LOST_WAITS, turns + waits->lost_threads);
	pl_record_u64(rec, PERFLEDGER_REC_LOST_CAUSES, causes);
}

static const struct nlattr *describe_open(const struct pl_waits *waits,
					  const struct pl_open_wait *open)
{
	u64 stats[PERFLEDGER_WAITS_LEN] = { [PERFLEDGER_WAIT_LONGEST] = open->longest };
	struct pl_record rec;

	memcpy(stats, open->times, sizeof(open->times));
	pl_record_start(&rec, waits->session->reader.buf, PERFLEDGER_A_OPEN_WAIT);
	pl_record_u32(&rec, PERFLEDGER_REC_CPU, open->cpu);
	if (waits->threads)
		pl_record_thread(&rec, &open->thread);
	pl_record_u64(&rec, PERFLEDGER_REC_CGROUP, open->cgroup);
	pl_record_put(&rec, PERFLEDGER_REC_WAITS, stats, sizeof(stats));
	return pl_record_end(&rec);
}

static int dump_open_waits(struct pl_waits *waits, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct pl_waiter_chunk *chunk;

	while ((chunk = waits->dump_chunk)) {
		for (; waits->dump_next < chunk->nr_open; waits->dump_next++)
			if (pl_message_put(skb, cb, describe_open(waits, &chunk->open[waits->dump_next])))
				return -EMSGSIZE;
		waits->dump_chunk = chunk->next;
		waits->dump_next = 0;
	}
	return 0;
}

static int dump_causes(struct pl_waits *waits, struct sk_buff *skb, struct netlink_callback *cb)
{
	void *buf = waits->session->reader.buf;

	for (; waits->dump_cpu < nr_cpu_ids; waits->dump_cpu++, waits->dump_next = 0) {
		unsigned int cpu = waits->dump_cpu;
		const struct pl_causes *causes;

		if (!cpu_possible(cpu) || !per_cpu_ptr(waits->cpus, cpu)->in_snapshot)
			continue;
		causes = per_cpu_ptr(waits->cpus, cpu)->retired;
		for (; waits->dump_next < causes->used; waits->dump_next++)
			if (pl_message_put(skb, cb,
					   pl_cause_describe(&causes->entries[waits->dump_next], cpu, buf)))
				return -EMSGSIZE;
	}
	return 0;
}

int pl_waits_dump(struct pl_waits *waits, struct sk_buff *skb, struct netlink_callback *cb)
{
	return waits ? dump_open_waits(waits, skb, cb) ?: dump_causes(waits, skb, cb) : 0;
}
