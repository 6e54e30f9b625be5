/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A parser either succeeds or says why not. */
static inline bool succeeded(bool ok, GError **err)
{
	g_assert(ok ? !*err : *err && *(*err)->message);
	g_clear_error(err);
	return ok;
}

#endif
