// SPDX-License-Identifier: GPL-2.0
/*
 * pl-hungfs DIR: mounts a FUSE file system in which every name is one file whose
 * reads are never answered. Prints "mounted", then "read" for each of them.
 */
#include <linux/fuse.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "lib/work.h"

#define FILE_NODE	2
#define VALID_SECONDS	3600

static void reply(int fuse, const struct fuse_in_header *in, int error, void *body, size_t size)
{
	struct fuse_out_header out = { sizeof(out) + size, -error, in->unique };
	struct iovec parts[] = { { &out, sizeof(out) }, { body, size } };

	MUST(writev(fuse, parts, 2) > 0 || errno == ENOENT);
}

#define REPLY(fuse, in, type, ...) reply(fuse, in, 0, &(type) { __VA_ARGS__ }, sizeof(type))

static struct fuse_attr attributes(uint64_t node)
{
	return (struct fuse_attr){
		.ino = node,
		.size = 16 * PAGE,
		.mode = (node == FILE_NODE ? S_IFREG : S_IFDIR) | 0755,
		.nlink = 1,
	};
}

static void serve(int fuse, const struct fuse_in_header *in)
{
	switch (in->opcode) {
	case FUSE_INIT:
		REPLY(fuse, in, struct fuse_init_out, .major = FUSE_KERNEL_VERSION, .minor = 31,
		      .max_write = PAGE);
		break;
	case FUSE_LOOKUP:
		REPLY(fuse, in, struct fuse_entry_out, .nodeid = FILE_NODE,
		      .entry_valid = VALID_SECONDS, .attr_valid = VALID_SECONDS,
		      .attr = attributes(FILE_NODE));
		break;
	case FUSE_GETATTR:
		REPLY(fuse, in, struct fuse_attr_out, .attr_valid = VALID_SECONDS,
		      .attr = attributes(in->nodeid));
		break;
	case FUSE_OPEN:
		REPLY(fuse, in, struct fuse_open_out, .open_flags = FOPEN_KEEP_CACHE);
		break;
	case FUSE_READ:
		dprintf(STDOUT_FILENO, "read\n");
		break;
	/* Ignoring an interrupt is what makes the reader unkillable. */
	case FUSE_INTERRUPT:
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
		break;
	default:
		reply(fuse, in, ENOSYS, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	uint64_t request[2 * FUSE_MIN_READ_BUFFER / sizeof(uint64_t)];
	int fuse = TRY(open("/dev/fuse", O_RDWR));
	char options[80];

	MUST(argc == 2);
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other",
		 fuse);
	TRY(mount("hungfs", argv[1], "fuse", 0, options));
	dprintf(STDOUT_FILENO, "mounted\n");
	while (read(fuse, request, sizeof(request)) > 0)
		serve(fuse, (void *)request);
	return 0;
}
