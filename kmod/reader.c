// SPDX-License-Identifier: GPL-2.0
/* PERFLEDGER_CMD_READ: the queued records, then the snapshot, then the status. */
#include <linux/slab.h>

#include "ledger.h"
#include "message.h"
#include "mmap_hook.h"
#include "reader.h"
#include "record.h"
#include "session.h"
#include "table.h"
#include "waits.h"

/* ARGV is the largest record that is queued. */
#define MAX_QUEUED_SIZE	(PL_RECORD_SIZE + PERFLEDGER_MAX_ARGV)

int pl_reader_init(struct pl_reader *reader, const struct pl_config *config)
{
	/* CPU_COUNTS has three arrays. */
	size_t size = PL_RECORD_SIZE + 3 * config->nr_values * sizeof(u64);

	reader->buf = kmalloc(max_t(size_t, size, MAX_QUEUED_SIZE), GFP_KERNEL_ACCOUNT);
	return reader->buf ? 0 : -ENOMEM;
}

void pl_reader_destroy(struct pl_reader *reader)
{
	kfree(reader->buf);
}

void pl_reader_start(struct pl_session *session, bool snapshot)
{
	struct pl_reader *reader = &session->reader;

	pl_files_drop_delivered(&session->files, session->queue.popped);

	reader->time = pl_now();
	reader->cpu = snapshot ? 0 : nr_cpu_ids;
	reader->pass = 0;
	reader->last = NULL;
	if (session->waits)
		pl_waits_read_start(session->waits, snapshot, reader->time);
	if (snapshot)
		pl_ledgers_snapshot(session);

	/* This follows the snapshot, so every thread and cgroup in it is announced first. */
	clear_bit(PL_WAKE_READ, &session->wake);
	pl_queue_stats(&session->queue, &reader->stats);
	if (session->config.flags & PL_SESSION_MAPS)
		reader->stats.lost[PL_CLASS_MMAP] += pl_mmap_hook_missed() - session->missed_before;
}

static u64 records_left(const struct pl_session *session)
{
	return session->reader.stats.queued - session->queue.popped;
}

static int dump_packed_queue(struct pl_session *session, struct sk_buff *skb,
			     struct netlink_callback *cb)
{
	struct pl_queue *queue = &session->queue;
	struct pl_queue_span span = pl_queue_peek(queue, records_left(session), pl_message_room(skb));

	if (span.nr) {
		pl_queue_copy(queue, span, pl_message_extend(skb, cb, span.len));
		pl_queue_pop(queue, span);
	}
	return records_left(session) ? -EMSGSIZE : 0;
}

static int dump_queue(struct pl_session *session, struct sk_buff *skb, struct netlink_callback *cb)
{
	if (pl_session_is_packed(session))
		return dump_packed_queue(session, skb, cb);

	while (records_left(session)) {
		struct pl_queue_span span = pl_queue_peek(&session->queue, 1, MAX_QUEUED_SIZE);

		pl_queue_copy(&session->queue, span, session->reader.buf);
		if (pl_message_put_unpacked(skb, cb, session->reader.buf))
			return -EMSGSIZE;
		pl_queue_pop(&session->queue, span);
	}
	return 0;
}

static void put_amounts(struct pl_record *rec, const struct pl_table *table,
			const struct pl_account *account, enum perfledger_rec_attr runtime,
			enum perfledger_rec_attr counts)
{
	pl_record_u64(rec, runtime, account->runtime);
	pl_record_put(rec, counts, account->counts, table->nr_counters * sizeof(u64));
}

static const struct nlattr *describe_irq(struct pl_reader *reader, const struct pl_table *table,
					 const struct pl_account *account)
{
	struct pl_record rec;

	pl_record_start(&rec, reader->buf, PERFLEDGER_A_IRQ_COUNTS);
	pl_record_u32(&rec, PERFLEDGER_REC_CPU, reader->cpu);
	pl_irq_describe(&rec, &account->thread);
	put_amounts(&rec, table, account, PERFLEDGER_REC_RUNTIME, PERFLEDGER_REC_COUNTS);
	return pl_record_end(&rec);
}

/* Most short threads meet no tick and no interrupt, so zeros are left out. */
static void put_stats(struct pl_record *rec, const struct pl_config *config, const u64 *values)
{
	const u64 *ticks = values + config->ticks_index;

	if (config->ticks_index && (ticks[0] || ticks[1]))
		pl_record_put(rec, PERFLEDGER_REC_TICKS, ticks, 2 * sizeof(u64));
	if (config->irqs_index && values[config->irqs_index])
		pl_record_u64(rec, PERFLEDGER_REC_INTERRUPTED, values[config->irqs_index]);
}

static const struct nlattr *describe_account(struct pl_reader *reader, const struct pl_table *table,
					     const struct pl_account *account)
{
	struct pl_session *session = container_of(reader, struct pl_session, reader);
	struct pl_record rec;

	if (unlikely(account->thread.tid & PL_IRQ))
		return describe_irq(reader, table, account);

	pl_record_start(&rec, reader->buf,
			account->sum ? PERFLEDGER_A_THREAD_COUNTS : PERFLEDGER_A_CGROUP_COUNTS);
	pl_record_u32(&rec, PERFLEDGER_REC_CPU, reader->cpu);
	if (account->sum)
		pl_record_thread(&rec, &account->thread);
	pl_record_u64(&rec, PERFLEDGER_REC_CGROUP, account->cgroup);
	put_amounts(&rec, table, account, PERFLEDGER_REC_RUNTIME, PERFLEDGER_REC_COUNTS);
	put_stats(&rec, &session->config, account->counts);
	if (session->waits)
		pl_waits_describe_account(session->waits, &rec, account);
	return pl_record_end(&rec);
}

static const struct nlattr *describe_cpu(struct pl_reader *reader, const struct pl_table *table)
{
	struct pl_record rec;

	pl_record_start(&rec, reader->buf, PERFLEDGER_A_CPU_COUNTS);
	pl_record_u32(&rec, PERFLEDGER_REC_CPU, reader->cpu);
	pl_record_u32(&rec, PERFLEDGER_REC_CPU_FLAGS, table->flags);
	put_amounts(&rec, table, table->total, PERFLEDGER_REC_RUNTIME, PERFLEDGER_REC_COUNTS);
	put_amounts(&rec, table, table->idle, PERFLEDGER_REC_IDLE_RUNTIME,
		    PERFLEDGER_REC_IDLE_COUNTS);
	put_amounts(&rec, table, table->unattributed, PERFLEDGER_REC_UNATTRIBUTED_RUNTIME,
		    PERFLEDGER_REC_UNATTRIBUTED_COUNTS);
	pl_record_u64(&rec, PERFLEDGER_REC_UNATTRIBUTED_SLICES, table->unattributed_slices);
	pl_record_u64(&rec, PERFLEDGER_REC_UNMEASURED, table->unmeasured);
	return pl_record_end(&rec);
}

static int put_packed_counts(const struct pl_session *session, const struct pl_account *account,
			     struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct pl_config *config = &session->config;
	unsigned int counts_len = config->nr_counters * sizeof(u64);
	struct perfledger_counts packed = {
		.thread = account->thread,
		.cgroup = account->cgroup,
		.runtime = account->runtime,
		.interrupted = config->irqs_index ? account->counts[config->irqs_index] : 0,
		.cpu = session->reader.cpu,
	};
	unsigned int len = NLA_HDRLEN + sizeof(packed) + counts_len;
	struct nlattr *attr = pl_message_extend(skb, cb, len);

	if (!attr)
		return -EMSGSIZE;
	if (config->ticks_index)
		memcpy(packed.ticks, account->counts + config->ticks_index, sizeof(packed.ticks));
	*attr = (struct nlattr){ .nla_len = len, .nla_type = PERFLEDGER_A_PACKED_COUNTS };
	memcpy(nla_data(attr), &packed, sizeof(packed));
	memcpy(nla_data(attr) + sizeof(packed), account->counts, counts_len);
	return 0;
}

static int put_nest(const struct pl_session *session, const struct nlattr *nest,
		    struct sk_buff *skb, struct netlink_callback *cb)
{
	void *room;

	if (!pl_session_is_packed(session))
		return pl_message_put(skb, cb, nest);
	room = pl_message_extend(skb, cb, nest->nla_len);
	if (!room)
		return -EMSGSIZE;
	memcpy(room, nest, nest->nla_len);
	return 0;
}

static int put_account(struct pl_session *session, const struct pl_table *table,
		       const struct pl_account *account, struct sk_buff *skb,
		       struct netlink_callback *cb)
{
	if (account->sum && pl_session_is_packed(session) && !session->waits)
		return put_packed_counts(session, account, skb, cb);
	return put_nest(session, describe_account(&session->reader, table, account), skb, cb);
}

static int dump_table(struct pl_session *session, const struct pl_table *table, struct sk_buff *skb,
		      struct netlink_callback *cb)
{
	struct pl_reader *reader = &session->reader;
	const struct pl_account *account;

	for (; reader->pass < 2; reader->pass++, reader->last = NULL) {
		bool threads = !reader->pass;

		account = reader->last ? reader->last->after : table->first;
		for (; account; account = account->after) {
			if (threads != !!account->sum)
				continue;
			if (put_account(session, table, account, skb, cb))
				return -EMSGSIZE;
			reader->last = account;
		}
	}
	return put_nest(session, describe_cpu(reader, table), skb, cb);
}

static int dump_snapshot(struct pl_session *session, struct sk_buff *skb,
			 struct netlink_callback *cb)
{
	struct pl_reader *reader = &session->reader;

	for (; reader->cpu < nr_cpu_ids; reader->cpu++, reader->pass = 0) {
		const struct pl_table *table;

		table = cpu_possible(reader->cpu) ? pl_ledgers_retired(session, reader->cpu) : NULL;
		if (table && dump_table(session, table, skb, cb))
			return -EMSGSIZE;
	}
	return 0;
}

static int dump_status(struct pl_session *session, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct pl_reader *reader = &session->reader;
	const u64 *lost = reader->stats.lost;
	struct pl_record rec;

	pl_record_start(&rec, reader->buf, PERFLEDGER_A_STATUS);
	pl_record_u64(&rec, PERFLEDGER_REC_TIME, reader->time);
	pl_record_u64(&rec, PERFLEDGER_REC_PRODUCED, reader->stats.queued + lost[PL_CLASS_TASK] +
		      lost[PL_CLASS_MMAP] + lost[PL_CLASS_CGROUP] + lost[PL_CLASS_ARGV]);
	pl_record_u64(&rec, PERFLEDGER_REC_LOST_TASK, lost[PL_CLASS_TASK]);
	pl_record_u64(&rec, PERFLEDGER_REC_LOST_MMAP, lost[PL_CLASS_MMAP]);
	pl_record_u64(&rec, PERFLEDGER_REC_LOST_CGROUP, lost[PL_CLASS_CGROUP]);
	if (session->config.flags & PERFLEDGER_SESSION_ARGV)
		pl_record_u64(&rec, PERFLEDGER_REC_LOST_ARGV, lost[PL_CLASS_ARGV]);
	if (session->waits)
		pl_waits_describe_losses(session->waits, &rec);
	return pl_message_put(skb, cb, pl_record_end(&rec));
}

int pl_reader_dump(struct pl_session *session, struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_queue(session, skb, cb) ?: dump_snapshot(session, skb, cb) ?:
	       pl_waits_dump(session->waits, skb, cb) ?: dump_status(session, skb, cb);
}
