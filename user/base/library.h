/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Libraries that serve a single feature. The program starts without them, and each is loaded when
 * its feature is first used. The static program has some of them linked in, and loads nothing.
 */
#ifndef PL_BASE_LIBRARY_H
#define PL_BASE_LIBRARY_H

#include <glib.h>

enum library {
	LIBRARY_PFM,
	LIBRARY_NCURSES,
	LIBRARY_PROTOBUF,
	LIBRARY_ZYDIS,
	LIBRARY_MICROHTTPD,
	LIBRARY_DEBUGINFOD,
	NR_LIBRARIES
};

/* Call this before using the library. The error names the feature, and what to install. */
int library__load(enum library library, GError **err);

/* Appends "NAME, for FEATURE". */
void library__describe(enum library library, GString *to);

/* Private to library_symbol(). */
void *library__lookup(enum library library, const char *name);

/*
 * A pointer to a function or variable of a loaded library, with the type that its header declares.
 * The reference is weak, so it is set only where the library is linked in.
 */
#define library_symbol(library, name) ({				\
	extern typeof(name)(name) __attribute__((weak));		\
									\
	&(name) ?: (typeof(&(name)))library__lookup(library, #name);	\
})

#define library_call(library, name, ...) library_symbol(library, name)(__VA_ARGS__)

#endif
