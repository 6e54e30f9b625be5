// SPDX-License-Identifier: GPL-2.0
/*
 * Holds mapped files for the client, which may need to read one after its name
 * is gone. The kernel never reads them itself: a FUSE server could hang it for
 * good. A held path blocks umount, so holds are bounded in number and in time.
 */
#include <linux/cred.h>
#include <linux/jhash.h>
#include <linux/slab.h>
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
		if (entry->nr_mentioning ||
		    (entry->queued >= first && time_before(jiffies, entry->expires)))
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
	files->taken = kvcalloc(BIT(PL_TAKEN_FILE_BITS), sizeof(*files->taken), GFP_KERNEL);
	if (!files->pool || !files->taken)
		return -ENOMEM;
	for (i = 0; i < PERFLEDGER_MAX_HELD_FILES; i++)
		list_add(&files->pool[i].list, &files->idle);
	return 0;
}

void pl_files_destroy(struct pl_files *files)
{
	cancel_delayed_work_sync(&files->expiry);
	drop(files, U64_MAX);
	kvfree(files->taken);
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

static struct pl_file **taken_slot(const struct pl_files *files, const struct pl_file_key *key)
{
	return &files->taken[hash_long(key->inode, PL_TAKEN_FILE_BITS)];
}

/*
 * Almost every mapping is of a file that the client has already taken. That needs no lock: entries
 * are never freed and tokens never repeat, so an unchanged token shows that the entry was not reused.
 */
static bool find_taken(struct pl_files *files, const struct pl_file_key *key, struct pl_file_ref *ref)
{
	struct pl_file *entry = READ_ONCE(*taken_slot(files, key));
	bool same;

	if (!entry)
		return false;
	/* Pairs with note_taken(). */
	ref->token = smp_load_acquire(&entry->taken_token);
	/* If this races with hold(), the token's second reading differs. */
	same = data_race(!memcmp(&entry->key, key, sizeof(*key)));
	ref->digest = data_race(entry->digest);	/* likewise */
	/* Pairs with hold(). */
	smp_rmb();
	if (!same || !ref->token || READ_ONCE(entry->taken_token) != ref->token)
		return false;
	if (!READ_ONCE(entry->mentioned))
		WRITE_ONCE(entry->mentioned, 1);
	return true;
}

static void note_taken(struct pl_files *files, struct pl_file *entry)
{
	/* Pairs with find_taken(). */
	smp_store_release(&entry->taken_token, entry->token);
	WRITE_ONCE(*taken_slot(files, &entry->key), entry);
}

/* The least recently used. An entry that was mentioned without the lock gets one more round. */
static struct pl_file *oldest_idle(struct pl_files *files)
{
	struct pl_file *entry = list_first_entry_or_null(&files->idle, struct pl_file, list);
	unsigned int i;

	for (i = 0; entry && i < PERFLEDGER_MAX_HELD_FILES && xchg(&entry->mentioned, 0); i++) {
		list_move_tail(&entry->list, &files->idle);
		entry = list_first_entry(&files->idle, struct pl_file, list);
	}
	return entry;
}

static struct pl_file *hold(struct pl_files *files, struct file *file, const struct pl_file_key *key,
			    u64 digest)
{
	struct pl_file *entry = oldest_idle(files);

	if (!entry)
		return NULL;

	WRITE_ONCE(entry->taken_token, 0);
	/* Pairs with find_taken(). */
	smp_wmb();
	hash_del(&entry->node);
	entry->key = *key;
	entry->digest = digest;
	entry->token = ++files->last_token;
	entry->queued = 0;
	entry->nr_mentioning = 0;
	/* On overlayfs this is, where the kernel tells them apart, the real file. */
	entry->path = file->f_path;
	path_get(&entry->path);
	queue_delayed_work(files->workqueue, &files->expiry, HOLD_JIFFIES);
	return entry;
}

/* Called and returns with the lock held, but drops it to hash a file. NULL if there is no room. */
static struct pl_file *find_or_hold(struct pl_files *files, struct file *file,
				    const struct pl_file_key *key, bool has_id, bool recognizable)
{
	struct pl_file *entry = recognizable ? find(files, key) : NULL;
	u64 digest = 0;

	if (!entry && !has_id && !list_empty(&files->idle)) {
		spin_unlock(&files->lock);
		digest = pl_page_cache_digest(file, key->size);
		spin_lock(&files->lock);
		entry = recognizable ? find(files, key) : NULL;
	}
	if (entry)
		return entry;

	entry = hold(files, file, key, digest);
	if (entry && recognizable)
		hash_add(files->table, &entry->node, key->inode);
	return entry;
}

/*
 * Finds the token of a regular file that a record is about to name, or holds the file under a new
 * one. If the result has a held entry, call pl_files_end_mention() once the record is on its way.
 */
void pl_files_begin_mention(struct pl_files *files, struct file *file, const struct pl_build_id *id,
			    struct pl_file_ref *ref)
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

	*ref = (struct pl_file_ref){ .size = key.size };
	if (recognizable && find_taken(files, &key, ref))
		return;

	spin_lock(&files->lock);
	entry = find_or_hold(files, file, &key, id->len, recognizable);
	if (!entry) {
		*ref = (struct pl_file_ref){};
		goto unlock;
	}

	ref->token = entry->token;
	ref->digest = entry->digest;
	if (entry->path.dentry) {
		ref->held = entry;
		entry->nr_mentioning++;
		entry->expires = jiffies + HOLD_JIFFIES;
	} else {
		note_taken(files, entry);
	}
	list_move_tail(&entry->list, ref->held ? &files->held : &files->idle);
unlock:
	spin_unlock(&files->lock);
}

/* @queued is the queue's count of records after this one, or 0 if the record was not queued. */
void pl_files_end_mention(struct pl_files *files, const struct pl_file_ref *ref, u64 queued)
{
	struct pl_file *entry = ref->held;

	spin_lock(&files->lock);
	/* The file may have been taken since, and its entry reused. */
	if (entry->token == ref->token) {
		entry->nr_mentioning--;
		entry->queued = max(entry->queued, queued);
	}
	spin_unlock(&files->lock);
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
