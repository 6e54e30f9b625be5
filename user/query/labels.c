// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "query/labels.h"

char *label__cgroup(const struct cgroup *cgroup)
{
	return cgroup->path ? g_strdup(cgroup->path) :
			      g_strdup_printf("[cgroup %" PRIu64 "]", cgroup->id);
}

const char *label__comm(const struct thread *thread)
{
	return thread->comm ?: "[unknown]";
}

char *label__function(const struct profile_location *location)
{
	const char *binary = location->binary->name;

	if (location->symbol)
		return g_strdup(location->symbol->name);
	return *binary == '[' ? g_strdup(binary) : g_strconcat("[", binary, "]", NULL);
}
