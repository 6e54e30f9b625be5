/* SPDX-License-Identifier: GPL-2.0 */
/* Decides when two samples are in the same function, and names the functions apart. */
#ifndef PL_QUERY_FUNCTIONS_H
#define PL_QUERY_FUNCTIONS_H

#include <string.h>

#include "store/profile.h"

/* A function of one build of a binary, or the code there that lacks a symbol for one reason. */
struct function {
	const struct profile_binary *binary;	/* as functions__binary() gives it */
	const struct profile_symbol *symbol;	/* or NULL, and then @why_unnamed says why */
	enum symbols_status why_unnamed;
	uint64_t unnamed_addr;	/* where it starts, if it has no symbol; 0 if unknown */
	bool by_declaration;	/* it stands for all copies of one function of the source code */

	/* Set by samples__find_shared_names(): a process ran another binary's function of this name. */
	bool shares_name;

	/* Set by functions__index(). */
	const char *source;	/* the file that most likely defines it, or NULL */
	const char *qualifier;	/* if the binary has others of this name: "util.c", or an address */
};

struct functions;

/*
 * The table points into one profile, which must outlive it. The inlined copies of a function are
 * always one function. With @merges_copies, those that have addresses of their own join them.
 */
struct functions *functions__new(bool merges_copies);
void functions__free(struct functions *functions);

/* One binary for all copies with the same name and build id or contents. */
const struct profile_binary *functions__binary(struct functions *functions,
					       const struct profile_binary *binary);

/* Its name, with the start of its id if another of those looked up so far has that name too. */
char *functions__binary_label(const struct functions *functions,
			      const struct profile_binary *binary);

/* Two locations are in the same function if, and only if, this returns the same address. */
struct function *functions__find(struct functions *functions,
				 const struct profile_location *location);

/*
 * Finds every function of @profile that has a symbol, with its source and qualifier. The result
 * belongs to the table, and has the functions of one name next to one another.
 */
const GPtrArray *functions__index(struct functions *functions, const struct profile *profile);

/* Gives a qualifier to each of @nr functions that have one name in one binary. */
void functions__qualify(struct function *const *functions, size_t nr);

/* Its address in the binary; 0 if it has several, as inlined and generated code do. */
uint64_t function__address(const struct function *function);

/* Its source, unless that is a guess and a header, which could be that of code inlined into it. */
const char *function__own_source(const struct function *function);

/*
 * A name for outputs that have nothing but names: "parse", "helper (util.c)", "helper (libz.so)",
 * or "[libz.so+0x4a10]" or "[libz.so]" for code without a symbol. Free it with g_free().
 */
char *function__label(const struct function *function);

static inline const char *profile_binary__id(const struct profile_binary *binary)
{
	return binary->build_id ?: binary->content_id;
}

static inline const char *source__file_name(const char *path)
{
	return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

#endif
