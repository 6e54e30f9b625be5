// SPDX-License-Identifier: GPL-2.0
#include "source/source.h"

int source__read(struct source *source, bool snapshot, GError **err)
{
	int ret;

	source->reading = true;
	ret = source->ops->read(source, snapshot, err);
	source->reading = false;
	return ret;
}

void source__deliver_loss(struct source *source, enum loss_kind kind, int cpu, uint64_t amount)
{
	if (amount)
		source->handler.fn(source->handler.arg, &(struct source_event){
			.type = EVENT_LOST,
			.lost = { kind, cpu, amount },
		});
}

void source__deliver_predecessors(struct source *source, const struct source_event *event)
{
	for (int kind = 0; event->type == EVENT_STATUS && kind < NR_LOSS_KINDS; kind++) {
		source__deliver_loss(source, kind, -1, event->status.lost[kind] - source->lost[kind]);
		source->lost[kind] = event->status.lost[kind];
	}
	if (source->has_samples && source->reading && event->time)
		source->ops->read_samples(source, event->time);
}
