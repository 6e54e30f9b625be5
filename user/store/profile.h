/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording's samples, summed over some of its intervals. Binaries, symbols, locations and
 * frames are interned, also across rotated files, so their pointers can be compared and hashed.
 * They are valid until the profile or its recording is freed.
 */
#ifndef PL_STORE_PROFILE_H
#define PL_STORE_PROFILE_H

#include "store/recording.h"

#define UNKNOWN_SYMBOL "[unknown]"

struct profile_binary {
	const char *path;		/* or "[kernel]", "[ext4]", "[vdso]", "[jit]", "[unknown]" */
	const char *name;		/* without its directory and " (deleted)" */
	const char *build_id;		/* hex, or NULL */
	const char *content_id;		/* hex SHA-256 of a file without a build id, or NULL */
	enum binary_kind kind;
};

struct profile_symbol {
	const struct profile_binary *binary;
	const char *name;		/* demangled */
	const char *linkage_name;
	uint64_t addr, size;
	uint64_t code_hash;		/* independent of its address; 0 if unknown */
	const char *source;		/* where it is declared, or NULL */
	unsigned int line;
	bool is_inlined;		/* it has no address or size */
};

/*
 * One instruction. For a caller, it is the last byte of the call instruction.
 *
 * An instruction of inlined code is in several functions at once. The location that a frame
 * points to has the function that was compiled, with the innermost source line. From @innermost,
 * @inlined_into leads through one more location for each of the functions, with its own line.
 */
struct profile_location {
	const struct profile_binary *binary;
	const struct profile_symbol *symbol;	/* or NULL, and then @why_unnamed says why */
	enum symbols_status why_unnamed;
	uint64_t function_addr;		/* where its function starts, if that has no symbol; or 0 */
	uint64_t offset;		/* in the file; for code without one, the address in memory */
	uint64_t addr;			/* subtract symbol->addr for the offset in the symbol */
	const char *source;		/* or NULL */
	unsigned int line;
	unsigned int index;			/* below the profile's @nr_locations */
	const struct profile_location *whole;		/* the one that frames point to */
	const struct profile_location *innermost;	/* itself, if nothing is inlined here */
	const struct profile_location *inlined_into;	/* NULL unless @symbol is inlined */
};

struct profile_frame {
	const struct profile_location *location;
	const struct profile_frame *caller;
};

/* What many samples have in common. */
struct profile_task {
	struct thread thread;
	const struct cgroup *cgroup;
	enum stack_end stack_end;
	unsigned int index;		/* in the profile's @tasks */
};

/* There can be many millions of these and of frames, so both are kept small. */
struct profile_sample {
	const struct profile_task *task;
	const struct profile_frame *frame;	/* the innermost */
	uint64_t count;
	uint64_t period;		/* the sum of the samples' periods */
};

struct profile {
	enum profile_kind kind;
	const char *event;
	bool is_time;			/* periods are nanoseconds */
	unsigned int frequency;		/* 0 if it had a fixed period */
	bool has_callers;
	GArray *samples;		/* one for each task and stack, oldest first */
	GPtrArray *tasks;

	unsigned int nr_locations;

	/* private */
	struct loader *loader;
	GStringChunk *strings;
	GHashTable *binaries, *symbols, *calls, *locations;
	struct frames *frames;
};

static inline const struct profile_sample *profile__sample(const struct profile *profile,
							   guint index)
{
	return &g_array_index(profile->samples, struct profile_sample, index);
}

bool recording__has_samples(const struct recording *rec);

/* The event of this profile, or NULL if @rec lacks it. */
const char *recording__profile_event(const struct recording *rec, enum profile_kind kind);
/* Fails if @rec lacks it, and says how to record it. */
int recording__require_profile(const struct recording *rec, enum profile_kind kind, GError **err);

/* Fails if @rec has no profile of this kind. */
struct profile *profile__load(struct recording *rec, enum profile_kind kind, struct span span,
			      GError **err);
void profile__free(struct profile *profile);

/* Replaces the samples and tasks with those of another span, and keeps the symbols and frames. */
int profile__select(struct profile *profile, struct span span, GError **err);

#define __free_profile __attribute__((cleanup(profile__cleanup)))
static inline void profile__cleanup(struct profile **profile)
{
	profile__free(*profile);
}

/* Frees the memory that only makes the next profile__select() faster. */
void profile__trim(struct profile *profile);

/* Calls @fn for every location of the files read so far, those of inlined functions too. */
void profile__each_location(const struct profile *profile,
			    void (*fn)(const struct profile_location *location, void *arg),
			    void *arg);

/* A loop that walks each sample's stack calls this first, to have the next stacks in the cache. */
void profile__prefetch_stacks(const struct profile *profile, const struct profile_sample *sample);

/* Fills @stack with the locations of @frame's functions, inlined or not, innermost first. */
void profile_frame__stack(const struct profile_frame *frame, GPtrArray *stack);

static inline bool profile_location__is_inlined(const struct profile_location *location)
{
	return location->inlined_into;
}

static inline const char *profile_location__name(const struct profile_location *location)
{
	return location->symbol ? location->symbol->name : UNKNOWN_SYMBOL;
}

#endif
