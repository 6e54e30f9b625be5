// SPDX-License-Identifier: GPL-2.0
/* pl-threads COUNT PAGES: threads named "short" that touch fresh pages and exit, four at a time. */
#include <pthread.h>

#include "lib/work.h"

#define ALIVE 4

static void *work(void *pages)
{
	set_name("short");
	touch_pages((long)pages);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[ALIVE];
	long count, pages;

	MUST(argc == 3);
	count = atol(argv[1]);
	pages = atol(argv[2]);
	for (long i = 0; i < count + ALIVE; i++) {
		if (i >= ALIVE)
			MUST(!pthread_join(threads[i % ALIVE], NULL));
		if (i < count)
			MUST(!pthread_create(&threads[i % ALIVE], NULL, work, (void *)pages));
	}
	return 0;
}
