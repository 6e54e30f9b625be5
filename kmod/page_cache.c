// SPDX-License-Identifier: GPL-2.0
/* Reads mapped files from the page cache alone. Nothing here sleeps or starts I/O. */
#include <linux/hash.h>
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/pagemap.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "page_cache.h"

#define FNV_BASIS	0xcbf29ce484222325ULL
#define FNV_PRIME	0x100000001b3ULL

/* The part of a file that is in the page cache. */
struct cached_file {
	struct pl_elf_source source;
	struct address_space *pages;
	struct folio *folio;	/* the last one used: headers and notes mostly share it */
};

static struct folio *cached_folio(struct cached_file *file, pgoff_t index)
{
	struct folio *folio = file->folio;

	if (folio && index - folio->index < folio_nr_pages(folio))
		return folio;
	/* Kernels differ in how they index huge pages, so those count as not cached. */
	if (file->pages->host->i_sb->s_magic == HUGETLBFS_MAGIC)
		return NULL;
	if (folio)
		folio_put(folio);

	folio = filemap_get_folio(file->pages, index);
	file->folio = IS_ERR(folio) ? NULL : folio;
	return file->folio;
}

static int cached_read(struct pl_elf_source *source, void *to, u64 offset, unsigned int len)
{
	struct cached_file *file = container_of(source, struct cached_file, source);

	while (len) {
		unsigned int part = min_t(u64, len, PAGE_SIZE - offset_in_page(offset));
		struct folio *folio = cached_folio(file, offset >> PAGE_SHIFT);
		void *from;
		long err;

		if (!folio || !folio_test_uptodate(folio))
			return -EAGAIN;

		/* The page may be secret memory or poisoned, and so not in the direct map. */
		from = kmap_local_folio(folio, offset_in_folio(folio, offset));
		err = copy_from_kernel_nofault(to, from, part);
		kunmap_local(from);
		if (err)
			return err;

		to += part;
		offset += part;
		len -= part;
	}
	return 0;
}

static void cached_file_release(struct cached_file *file)
{
	if (file->folio)
		folio_put(file->folio);
}

/* Whether the file is old enough that any later write is sure to change its ctime. */
bool pl_page_cache_is_settled(struct inode *inode, s64 ctime)
{
	s64 granularity = inode->i_sb->s_time_gran + 2 * TICK_NSEC;

	return !inode_is_open_for_write(inode) && ktime_get_coarse_real_ns() - ctime > granularity;
}

/*
 * Returns an enum perfledger_build_id_status, and always sets @id. The id itself is
 * read for each mapping, since no cache would notice every overwrite. A hint saves
 * only the walk through the headers, which costs five times as much.
 */
u32 pl_page_cache_build_id(struct file *mapped, struct pl_note_hints *hints, struct pl_build_id *id)
{
	struct inode *inode = file_inode(mapped);
	struct pl_note_hint *hint = &hints->slots[hash_ptr(inode, PL_NOTE_HINT_BITS)];
	struct timespec64 changed = inode_get_ctime(inode);
	s64 ctime = timespec64_to_ns(&changed);
	struct cached_file file = {
		.source = { .size = i_size_read(inode), .read = cached_read },
		.pages = mapped->f_mapping,
	};
	u32 status = PERFLEDGER_BUILD_ID_OK;

	if (hint->inode != (unsigned long)inode || hint->number != inode->i_ino ||
	    hint->ctime != ctime || hint->size != file.source.size ||
	    inode_is_open_for_write(inode) ||
	    !pl_build_id_reread(&file.source, hint->note, hint->len, id)) {
		/* Asked first, so that a write during the parse is sure to change the ctime. */
		bool settled = pl_page_cache_is_settled(inode, ctime);

		status = pl_build_id_parse(&file.source, id);
		if (status == PERFLEDGER_BUILD_ID_OK && settled)
			*hint = (struct pl_note_hint){
				(unsigned long)inode, inode->i_ino, ctime, file.source.size, id->note,
				id->len,
			};
	}
	cached_file_release(&file);
	return status;
}

static int hash_range(struct cached_file *file, u64 from, u64 to, u64 *hash)
{
	unsigned int len, i;
	u64 value = *hash;
	u8 bytes[256];

	for (; from < to; from += len) {
		len = min_t(u64, to - from, sizeof(bytes));
		if (cached_read(&file->source, bytes, from, len))
			return -EAGAIN;
		for (i = 0; i < len; i++)
			value = (value ^ bytes[i]) * FNV_PRIME;
	}
	*hash = value;
	return 0;
}

/* Hashes both ends of a file. Returns 0 if they are not cached; they are after a write. */
u64 pl_page_cache_digest(struct file *mapped, u64 size)
{
	struct cached_file file = { .pages = mapped->f_mapping };
	u64 head = min_t(u64, size, PERFLEDGER_DIGEST_SIZE), hash = FNV_BASIS;

	if (hash_range(&file, 0, head, &hash) ||
	    hash_range(&file, max(head, size - head), size, &hash))
		hash = 0;
	cached_file_release(&file);
	return hash;
}
