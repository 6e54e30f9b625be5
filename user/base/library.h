/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_BASE_LIBRARY_H
#define PL_BASE_LIBRARY_H

#include <dlfcn.h>

/* Calls a function of a library from dlopen(), with the type that its header declares. */
#define library_call(library, name, ...) ((typeof(&name))dlsym(library, #name))(__VA_ARGS__)

#endif
