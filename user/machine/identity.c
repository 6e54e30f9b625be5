// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/helper.h"
#include "base/units.h"
#include "machine/identity.h"
#include "symbols/image.h"

#define HASH_CHUNK	(1 << 20)
#define FNV_BASIS	UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME	UINT64_C(0x100000001b3)

void identity__set_build_id(struct identity *identity, const void *bytes, size_t len)
{
	if (len > sizeof(identity->build_id.bytes)) {
		identity->status = FILE_ID_TOO_LONG;
		return;
	}
	identity->status = FILE_BUILD_ID;
	identity->build_id.len = len;
	memcpy(identity->build_id.bytes, bytes, len);
}

/* Like readelf, libdw prefers sections, and so also finds a note outside PT_NOTE. */
static void from_elf(struct identity *identity, Elf *elf, bool malformed)
{
	const void *bytes;
	ssize_t len;

	if (!elf || elf_kind(elf) != ELF_K_ELF) {
		identity->status = malformed || !elf ? FILE_MALFORMED : FILE_NOT_ELF;
	} else {
		len = dwelf_elf_gnu_build_id(elf, &bytes);
		if (len > 0)
			identity__set_build_id(identity, bytes, len);
		else
			identity->status = malformed || len ? FILE_MALFORMED : FILE_NO_BUILD_ID;
	}
	elf_end(elf);
}

static int hash(struct identity *identity, int fd, uint64_t size, void (*progress)(void))
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree guchar *chunk = g_malloc(HASH_CHUNK);
	gsize digest_len = sizeof(identity->content_id);
	ssize_t len;

	for (uint64_t at = 0; at < size; at += len) {
		len = pread(fd, chunk, MIN(HASH_CHUNK, size - at), at);
		if (len <= 0)
			return -1;
		g_checksum_update(sum, chunk, len);
		progress();
	}
	g_checksum_get_digest(sum, identity->content_id, &digest_len);
	identity->has_content_id = true;
	return 0;
}

/* An overwrite within one tick of the kernel's clock leaves the mtime as it was. */
static bool has_other_digest(int fd, const struct file_version *mapped)
{
	ssize_t head = MIN(mapped->size, PERFLEDGER_DIGEST_SIZE);
	ssize_t tail = MIN(mapped->size - head, PERFLEDGER_DIGEST_SIZE);
	g_autofree uint8_t *bytes = g_malloc(head + tail);
	uint64_t digest = FNV_BASIS;

	if (!mapped->digest || pread(fd, bytes, head, 0) != head ||
	    pread(fd, bytes + head, tail, mapped->size - tail) != tail)
		return false;
	for (ssize_t i = 0; i < head + tail; i++)
		digest = (digest ^ bytes[i]) * FNV_PRIME;
	return digest != mapped->digest;
}

/* ctime is no use here, since renaming or deleting the file changes it too. */
static bool has_changed(int fd, const struct file_version *mapped)
{
	struct stat st;

	return !fstat(fd, &st) && ((uint64_t)st.st_size != mapped->size ||
				   st.st_mtim.tv_sec * NSEC_PER_SEC + st.st_mtim.tv_nsec !=
				   mapped->mtime);
}

void identity__from_handle(struct identity *identity, int handle, const struct file_version *mapped,
			   void (*progress)(void))
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", handle);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	*identity = (struct identity){ .status = FILE_UNREADABLE };
	if (fd < 0)
		return;

	elf_version(EV_CURRENT);
	from_elf(identity, elf_begin(fd, ELF_C_READ, NULL), mapped->malformed);
	if (!identity->build_id.len && mapped->size > IDENTITY_MAX_HASHED)
		identity->status = FILE_TOO_BIG;
	else if (!identity->build_id.len && hash(identity, fd, mapped->size, progress))
		identity->status = FILE_UNREADABLE;
	if (mapped->copy_at)
		identity->copy_error = -image__copy(fd, mapped->size, HELPER_FD, mapped->copy_at,
						    progress);

	/* Check this last, so that a write during the reading is noticed as well. */
	if (has_other_digest(fd, mapped) || has_changed(fd, mapped))
		*identity = (struct identity){ .status = FILE_CHANGED };
	close(fd);
}

void identity__from_notes(struct identity *identity, const char *path)
{
	g_autofree char *notes = NULL;
	size_t at = 0, size;

	*identity = (struct identity){ .status = FILE_NO_BUILD_ID };
	if (!g_file_get_contents(path, &notes, &size, NULL))
		return;

	while (at + sizeof(Elf32_Nhdr) <= size) {
		const Elf32_Nhdr *note = (const Elf32_Nhdr *)(notes + at);
		size_t desc = at + sizeof(*note) + (((size_t)note->n_namesz + 3) & ~3UL);

		if (desc + note->n_descsz > size)
			return;
		if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			identity__set_build_id(identity, notes + desc, note->n_descsz);
			return;
		}
		at = desc + (((size_t)note->n_descsz + 3) & ~3UL);
	}
}

void identity__from_vdso(struct identity *identity)
{
	size_t size;
	const void *header = image__own_vdso(&size);
	g_autofree char *image = NULL;

	*identity = (struct identity){ .status = FILE_NOT_READ };
	if (!header)
		return;

	/* libelf wants an image that it may write to. */
	image = g_memdup2(header, size);
	elf_version(EV_CURRENT);
	from_elf(identity, elf_memory(image, size), false);
}
