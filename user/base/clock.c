// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sysfs.h"
#include "base/units.h"

static int64_t offset_ns;

/*
 * timens_offsets describes the namespace of our children. Since Linux 6.2, exec enters that
 * namespace. On 6.1 it does not, and until we enter it ourselves we cannot create a thread.
 */
static void enter_namespace_of_children(void)
{
	g_autofree char *own = g_file_read_link("/proc/self/ns/time", NULL);
	g_autofree char *theirs = g_file_read_link("/proc/self/ns/time_for_children", NULL);
	int fd = g_strcmp0(own, theirs) ? open("/proc/self/ns/time_for_children", O_RDONLY) : -1;

	if (fd >= 0) {
		setns(fd, CLONE_NEWTIME);
		close(fd);
	}
}

void clock__init(void)
{
	g_autofree char *offsets = sysfs__read("/proc/self/timens_offsets");
	int64_t seconds, nanoseconds;

	enter_namespace_of_children();
	if (offsets &&
	    sscanf(offsets, "monotonic %" SCNd64 " %" SCNd64, &seconds, &nanoseconds) == 2)
		offset_ns = seconds * (int64_t)NSEC_PER_SEC + nanoseconds;
}

uint64_t clock__now(void)
{
	return g_get_monotonic_time() * NSEC_PER_USEC - offset_ns;
}

int64_t clock__wall_offset(void)
{
	static int64_t offset;
	int64_t before, wall, after;

	/* The two clocks cannot be read at once, so allow for the time between the readings. */
	do {
		before = clock__now();
		wall = g_get_real_time() * NSEC_PER_USEC;
		after = clock__now();
	} while (after - before > CLOCK_STEP_MIN_NS / 2);
	if (ABS(wall - before - offset) >= CLOCK_STEP_MIN_NS)
		offset = wall - before;
	return offset;
}

uint64_t clock__to_local(uint64_t host_ns)
{
	return host_ns + offset_ns;
}
