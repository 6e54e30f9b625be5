/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: the interned frames of a profile, of which there can be many millions. */
#ifndef PL_STORE_FRAMES_H
#define PL_STORE_FRAMES_H

#include "store/profile.h"

struct frames;

struct frames *frames__new(void);
void frames__free(struct frames *frames);

/*
 * Adds the frame that a file calls @id. Ids must ascend, and @caller is 0 for none. Returns false
 * if the caller is unknown, or the stack is too deep.
 */
bool frames__add(struct frames *frames, uint64_t id, uint64_t caller,
		 const struct profile_location *location);

/* NULL if there is none. */
const struct profile_frame *frames__find(const struct frames *frames, uint64_t id);

/* Call this before adding the frames of another file. */
void frames__forget_ids(struct frames *frames);

/* Frees the memory that only makes the next frames__add() faster. */
void frames__trim(struct frames *frames);

#endif
