// SPDX-License-Identifier: GPL-2.0
/* The tables of who preempted whom and who woke whom. */
#include <linux/log2.h>
#include <linux/vmalloc.h>

#include "session.h"
#include "wait_causes.h"

static size_t table_bytes(unsigned int size)
{
	return sizeof(struct pl_causes) + size * (sizeof(struct pl_cause) + sizeof(struct pl_cause *));
}

struct pl_causes *pl_causes_create(struct pl_session *session, unsigned int size, int node)
{
	struct pl_causes *causes;

	if (!pl_session_reserve(session, table_bytes(size)))
		return NULL;
	causes = vzalloc_node(table_bytes(size), node);
	if (!causes) {
		pl_session_unreserve(session, table_bytes(size));
		return NULL;
	}
	causes->buckets = (void *)(causes->entries + size);
	causes->hash_bits = ilog2(size);
	causes->size = size;
	return causes;
}

void pl_causes_destroy(struct pl_session *session, struct pl_causes *causes)
{
	if (causes)
		pl_session_unreserve(session, table_bytes(causes->size));
	vfree(causes);
}

/* The accounts may be gone: their addresses are only hashed. */
void pl_causes_clear(struct pl_causes *causes)
{
	const struct pl_cause *cause;

	for (cause = causes->entries; cause < causes->entries + causes->used; cause++)
		*pl_causes_bucket(causes, cause->account, cause->key, cause->by.cgroup) = NULL;
	causes->used = 0;
	causes->lost = 0;
}

/* Adds a cause that pl_causes_find() did not have. Returns NULL if there is no room. */
struct pl_cause *pl_causes_add(struct pl_causes *causes, const struct pl_account *account,
			       u32 state, const struct pl_waker *by)
{
	u64 key = pl_cause_key(by->cause, state, by->tid | by->irq);
	struct pl_cause **bucket = pl_causes_bucket(causes, account, key, by->cgroup);

	if (causes->used == causes->size) {
		causes->lost++;
		return NULL;
	}
	causes->entries[causes->used] = (struct pl_cause){
		.next = *bucket, .account = account, .key = key, .by = *by, .state = state,
	};
	*bucket = &causes->entries[causes->used++];
	return *bucket;
}

const struct nlattr *pl_cause_describe(const struct pl_cause *cause, unsigned int cpu, void *buf)
{
	const struct pl_waker *by = &cause->by;
	char name[TASK_COMM_LEN] = {};
	struct pl_record rec;

	pl_record_start(&rec, buf, PERFLEDGER_A_WAIT_CAUSE);
	pl_record_u32(&rec, PERFLEDGER_REC_CPU, cpu);
	if (cause->account->sum)
		pl_record_thread(&rec, &cause->account->thread);
	pl_record_u64(&rec, PERFLEDGER_REC_CGROUP, cause->account->cgroup);
	pl_record_u32(&rec, PERFLEDGER_REC_CAUSE, by->cause);
	pl_record_u32(&rec, PERFLEDGER_REC_WAIT_STATE, cause->state);
	pl_record_u64(&rec, PERFLEDGER_REC_NR_WAITS, cause->count);
	pl_record_u64(&rec, PERFLEDGER_REC_DURATION, cause->duration);
	if (by->tid) {
		pl_record_u32(&rec, PERFLEDGER_REC_BY_TID, by->tid);
		pl_record_u32(&rec, PERFLEDGER_REC_BY_PID, by->pid);
	}
	memcpy(name, by->name, sizeof(name) - 1);
	if (by->tid || *name)
		pl_record_string(&rec, PERFLEDGER_REC_BY_NAME, name);
	if (by->cgroup)
		pl_record_u64(&rec, PERFLEDGER_REC_BY_CGROUP, by->cgroup);
	return pl_record_end(&rec);
}
