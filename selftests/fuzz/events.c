// SPDX-License-Identifier: GPL-2.0
/* The argument of -e, on the machine whose /sys is under ./machine. */
#include "events/catalog.h"
#include "fuzz.h"

static struct catalog *catalog;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	catalog = catalog__new("machine");
	catalog__define(catalog, "inst_retired.any", "cpu_core", "event=0xc0,umask=0x1", NULL);
	catalog__define(catalog, "unc_m_cas_count.rd", "iMC", "event=0x4", NULL);
	return 0;
}

static void check_group(const GPtrArray *group)
{
	g_assert(group->len);
	for (guint i = 0; i < group->len; i++) {
		const struct event *event = group->pdata[i];

		g_assert(*event->name);
		g_assert(event__attr(event, 0) || event__attr(event, 1));
		g_assert(event__equal(event, event));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) tools = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *spec = g_strndup((const char *)data, size);
	GError *err = NULL;

	if (succeeded(!catalog__parse_groups(catalog, groups, spec, tools, &err), &err))
		g_assert(groups->len || tools->len);
	for (guint i = 0; i < groups->len; i++)
		check_group(groups->pdata[i]);
	return 0;
}
