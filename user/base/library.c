// SPDX-License-Identifier: GPL-2.0
/* This is the only file that is compiled again for the static program, with STATIC_PROGRAM. */
#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/library.h"

static const struct {
	const char *name;
	const char *soname;
	const char *feature;
	bool in_static;		/* one of STATIC_OPTIONAL in the Makefile */
} libraries[NR_LIBRARIES] = {
	[LIBRARY_PFM] = { "libpfm4", "libpfm.so.4", "looking up vendors' event names", true },
	[LIBRARY_NCURSES] = { "libncursesw6", "libncursesw.so.6", "top", true },
	[LIBRARY_PROTOBUF] = { "libprotobuf-c1", "libprotobuf-c.so.1", "export to pprof", true },
	[LIBRARY_ZYDIS] = { "libzydis", NULL,
			    "telling moved x86 functions from changed ones, and unwinding code without tables" },
	[LIBRARY_MICROHTTPD] = { "libmicrohttpd12", "libmicrohttpd.so.12", "serving HTTP" },
	[LIBRARY_DEBUGINFOD] = { "libdebuginfod1", "libdebuginfod.so.1", "DEBUGINFOD_URLS" },
};

void library__describe(enum library library, GString *to)
{
	g_string_append_printf(to, "%s, for %s", libraries[library].name, libraries[library].feature);
}

#ifdef STATIC_PROGRAM

int library__load(enum library library, GError **err)
{
	if (libraries[library].in_static)
		return 0;
	return fail(err, "%s needs %s, which the static perfledger lacks; use the ordinary build",
		    libraries[library].feature, libraries[library].name);
}

void *library__lookup(enum library library, const char *name)
{
	g_error("%s is not linked in", name);
}

#else

static void *handles[NR_LIBRARIES];

/* Zydis changes its structures with each minor version, so only that of its headers will do. */
static char *soname_of(enum library library)
{
	if (library != LIBRARY_ZYDIS)
		return g_strdup(libraries[library].soname);
	return g_strdup_printf("libZydis.so.%d.%d", (int)ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
			       (int)ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
}

int library__load(enum library library, GError **err)
{
	g_autofree char *soname = NULL;
	void *handle;

	if (g_atomic_pointer_get(&handles[library]))
		return 0;
	soname = soname_of(library);
	handle = dlopen(soname, RTLD_LAZY);
	if (!handle)
		return fail(err, "%s needs a library that is missing (%s); install %s",
			    libraries[library].feature, dlerror(), libraries[library].name);
	g_atomic_pointer_set(&handles[library], handle);
	return 0;
}

void *library__lookup(enum library library, const char *name)
{
	void *handle = g_atomic_pointer_get(&handles[library]);
	void *symbol = handle ? dlsym(handle, name) : NULL;

	if (!symbol)
		g_error("%s is not loaded, or has no %s", libraries[library].name, name);
	return symbol;
}

#endif
