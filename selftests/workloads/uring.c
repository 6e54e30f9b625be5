// SPDX-License-Identifier: GPL-2.0
/* pl-uring PAGES: has an io_uring worker thread fault in that many pages. */
#include <linux/io_uring.h>

#include "lib/work.h"

static void *map_ring(int ring, long offset)
{
	return map_fd(ring, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, offset);
}

int main(int argc, char **argv)
{
	struct io_uring_params params = {};
	int ring = TRY(syscall(SYS_io_uring_setup, 1, &params));
	char *queues = map_ring(ring, IORING_OFF_SQ_RING), *buffer;
	struct io_uring_cqe *result = (void *)(queues + params.cq_off.cqes);
	struct io_uring_sqe *entry = map_ring(ring, IORING_OFF_SQES);
	long size;

	MUST(argc == 2);
	size = atol(argv[1]) * PAGE;
	buffer = fresh_pages(size / PAGE);
	*entry = (struct io_uring_sqe){
		.opcode = IORING_OP_READ,
		.flags = IOSQE_ASYNC,
		.fd = TRY(open("/dev/zero", O_RDONLY)),
		.addr = (uintptr_t)buffer,
		.len = size,
	};
	__atomic_store_n((uint32_t *)(queues + params.sq_off.tail), 1, __ATOMIC_RELEASE);
	TRY(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	MUST(result->res == size);
	return 0;
}
