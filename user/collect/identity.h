/* SPDX-License-Identifier: GPL-2.0 */
/* Tells files apart by their contents. */
#ifndef PL_COLLECT_IDENTITY_H
#define PL_COLLECT_IDENTITY_H

#include <linux/perfledger.h>

#include "store/rows.h"

#define IDENTITY_MAX_HASHED (UINT64_C(1) << 30)

struct identity {
	enum file_status status;
	uint32_t build_id_len;
	uint8_t build_id[PERFLEDGER_MAX_BUILD_ID];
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
	uint64_t copy_at;	/* where in the spool to copy it; 0 for nowhere */
};

void identity__set_build_id(struct identity *identity, const void *bytes, size_t len);

/*
 * Reads the file behind an O_PATH descriptor, calling @progress now and then.
 * This can hang for good, so only a reader process does it.
 */
void identity__from_handle(struct identity *identity, int handle, const struct file_version *mapped,
			   void (*progress)(void));

/* From a file of bare ELF notes, as sysfs has for the kernel and each module. */
void identity__from_notes(struct identity *identity, const char *path);

/* Of the vDSO that processes of our own ABI have. */
void identity__from_vdso(struct identity *identity);

#endif
