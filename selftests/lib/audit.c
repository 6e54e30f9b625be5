// SPDX-License-Identifier: GPL-2.0
#include "audit.h"

#include "must.h"

/* RUNTIME must balance as a counter does, so it gets a counter index too. */
#define RUNTIME (-1)

static int64_t amount(int64_t runtime, const int64_t *counts, int index)
{
	int64_t value = index == RUNTIME ? runtime : counts[index];

	MUST_BE(value >= 0, "index %d wrapped around: %ld", index, value);
	return value;
}

static void audit_balance(const struct records *rows, const struct record *cpu, int type, int index)
{
	int64_t total = amount(cpu->runtime, cpu->counts, index);
	int64_t sum = amount(cpu->idle_runtime, cpu->idle_counts, index) +
		      amount(cpu->unattributed_runtime, cpu->unattributed_counts, index);

	for_each_record(row, rows)
		if (row->type == type || row->type == PERFLEDGER_A_IRQ_COUNTS)
			sum += amount(row->runtime, row->counts, index);
	MUST_BE(sum == total, "CPU %ld, amount %d: records of type %d make %ld, the total is %ld",
		cpu->cpu, index, type, sum, total);
}

static void audit_cpu(const struct session *session, const struct records *rows,
		      const struct record *cpu)
{
	bool has_threads = session->flags & PERFLEDGER_SESSION_THREADS;
	bool has_irqs = session->flags & PERFLEDGER_SESSION_IRQS;

	for_each_record(row, rows) {
		MUST(row->cpu == cpu->cpu);
		MUST(row->type == PERFLEDGER_A_CGROUP_COUNTS ||
		     (has_irqs && row->type == PERFLEDGER_A_IRQ_COUNTS) ||
		     (has_threads && row->type == PERFLEDGER_A_THREAD_COUNTS));
		MUST(has_irqs || !HAS(row, INTERRUPTED));
		MUST(!HAS(row, TICKS) || (session->flags & PERFLEDGER_SESSION_TICKS &&
					  row->ticks[0] >= 0 && row->ticks[1] >= 0));
	}
	for (int index = RUNTIME; index < session->nr_counters; index++) {
		audit_balance(rows, cpu, PERFLEDGER_A_CGROUP_COUNTS, index);
		if (has_threads)
			audit_balance(rows, cpu, PERFLEDGER_A_THREAD_COUNTS, index);
	}
	MUST(cpu->unmeasured <= cpu->runtime);
}

/* The second balance, of one record. */
static void audit_lifetime(const struct record *row)
{
	int64_t sum = row->runtime + row->interrupted, count = 0;

	for (int i = 0; i < PERFLEDGER_WAITS_LEN; i++)
		MUST_BE(row->waits[i] >= 0, "wait %d wrapped around: %ld", i, row->waits[i]);
	for (int i = 0; i <= PERFLEDGER_WAIT_UNKNOWN; i++)
		sum += row->waits[i];
	MUST_BE(sum == row->waits[PERFLEDGER_WAIT_LIFETIME], "tid %ld has %ld of a lifetime of %ld",
		row->tid, sum, row->waits[PERFLEDGER_WAIT_LIFETIME]);
	for (int i = 0; i < PERFLEDGER_WAIT_BUCKETS; i++)
		count += row->waits[PERFLEDGER_WAIT_HISTOGRAM + i];
	MUST(count == row->waits[PERFLEDGER_WAIT_COUNT]);
}

static void audit_waits(const struct session *session, const struct records *reply)
{
	bool has_waits = session->flags & PERFLEDGER_SESSION_WAITS;
	int carrier = session->flags & PERFLEDGER_SESSION_THREADS ? PERFLEDGER_A_THREAD_COUNTS :
								    PERFLEDGER_A_CGROUP_COUNTS;
	const struct record *status = records__last(reply);
	int64_t delays = 0;

	MUST(HAS(status, LOST_WAITS) == has_waits);
	for_each_record(row, reply) {
		MUST(HAS(row, WAITS) ==
		     (row->type == PERFLEDGER_A_OPEN_WAIT || (has_waits && row->type == carrier)));
		if (HAS(row, WAITS)) {
			audit_lifetime(row);
			delays += row->waits[PERFLEDGER_WAIT_COUNT];
		}
		if (row->type == PERFLEDGER_A_WAIT_CAUSE && row->cause <= PERFLEDGER_CAUSE_QUEUED)
			delays -= row->nr_waits;
	}
	MUST_BE(delays >= 0 && delays <= status->lost_causes, "%ld waits have no cause", delays);
}

static bool is_queued(const struct record *record)
{
	if (record->type == PERFLEDGER_A_ARGV)
		return true;
	return record->type >= PERFLEDGER_A_FORK && record->type <= PERFLEDGER_A_CGROUP_RMDIR &&
	       record->type != PERFLEDGER_A_CGROUP;
}

void audit_read(struct session *session, const struct records *reply, bool is_snapshot)
{
	const struct record *status = records__last(reply);
	int64_t lost = status->lost_task + status->lost_mmap + status->lost_cgroup +
		       status->lost_argv;
	int first = 0;

	MUST(status->type == PERFLEDGER_A_STATUS);
	MUST(HAS(status, LOST_ARGV) == !!(session->flags & PERFLEDGER_SESSION_ARGV));
	while (is_queued(reply->at[first]))
		first++;
	session->received += first;
	MUST_BE(session->received + lost == status->produced, "%ld received, %ld lost, %ld produced",
		session->received, lost, status->produced);

	MUST(is_snapshot == (reply->at[first] != status));
	for (int i = first; i < reply->nr; i++) {
		if (reply->at[i]->type != PERFLEDGER_A_CPU_COUNTS)
			continue;
		audit_cpu(session, &(struct records){ &reply->at[first], i - first }, reply->at[i]);
		first = i + 1;
	}
	while (session->flags & PERFLEDGER_SESSION_WAITS &&
	       (reply->at[first]->type == PERFLEDGER_A_OPEN_WAIT ||
		reply->at[first]->type == PERFLEDGER_A_WAIT_CAUSE))
		first++;
	MUST(reply->at[first] == status);
	audit_waits(session, reply);
}
