// SPDX-License-Identifier: GPL-2.0
/*
 * Holds mapped files for the client, which may need to read one after its name
 * is gone. The kernel never reads them itself: a FUSE server could hang it for
 * good. A held path blocks umount, so holds are bounded in number and in time.
 */
#include <linux/cred.h>
#include <linux/jhash.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "files.h"
#include "page_cache.h"

#define HOLD_JIFFIES	(PERFLEDGER_HOLD_SECONDS * HZ)

/*
 * Drops the holds that have expired or whose last record is before number @first.
 * The client never took those files, so their next mapping starts afresh.
 */
static void drop(struct pl_files *files, u64 first)
{
	struct pl_file *entry, *next;
	LIST_HEAD(dropped);

	spin_lock(&files->lock);
	list_for_each_entry_safe(entry, next, &files->held, list) {
		if (entry->queued >= first && time_before(jiffies, entry->expires))
			continue;
		hash_del(&entry->node);
		list_move(&entry->list, &dropped);
	}
	spin_unlock(&files->lock);

	/* path_put() may sleep. */
	list_for_each_entry(entry, &dropped, list) {
		path_put(&entry->path);
		entry->path.dentry = NULL;
	}

	spin_lock(&files->lock);
	list_splice(&dropped, &files->idle);
	spin_unlock(&files->lock);
}

void pl_files_drop_delivered(struct pl_files *files, u64 delivered)
{
	drop(files, delivered + 1);
}

static void expire(struct work_struct *work)
{
	struct pl_files *files = container_of(to_delayed_work(work), struct pl_files, expiry);
	struct pl_file *oldest;

	drop(files, 0);

	spin_lock(&files->lock);
	oldest = list_first_entry_or_null(&files->held, struct pl_file, list);
	if (oldest)
		queue_delayed_work(files->workqueue, &files->expiry,
				   max_t(long, oldest->expires - jiffies, 1));
	spin_unlock(&files->lock);
}

/* pl_files_destroy() works after a failure too. */
int pl_files_init(struct pl_files *files, struct workqueue_struct *workqueue, bool used)
{
	unsigned int i;

	spin_lock_init(&files->lock);
	INIT_LIST_HEAD(&files->held);
	INIT_LIST_HEAD(&files->idle);
	hash_init(files->table);
	files->workqueue = workqueue;
	INIT_DELAYED_WORK(&files->expiry, expire);
	if (!used)
		return 0;

	files->pool = vcalloc(PERFLEDGER_MAX_HELD_FILES, sizeof(*files->pool));
	if (!files->pool)
		return -ENOMEM;
	for (i = 0; i < PERFLEDGER_MAX_HELD_FILES; i++)
		list_add(&files->pool[i].list, &files->idle);
	return 0;
}

void pl_files_destroy(struct pl_files *files)
{
	cancel_delayed_work_sync(&files->expiry);
	drop(files, U64_MAX);
	vfree(files->pool);
}

static struct pl_file *find(struct pl_files *files, const struct pl_file_key *key)
{
	struct pl_file *entry;

	hash_for_each_possible(files->table, entry, node, key->inode)
		if (!memcmp(&entry->key, key, sizeof(*key)))
			return entry;
	return NULL;
}

static struct pl_file *hold(struct pl_files *files, struct file *file)
{
	struct pl_file *entry = list_first_entry_or_null(&files->idle, struct pl_file, list);

	if (!entry)
		return NULL;

	hash_del(&entry->node);
	entry->token = ++files->last_token;
	entry->queued = 0;
	/* On overlayfs this is, where the kernel tells them apart, the real file. */
	entry->path = file->f_path;
	path_get(&entry->path);
	queue_delayed_work(files->workqueue, &files->expiry, HOLD_JIFFIES);
	return entry;
}

/*
 * Finds the entry of a regular file that a record is about to name, or holds
 * the file in a new one. NULL if every entry holds one. The caller keeps the
 * lock until it has queued the record and set the entry's queued.
 */
struct pl_file *pl_files_mention(struct pl_files *files, struct file *file,
				 const struct pl_build_id *id)
{
	struct inode *inode = file_inode(file);
	struct timespec64 ctime = inode_get_ctime(inode);
	struct pl_file_key key = {
		.inode = (unsigned long)inode,
		.number = inode->i_ino,
		.ctime = timespec64_to_ns(&ctime),
		.size = i_size_read(inode),
		.generation = inode->i_generation,
		.id_hash = jhash(id->bytes, id->len, 0),
	};
	bool recognizable = id->len || pl_page_cache_is_settled(inode, key.ctime);
	struct pl_file *entry;

	lockdep_assert_held(&files->lock);

	entry = recognizable ? find(files, &key) : NULL;
	if (!entry) {
		entry = hold(files, file);
		if (!entry)
			return NULL;
		entry->key = key;
		if (recognizable)
			hash_add(files->table, &entry->node, key.inode);
	}
	entry->expires = jiffies + HOLD_JIFFIES;
	list_move_tail(&entry->list, entry->path.dentry ? &files->held : &files->idle);
	return entry;
}

/* Opening with O_PATH does not call into the file system, and gives no access by itself. */
struct file *pl_files_take(struct pl_files *files, u64 token)
{
	struct path path = {};
	struct pl_file *entry;
	struct file *file;

	spin_lock(&files->lock);
	list_for_each_entry(entry, &files->held, list) {
		if (entry->token == token) {
			swap(path, entry->path);
			list_move_tail(&entry->list, &files->idle);
			break;
		}
	}
	spin_unlock(&files->lock);
	if (!path.dentry)
		return ERR_PTR(-ESTALE);

	file = dentry_open(&path, O_PATH, current_cred());
	path_put(&path);
	return file;
}
