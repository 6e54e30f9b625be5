// SPDX-License-Identifier: GPL-2.0
/*
 * pl-loop TURNS: loops, and prints its instructions in user space. Its counter is
 * pinned, so it is never multiplexed, and it takes one hardware counter from others.
 */
#include "lib/work.h"

int main(int argc, char **argv)
{
	struct perf_event_attr instructions = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = 1,
		.exclude_kernel = 1,
	};
	int counter = TRY(perf_open(instructions, 0, -1, -1, 0));

	MUST(argc == 2);
	loop(atol(argv[1]));
	printf("%ld\n", counter_value(counter));
	return 0;
}
