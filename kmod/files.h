/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_FILES_H
#define _PL_FILES_H

#include <linux/hashtable.h>
#include <linux/path.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "build_id.h"

/* One version of a file. ctime alone is too coarse on most kernels. */
struct pl_file_key {
	unsigned long inode;	/* its address, never followed: btrfs repeats inode numbers */
	u64 number;
	s64 ctime;
	loff_t size;
	u32 generation;
	u32 id_hash;
};

struct pl_file {
	struct hlist_node node;	/* unhashed if this version cannot be recognized again */
	struct list_head list;
	struct pl_file_key key;
	u64 token;
	u64 taken_token;	/* the same while the file is known and no longer held; else 0 */
	int mentioned;		/* without the lock, since it was last moved in its list */
	u64 digest;		/* 0 if there is none */
	struct path path;	/* while held. A struct file would keep locks and cause ETXTBSY */
	unsigned long expires;
	unsigned int nr_mentioning;	/* records that name it and are still being made */
	u64 queued;		/* the queue's count of records after the last that names it */
};

/* What a record says of its file. It is all 0 if there was no room for the file. */
struct pl_file_ref {
	u64 token, digest, size;
	struct pl_file *held;	/* the entry, if the file can be taken */
};

#define PL_TAKEN_FILE_BITS 10

/* The files that a session's client has been, or is about to be, handed. */
struct pl_files {
	spinlock_t lock;
	struct list_head held;	/* oldest mention first */
	struct list_head idle;	/* taken or unused: the next to be reused first */
	DECLARE_HASHTABLE(table, 8);
	struct pl_file **taken;	/* by inode: the entries to try without the lock */
	u64 last_token;
	struct workqueue_struct *workqueue;
	struct delayed_work expiry;
	struct pl_file *pool;
};

int pl_files_init(struct pl_files *files, struct workqueue_struct *workqueue, bool used);
void pl_files_destroy(struct pl_files *files);
void pl_files_begin_mention(struct pl_files *files, struct file *file, const struct pl_build_id *id,
			    struct pl_file_ref *ref);
void pl_files_end_mention(struct pl_files *files, const struct pl_file_ref *ref, u64 queued);
void pl_files_drop_delivered(struct pl_files *files, u64 delivered);
struct file *pl_files_take(struct pl_files *files, u64 token);

#endif /* _PL_FILES_H */
