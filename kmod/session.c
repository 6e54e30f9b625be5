// SPDX-License-Identifier: GPL-2.0
/* What the hooks need of a session: finding it, queueing records and waking its client. */
#include <linux/mm.h>

#include "message.h"
#include "session.h"

#define WAKE_RETRY	(HZ / 10)

LIST_HEAD(pl_sessions);
struct workqueue_struct *pl_workqueue __ro_after_init;
static atomic_long_t reserved_bytes;

/* Takes no lock: one session's reads must not wait while another starts or ends. */
struct pl_session *pl_session_find(const struct sock *sk)
{
	struct pl_session *session, *found = NULL;

	rcu_read_lock();
	pl_for_each_session_rcu(session)
		/* Pairs with session_start(). */
		if (session->sk == sk && smp_load_acquire(&session->ready))
			found = session;
	rcu_read_unlock();
	return found;
}

static void wake_work(struct work_struct *work)
{
	struct pl_session *session = container_of(work, struct pl_session, wake_work.work);
	unsigned long why = READ_ONCE(session->wake);

	/*
	 * A WAKE that the socket has no room for is retried on a timer. Retrying at a
	 * hook's next request would spin, as this worker's own switch can make one.
	 */
	if (why && pl_message_send_wake(session->family_id, session->portid,
					why & BIT(PL_WAKE_SNAPSHOT)))
		queue_delayed_work(pl_workqueue, &session->wake_work, WAKE_RETRY);
}

static void wake_irq_work(struct irq_work *work)
{
	struct pl_session *session = container_of(work, struct pl_session, wake_irq_work);

	queue_delayed_work(pl_workqueue, &session->wake_work, 0);
}

void pl_session_init_wake(struct pl_session *session, u16 family_id, u32 portid)
{
	session->family_id = family_id;
	session->portid = portid;
	session->wake_irq_work = IRQ_WORK_INIT_HARD(wake_irq_work);
	INIT_DELAYED_WORK(&session->wake_work, wake_work);
}

void pl_session_cancel_wake(struct pl_session *session)
{
	irq_work_sync(&session->wake_irq_work);
	cancel_delayed_work_sync(&session->wake_work);
}

/* May be called in any context. The irq_work makes it safe under the run-queue lock. */
void pl_session_wake(struct pl_session *session, enum pl_wake why)
{
	if (session->config.flags & PERFLEDGER_SESSION_NO_WAKE)
		return;
	if (!test_bit(why, &session->wake) && !test_and_set_bit(why, &session->wake))
		irq_work_queue(&session->wake_irq_work);
}

void pl_session_queue(struct pl_session *session, const struct nlattr *record,
		      enum pl_record_class class)
{
	if (pl_queue_push(&session->queue, record, class))
		pl_session_wake(session, PL_WAKE_READ);
}

/*
 * All sessions together may take a quarter of the memory. It is reserved before it
 * is allocated, because the OOM killer would find it charged to no process.
 */
bool pl_session_reserve(struct pl_session *session, size_t bytes)
{
	atomic_long_add(bytes, &session->reserved);
	if (atomic_long_add_return(bytes, &reserved_bytes) <= (totalram_pages() << PAGE_SHIFT) / 4)
		return true;
	pl_session_unreserve(session, bytes);
	return false;
}

void pl_session_unreserve(struct pl_session *session, size_t bytes)
{
	atomic_long_sub(bytes, &session->reserved);
	atomic_long_sub(bytes, &reserved_bytes);
}

/* The workqueue is unbound, because a real-time task can starve a CPU's own workers for good. */
int __init pl_session_init(void)
{
	pl_workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	return pl_workqueue ? 0 : -ENOMEM;
}

void pl_session_exit(void)
{
	destroy_workqueue(pl_workqueue);
}
