// SPDX-License-Identifier: GPL-2.0
/* pl-threads COUNT PAGES: threads named "short" that touch fresh pages and exit, four at a time. */
#include <pthread.h>

#include "lib/work.h"

#define ALIVE 4

static long pages;

static void *work(void *memory)
{
	set_name("short");
	touch(memory, pages);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[ALIVE];
	char *memory;
	long count;

	MUST(argc == 3);
	count = atol(argv[1]);
	pages = atol(argv[2]);
	memory = fresh_pages(count * pages);
	for (long i = 0; i < count + ALIVE; i++) {
		if (i >= ALIVE)
			MUST(!pthread_join(threads[i % ALIVE], NULL));
		if (i < count)
			MUST(!pthread_create(&threads[i % ALIVE], NULL, work,
					     memory + i * pages * PAGE));
	}
	return 0;
}
