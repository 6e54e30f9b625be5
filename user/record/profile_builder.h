/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds the profile of one part. It sums samples by thread, cgroup and callchain, and writes each
 * binary, location, symbol and frame that they use. Symbols arrive later, from the main loop.
 */
#ifndef PL_RECORD_PROFILE_BUILDER_H
#define PL_RECORD_PROFILE_BUILDER_H

#include "record/symbolizer.h"
#include "record/unwinder.h"
#include "store/writer.h"

struct profile_builder;

/* All four are borrowed. */
struct profile_builder *profile_builder__new(struct writer *writer, struct symbolizer *symbolizer,
					     struct unwinder *unwinder, struct dsos *dsos);

/* Locations that have no symbol yet stay pending, and stacks that are not unwound yet stay short. */
void profile_builder__free(struct profile_builder *profile);

/*
 * Adds @row's count and period to the sum for the sample's callchain, which may happen later, from
 * the main loop. @row->frame and @row->stack_end are ignored. @process is NULL if it is unknown.
 */
void profile_builder__add(struct profile_builder *profile, struct process *process,
			  const struct sample_event *sample, const struct sample_row *row);

/* Writes the sums, and submits the new locations to the symbolizer. */
void profile_builder__end_interval(struct profile_builder *profile);

/* Addresses in the kernel may mean something else from now on, and will be looked up again. */
void profile_builder__forget_kernel(struct profile_builder *profile);

/* Call this at the end of a part: some runtimes name their generated code only as they exit. */
void profile_builder__retry_unnamed(struct profile_builder *profile);

/* Whether the unwinder or the symbolizer has yet to answer, so that the writer must stay open. */
bool profile_builder__is_waiting(const struct profile_builder *profile);

#endif
