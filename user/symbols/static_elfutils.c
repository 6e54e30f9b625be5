// SPDX-License-Identifier: GPL-2.0
/*
 * Functions that the static archives of elfutils call and do not contain. Only the static program
 * links this file, and it does so last, so that a library's own definitions take precedence.
 */
#include <search.h>
#include <stdlib.h>

/* The callers have their own prototypes. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define __weak __attribute__((weak))

typedef int (*compare_fn)(const void *a, const void *b);

/*
 * Version 0.192, in Debian 13, left its wrappers of tsearch() out of libelf.a. Its tree starts with
 * the root, followed by a lock that is used only in thread-safe builds.
 */
__weak void eu_search_tree_init(void **root)
{
	*root = NULL;
}

__weak void eu_search_tree_fini(void **root, void (*free_node)(void *node))
{
	tdestroy(*root, free_node);
}

__weak void *eu_tsearch(const void *key, void **root, compare_fn compare)
{
	return tsearch(key, root, compare);
}

__weak void *eu_tfind(const void *key, void **root, compare_fn compare)
{
	return tfind(key, root, compare);
}

__weak void *eu_tdelete(const void *key, void **root, compare_fn compare)
{
	return tdelete(key, root, compare);
}

/*
 * libdw's package does not bring libbz2.a. libdw calls these only to open a file that is
 * compressed with bzip2, and we give it none.
 */
__weak void BZ2_bzDecompressInit(void)
{
	abort();
}

__weak void BZ2_bzDecompress(void)
{
	abort();
}

__weak void BZ2_bzDecompressEnd(void)
{
	abort();
}
