// SPDX-License-Identifier: GPL-2.0
/* MMAP records. Making one never sleeps and never starts I/O. */
#include <linux/delay.h>
#include <linux/mman.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "cgroups.h"
#include "compat.h"
#include "mappings.h"
#include "message.h"
#include "mmap_hook.h"
#include "page_cache.h"
#include "record.h"
#include "session.h"
#include "tasks.h"

#define MMAP_LOCK_PATIENCE	HZ

/* Where a record is built. */
struct mapping {
	spinlock_t lock;	/* of a per-CPU one; on PREEMPT_RT its user can be preempted */
	struct file *file;	/* if it is a regular one, mapped executable */
	struct pl_build_id id;
	struct pl_note_hints hints;
	char path[PATH_MAX];

	/* These three are the record. */
	struct pl_packed_head head __aligned(8);
	struct perfledger_mmap map;
	u8 tail[PERFLEDGER_MAX_BUILD_ID + PATH_MAX + NLA_ALIGNTO];
};

u32 pl_mappings_flags __read_mostly;
static struct mapping __percpu *cpu_mapping;
static const struct pl_file_ref no_file;

static void put_path(struct mapping *mapping, const char *path, size_t len)
{
	mapping->map.path_len = len;
	memcpy(mapping->tail + mapping->map.build_id_len, path, len);
}

static void describe_file(struct mapping *mapping, struct vm_area_struct *vma)
{
	const struct path *path = file_user_path(vma->vm_file);
	const struct inode *inode = d_inode(path->dentry);
	char *name = d_path(path, mapping->path, sizeof(mapping->path));
	struct perfledger_mmap *map = &mapping->map;

	map->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	map->has_inode = true;
	map->dev_major = MAJOR(inode->i_sb->s_dev);
	map->dev_minor = MINOR(inode->i_sb->s_dev);
	map->inode = inode->i_ino;

	if (S_ISREG(file_inode(vma->vm_file)->i_mode)) {
		if (vma->vm_flags & VM_EXEC)
			mapping->file = vma->vm_file;
		map->build_id_status = pl_page_cache_build_id(vma->vm_file, &mapping->hints,
							      &mapping->id);
		map->build_id_len = mapping->id.len;
		memcpy(mapping->tail, mapping->id.bytes, mapping->id.len);
	}

	/* d_path() writes backward from the end of the buffer. */
	if (IS_ERR(name))
		map->map_flags |= PERFLEDGER_MAP_LONG_PATH;
	else
		put_path(mapping, name, mapping->path + sizeof(mapping->path) - name);
}

static void describe_anonymous(struct mapping *mapping, struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;
	const char *name = NULL;

	if (vma->vm_ops && vma->vm_ops->name)
		name = vma->vm_ops->name(vma);
	else if (vma->vm_start <= mm->brk && vma->vm_end > mm->start_brk)
		name = "[heap]";
	else if (vma->vm_start <= mm->start_stack && vma->vm_end >= mm->start_stack)
		name = "[stack]";

	if (name)
		put_path(mapping, name, strlen(name) + 1);
}

/* Makes the part of the record that is the same for every session. */
static void describe(struct mapping *mapping, struct vm_area_struct *vma, unsigned long end,
		     const struct task_struct *task, u64 exec_id)
{
	struct perfledger_mmap *map = &mapping->map;
	unsigned int len;

	/* The buffer is reused, and nothing of the last mapping may reach this one's record. */
	mapping->file = NULL;
	mapping->id.len = 0;
	*map = (struct perfledger_mmap){
		.time = pl_now(),
		.tid = task->pid,
		.pid = task->tgid,
		.exec_id = exec_id,
		.addr = vma->vm_start,
		.len = end - vma->vm_start,
		.prot = (vma->vm_flags & VM_READ ? PROT_READ : 0) |
			(vma->vm_flags & VM_WRITE ? PROT_WRITE : 0) |
			(vma->vm_flags & VM_EXEC ? PROT_EXEC : 0),
		.map_flags = (vma->vm_flags & VM_MAYSHARE ? PERFLEDGER_MAP_SHARED : 0) |
			     (vma->vm_mm->task_size <= SZ_4G ? PERFLEDGER_MAP_COMPAT : 0),
		.build_id_status = PERFLEDGER_BUILD_ID_NO_FILE,
	};
	if (vma->vm_file)
		describe_file(mapping, vma);
	else
		describe_anonymous(mapping, vma);

	len = map->build_id_len + map->path_len;
	memset(mapping->tail + len, 0, NLA_ALIGNTO);
	mapping->head.attr.nla_len = NLA_HDRLEN + sizeof(*map) + NLA_ALIGN(len);
	mapping->head.attr.nla_type = PERFLEDGER_A_PACKED_MMAP;
}

static bool offers_file(const struct pl_session *session, const struct mapping *mapping)
{
	return mapping->file &&
	       (!mapping->id.len || (session->config.flags & PERFLEDGER_SESSION_ALL_FILES));
}

/* Puts in one session's own fields, over those of the session before. Call it under RCU. */
static __always_inline const struct nlattr *finish(struct mapping *mapping,
						   const struct pl_session *session,
						   const struct task_struct *task,
						   const struct pl_file_ref *ref)
{
	struct perfledger_mmap *map = &mapping->map;

	map->cgroup = pl_cgroups_id(task, session->config.hierarchy);
	map->file = ref->token;
	map->digest = ref->digest;
	map->size = ref->size;
	map->mtime = 0;
	if (ref->token) {
		struct timespec64 mtime = inode_get_mtime(file_inode(mapping->file));

		map->mtime = timespec64_to_ns(&mtime);
	}
	map->map_flags &= ~PERFLEDGER_MAP_HELD;
	if (ref->held)
		map->map_flags |= PERFLEDGER_MAP_HELD;
	return &mapping->head.attr;
}

static noinline void queue_with_file(struct pl_session *session, struct mapping *mapping)
{
	struct pl_file_ref ref;

	pl_files_begin_mention(&session->files, mapping->file, &mapping->id, &ref);
	pl_session_queue(session, finish(mapping, session, current, &ref), PL_CLASS_MMAP);
	if (!ref.held)
		return;
	pl_files_end_mention(&session->files, &ref, pl_queue_count(&session->queue));
	pl_session_wake(session, PL_WAKE_READ);
}

static void broadcast(struct vm_area_struct *vma, unsigned long end)
{
	struct mapping *mapping = raw_cpu_ptr(cpu_mapping);
	struct pl_session *session;

	spin_lock(&mapping->lock);
	describe(mapping, vma, end, current, current->self_exec_id);
	pl_for_each_session_rcu(session) {
		if (!(session->config.flags & pl_mappings_kind(vma)))
			continue;
		if (offers_file(session, mapping))
			queue_with_file(session, mapping);
		else
			pl_session_queue(session, finish(mapping, session, current, &no_file),
					 PL_CLASS_MMAP);
	}
	spin_unlock(&mapping->lock);
}

/* @end is past that of a VMA that is about to grow. */
void pl_mappings_report(struct vm_area_struct *vma, unsigned long end)
{
	/* A stack that grows on another task's behalf, or one that exec has yet to install. */
	if (vma->vm_mm != current->mm)
		return;

	/*
	 * A callback may still be running after the hook and its buffers have gone. So the
	 * flags are tested again under RCU, and are cleared a grace period before that.
	 */
	rcu_read_lock();
	if (pl_mappings_wanted(vma))
		broadcast(vma, end);
	rcu_read_unlock();
}

/* After each change to the list of sessions, under its lock. */
void pl_mappings_update(void)
{
	struct pl_session *session;
	u32 flags = 0;

	list_for_each_entry(session, &pl_sessions, list)
		flags |= session->config.flags;
	WRITE_ONCE(pl_mappings_flags, flags);
}

int pl_mappings_attach(struct netlink_ext_ack *extack)
{
	unsigned int cpu;
	int err;

	cpu_mapping = alloc_percpu(struct mapping);
	if (!cpu_mapping)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		spin_lock_init(&per_cpu_ptr(cpu_mapping, cpu)->lock);

	err = pl_mmap_hook_register(extack);
	if (err)
		free_percpu(cpu_mapping);
	return err;
}

void pl_mappings_detach(void)
{
	pl_mmap_hook_unregister();
	free_percpu(cpu_mapping);
}

/* Holds the task but not its address space, which a client that stops reading would pin. */
struct cursor {
	struct task_struct *task;
	u64 exec_id;
	unsigned long addr;
	struct mapping *mapping;
};

int pl_mappings_dump_start(struct netlink_callback *cb, u32 pid)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;

	BUILD_BUG_ON(sizeof(*cursor) > sizeof(cb->ctx));

	cursor->mapping = kzalloc(sizeof(*cursor->mapping), GFP_KERNEL);
	if (!cursor->mapping)
		return -ENOMEM;

	cursor->task = pid <= PID_MAX_LIMIT ? pl_tasks_get_with_mm(pid) : NULL;
	if (!cursor->task) {
		NL_SET_ERR_MSG(cb->extack, "no such process");
		kfree(cursor->mapping);
		return -ESRCH;
	}
	cursor->exec_id = READ_ONCE(cursor->task->self_exec_id);
	return 0;
}

/* The lock's holder may be waiting for a file that never answers. */
static int lock_mm(struct mm_struct *mm, struct netlink_ext_ack *extack)
{
	unsigned long deadline = jiffies + MMAP_LOCK_PATIENCE;

	while (!mmap_read_trylock(mm)) {
		if (time_after(jiffies, deadline) || fatal_signal_pending(current)) {
			NL_SET_ERR_MSG(extack, "the process's address space stays locked");
			return -EBUSY;
		}
		usleep_range(100, 200);
	}
	return 0;
}

static int put_vma(struct pl_session *session, struct vm_area_struct *vma, struct sk_buff *skb,
		   struct netlink_callback *cb)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;
	struct mapping *mapping = cursor->mapping;
	struct pl_file_ref ref = no_file;
	const struct nlattr *record;

	describe(mapping, vma, vma->vm_end, cursor->task, cursor->exec_id);

	rcu_read_lock();
	if (offers_file(session, mapping))
		pl_files_begin_mention(&session->files, mapping->file, &mapping->id, &ref);
	record = finish(mapping, session, cursor->task, &ref);
	if (ref.held)
		pl_files_end_mention(&session->files, &ref, 0);
	rcu_read_unlock();

	return pl_session_is_packed(session) ? pl_message_put(skb, cb, record) :
					       pl_message_put_unpacked(skb, cb, record);
}

static int put_vmas(struct pl_session *session, struct mm_struct *mm, struct sk_buff *skb,
		    struct netlink_callback *cb)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;
	struct vm_area_struct *vma;
	struct vma_iterator vmi = {};

	/* The hook has reported the new program's mappings. */
	if (READ_ONCE(cursor->task->self_exec_id) != cursor->exec_id)
		return 0;

	vma_iter_init(&vmi, mm, cursor->addr);
	for_each_vma(vmi, vma) {
		if ((session->config.flags & pl_mappings_kind(vma)) &&
		    put_vma(session, vma, skb, cb))
			return -EMSGSIZE;
		cursor->addr = vma->vm_end;
	}
	return 0;
}

int pl_mappings_dump(struct pl_session *session, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;
	struct mm_struct *mm = get_task_mm(cursor->task);
	int err;

	if (!mm)
		return 0;

	err = lock_mm(mm, cb->extack);
	if (!err) {
		err = put_vmas(session, mm, skb, cb);
		mmap_read_unlock(mm);
	}
	/* If the process has just ended, taking it apart may wait for a file system. */
	mmput_async(mm);
	return err;
}

int pl_mappings_dump_done(struct netlink_callback *cb)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;

	put_task_struct(cursor->task);
	kfree(cursor->mapping);
	return 0;
}
