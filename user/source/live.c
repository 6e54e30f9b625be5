// SPDX-License-Identifier: GPL-2.0
#include <glib-unix.h>

#include "base/clock.h"
#include "source/live.h"

static struct live_source *to_live(struct source *source)
{
	return (struct live_source *)source;
}

static int live_read(struct source *source, bool snapshot, GError **err)
{
	return session__read(to_live(source)->session, snapshot, err);
}

static int live_dump(struct source *source, enum source_dump what, uint32_t pid, GError **err)
{
	return session__dump(to_live(source)->session, what, pid, err);
}

static void live_poll(struct source *source, bool all_kernel_maps)
{
	struct live_source *live = to_live(source);

	if (live->kernel_maps)
		kernel_maps__poll(live->kernel_maps, all_kernel_maps);
	if (live->rings)
		rings__poll(live->rings);
	if (live->wait_stacks)
		rings__poll(wait_stacks__rings(live->wait_stacks));
}

static int live_take_file(struct source *source, uint64_t token)
{
	return session__take_file(to_live(source)->session, token, NULL);
}

/* Samples have to wait for the records before them, so a ring that fills calls for a read too. */
static unsigned int live_wakeups(struct source *source)
{
	const struct live_source *live = to_live(source);
	bool is_filling = live->rings && rings__are_filling(live->rings);

	is_filling |= live->wait_stacks && rings__are_filling(wait_stacks__rings(live->wait_stacks));
	return session__wakeups(live->session) | (is_filling || live->readable ? WAKEUP_READ : 0);
}

static uint64_t live_now(struct source *source)
{
	return clock__now();
}

static void live_read_samples(struct source *source, uint64_t until)
{
	struct live_source *live = to_live(source);

	rings__read(live->rings, until);
	if (live->wait_stacks)
		rings__read(wait_stacks__rings(live->wait_stacks), until);
}

static const struct source_ops live_ops = {
	.read		= live_read,
	.dump		= live_dump,
	.poll		= live_poll,
	.take_file	= live_take_file,
	.wakeups	= live_wakeups,
	.now		= live_now,
	.wall_offset	= clock__wall_offset,
	.read_samples	= live_read_samples,
};

int live_source__connect(struct live_source *live, GError **err)
{
	*live = (struct live_source){ .source.ops = &live_ops, .session = session__connect(err) };
	return live->session ? 0 : -1;
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer live)
{
	((struct live_source *)live)->readable = true;
	return G_SOURCE_CONTINUE;
}

int live_source__open(struct live_source *live, const struct session_params *params, GError **err)
{
	if (params->flags & PERFLEDGER_SESSION_EXEC_MAPS)
		live->kernel_maps = kernel_maps__new(&live->source);
	live->watch = g_unix_fd_add(session__fd(live->session), G_IO_IN, on_readable, live);
	return session__open(live->session, params, &live->source, err);
}

int live_source__start_sampling(struct live_source *live, struct sampling *sampling, GError **err)
{
	live->rings = rings__new(sampling, &live->source, err);
	if (!live->rings)
		return -1;
	live->source.has_samples = true;
	rings__enable(live->rings, true);
	return 0;
}

int live_source__wait(struct live_source *live, GError **err)
{
	live->readable = false;
	g_main_context_iteration(NULL, !live_wakeups(&live->source));
	if (!live->readable)
		return 0;
	live->readable = false;
	return session__receive(live->session, err);
}

void live_source__close(struct live_source *live)
{
	g_clear_handle_id(&live->watch, g_source_remove);
	g_clear_pointer(&live->session, session__free);
	g_clear_pointer(&live->rings, rings__free);
	g_clear_pointer(&live->wait_stacks, wait_stacks__free);
	g_clear_pointer(&live->kernel_maps, kernel_maps__free);
}
