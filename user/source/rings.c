// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glib-unix.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "base/error.h"
#include "source/rings.h"

struct slot {
	struct rings *rings;
	int cpu;
	struct ring *ring;
	guint watch;
	uint64_t next;		/* no sample that is still to be read is older */
};

struct rings {
	const struct sampling *sampling;
	struct source *source;
	GPtrArray *slots;	/* a heap, with the lowest next at its top */
	bool enabled, filling;
};

static gboolean on_filling(int fd, GIOCondition condition, void *data)
{
	struct slot *slot = data;

	slot->rings->filling = true;
	/* An event that has died would stay ready for ever, so stop watching it. */
	if (condition != G_IO_IN)
		slot->watch = 0;
	return !!slot->watch;
}

static void slot__free(void *data)
{
	struct slot *slot = data;

	g_clear_handle_id(&slot->watch, g_source_remove);
	ring__close(slot->ring);
	g_free(slot);
}

static struct slot *slot_at(const struct rings *rings, guint index)
{
	return rings->slots->pdata[index];
}

/* Restores the heap after the next of its top has grown. */
static void sink_top(struct rings *rings)
{
	struct slot *top = slot_at(rings, 0);
	guint at = 0, child;

	for (; (child = 2 * at + 1) < rings->slots->len; at = child) {
		if (child + 1 < rings->slots->len &&
		    slot_at(rings, child + 1)->next < slot_at(rings, child)->next)
			child++;
		if (slot_at(rings, child)->next >= top->next)
			break;
		rings->slots->pdata[at] = slot_at(rings, child);
	}
	rings->slots->pdata[at] = top;
}

static int open_slot(struct rings *rings, int cpu, GError **err)
{
	struct ring *ring = ring__open(rings->sampling, cpu, err);
	struct slot *slot;

	if (!ring)
		return -1;
	slot = g_new(struct slot, 1);
	*slot = (struct slot){ .rings = rings, .cpu = cpu, .ring = ring };
	slot->watch = g_unix_fd_add(ring__fd(ring), G_IO_IN | G_IO_HUP | G_IO_ERR, on_filling, slot);
	g_ptr_array_add(rings->slots, slot);
	if (rings->enabled)
		ring__enable(ring, true);
	return 0;
}

static bool is_sampled(const struct sampling *sampling, int cpu)
{
	return event__attr(sampling->event, cpu) && (!sampling->cpus || cpus__has(sampling->cpus, cpu));
}

/* A CPU of another type may lack the event, and one that is being unplugged gets it later. */
static int open_all(struct rings *rings, GError **err)
{
	const struct event *event = rings->sampling->event;
	g_autoptr(GArray) cpus = cpus__online(err);

	if (!cpus)
		return -1;
	for (guint i = 0; i < cpus->len; i++) {
		if (!is_sampled(rings->sampling, cpus__at(cpus, i)) ||
		    !open_slot(rings, cpus__at(cpus, i), err))
			continue;
		if (!rings->slots->len || errno != ENODEV)
			return -1;
		g_clear_error(err);
	}
	return rings->slots->len ? 0 : fail(err, "cannot sample '%s': no CPU that has it is online",
					    event->name);
}

static int open_default(struct rings *rings, struct sampling *sampling, GError **err)
{
	sampling->event = event__parse("cycles", NULL);
	if (sampling->event && !open_all(rings, NULL))
		return 0;
	g_ptr_array_set_size(rings->slots, 0);
	event__free(sampling->event);
	sampling->event = event__parse("cpu-clock", err);
	return sampling->event ? open_all(rings, err) : -1;
}

struct rings *rings__new(struct sampling *sampling, struct source *source, GError **err)
{
	struct rings *rings = g_new(struct rings, 1);

	*rings = (struct rings){ .sampling = sampling, .source = source };
	rings->slots = g_ptr_array_new_with_free_func(slot__free);
	if (sampling->event ? open_all(rings, err) : open_default(rings, sampling, err))
		g_clear_pointer(&rings, rings__free);
	return rings;
}

void rings__free(struct rings *rings)
{
	g_ptr_array_unref(rings->slots);
	g_free(rings);
}

void rings__enable(struct rings *rings, bool on)
{
	rings->enabled = on;
	for (guint i = 0; i < rings->slots->len; i++)
		ring__enable(((struct slot *)rings->slots->pdata[i])->ring, on);
}

static void poll_slot(struct slot *slot)
{
	struct ring_stats stats = ring__take_stats(slot->ring);
	struct source *source = slot->rings->source;

	source__deliver_loss(source, LOSS_SAMPLES, slot->cpu, stats.lost);
	source__deliver_loss(source, LOSS_SAMPLE_THROTTLES, slot->cpu, stats.throttles);
	source__deliver_loss(source, LOSS_UNSAMPLED_NS, slot->cpu, stats.unsampled_ns);
	if (stats.new_code)
		source__deliver(source, &(struct source_event){ .type = EVENT_KSYMBOL });
}

int rings__reopen(struct rings *rings, int cpu)
{
	/* Equal slots are a heap in any order. */
	for (guint i = 0; i < rings->slots->len; i++)
		slot_at(rings, i)->next = 0;

	for (guint i = 0; i < rings->slots->len; i++) {
		struct slot *slot = rings->slots->pdata[i];

		if (slot->cpu != cpu)
			continue;
		ring__enable(slot->ring, false);
		ring__read(slot->ring, UINT64_MAX, &rings->source->handler);
		poll_slot(slot);
		g_ptr_array_remove_index(rings->slots, i);
		break;
	}
	return is_sampled(rings->sampling, cpu) ? open_slot(rings, cpu, NULL) : 0;
}

int rings__fd(const struct rings *rings, int cpu)
{
	for (guint i = 0; i < rings->slots->len; i++)
		if (slot_at(rings, i)->cpu == cpu)
			return ring__fd(slot_at(rings, i)->ring);
	return -1;
}

bool rings__are_filling(const struct rings *rings)
{
	return rings->filling;
}

/* This runs for every record of the module, so it visits only the rings that may have a sample. */
void rings__read(struct rings *rings, uint64_t until)
{
	uint64_t now = 0;

	rings->filling = false;
	while (rings->slots->len && slot_at(rings, 0)->next <= until) {
		struct slot *slot = slot_at(rings, 0);

		now = now ?: MAX(clock__now(), until + 1);
		slot->next = ring__read(slot->ring, until, &rings->source->handler);
		slot->next = MIN(slot->next, now);
		sink_top(rings);
	}
}

void rings__poll(struct rings *rings)
{
	for (guint i = 0; i < rings->slots->len; i++)
		poll_slot(rings->slots->pdata[i]);
}
