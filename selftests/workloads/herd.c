// SPDX-License-Identifier: GPL-2.0
/*
 * pl-herd THREADS: starts that many threads, named "herd". Once all are asleep
 * it wakes them together, and each touches one page and exits.
 */
#include <pthread.h>

#include "lib/work.h"

#define STACK_PAGES 32

static pthread_barrier_t barrier;

static void *member(void *page)
{
	pthread_barrier_wait(&barrier);
	touch(page, 1);
	return NULL;
}

int main(int argc, char **argv)
{
	long nr = argc == 2 ? atol(argv[1]) : 0;
	pthread_t *threads = calloc(nr, sizeof(*threads));
	/* One mapping for all stacks, since an emulator is slow to make many. */
	char *pages = fresh_pages(nr), *stacks = fresh_pages(nr * STACK_PAGES);
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_barrier_init(&barrier, NULL, nr + 1);
	set_name("herd");
	for (long i = 0; i < nr; i++) {
		MUST(!pthread_attr_setstack(&attr, stacks + i * STACK_PAGES * PAGE, STACK_PAGES * PAGE));
		MUST(!pthread_create(&threads[i], &attr, member, pages + i * PAGE));
	}
	set_name("herder");

	/* Let the collector catch up, so that it is asleep too. */
	sleep(1);
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < nr; i++)
		MUST(!pthread_join(threads[i], NULL));
	free(threads);
	return 0;
}
