/* SPDX-License-Identifier: GPL-2.0 */
/* Tells files apart by their contents. */
#ifndef PL_MACHINE_IDENTITY_H
#define PL_MACHINE_IDENTITY_H

#include <string.h>

#include "base/kinds.h"
#include "symbols/image.h"

#define IDENTITY_MAX_HASHED (UINT64_C(1) << 30)

struct identity {
	enum file_status status;
	struct build_id build_id;
	bool has_content_id;
	uint8_t content_id[CONTENT_ID_SIZE];
	int copy_error;		/* an errno */
};

/* What the module saw of a file when it was mapped. */
struct file_version {
	uint64_t size;
	uint64_t mtime;
	uint64_t digest;	/* 0 if there is none */
	bool malformed;
	uint64_t copy_at;	/* the offset in HELPER_FD to copy it to; 0 for no copy */
};

static inline bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return a->len == b->len && !memcmp(a->bytes, b->bytes, a->len);
}

void identity__set_build_id(struct identity *identity, const void *bytes, size_t len);

/*
 * Reads the file behind an O_PATH descriptor, calling @progress now and then.
 * This can hang for ever, so only a helper process does it.
 */
void identity__from_handle(struct identity *identity, int handle, const struct file_version *mapped,
			   void (*progress)(void));

/* From a file of bare ELF notes, as sysfs has for the kernel and each module. */
void identity__from_notes(struct identity *identity, const char *path);

/* Of the vDSO that processes of our own ABI have. */
void identity__from_vdso(struct identity *identity);

#endif
