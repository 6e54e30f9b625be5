// SPDX-License-Identifier: GPL-2.0
#include "base/library.h"
#include "events/libpfm.h"

/* After the kernel's header, which it would otherwise replace with its own copy. */
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#define pfm(name, ...) library_call(LIBRARY_PFM, pfm_##name, __VA_ARGS__)

static bool initialize(void)
{
	return !library__load(LIBRARY_PFM, NULL) && pfm(initialize) == PFM_SUCCESS;
}

static bool pmu_is(pfm_pmu_t pmu, pfm_pmu_type_t type, pfm_pmu_info_t *info)
{
	*info = (pfm_pmu_info_t){ .size = sizeof(*info) };
	return pfm(get_pmu_info, pmu, info) == PFM_SUCCESS && info->is_present && info->type == type;
}

static bool event_info(int index, pfm_event_info_t *info)
{
	*info = (pfm_event_info_t){ .size = sizeof(*info) };
	return pfm(get_event_info, index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

static bool encode_on(const pfm_pmu_info_t *pmu, const char *name, struct perf_event_attr *attr)
{
	g_autofree char *full = strstr(name, "::") ? g_strdup(name) :
						     g_strconcat(pmu->name, "::", name, NULL);
	pfm_perf_encode_arg_t arg = { .attr = attr, .size = sizeof(arg) };
	pfm_event_info_t event;

	return pfm(get_os_event_encoding, full, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
		   &arg) == PFM_SUCCESS &&
	       event_info(arg.idx, &event) && event.pmu == pmu->pmu;
}

bool libpfm__encode(const char *name, int pmu_type, struct perf_event_attr *attr)
{
	pfm_pmu_info_t info;
	pfm_pmu_t pmu;

	if (!initialize())
		return false;

	for (pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		struct perf_event_attr found = { .size = sizeof(found) };

		if (!pmu_is(pmu, PFM_PMU_TYPE_CORE, &info) || !encode_on(&info, name, &found) ||
		    (pmu_type >= 0 && found.type != (__u32)pmu_type))
			continue;
		attr->type = found.type;
		attr->config = found.config;
		attr->config1 = found.config1;
		attr->exclude_user = found.exclude_user;
		attr->exclude_kernel = found.exclude_kernel;
		return true;
	}
	return false;
}

bool libpfm__is_uncore(const char *name)
{
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;

	return initialize() && event_info(pfm(find_event, name), &event) &&
	       pmu_is(event.pmu, PFM_PMU_TYPE_UNCORE, &pmu);
}

unsigned int libpfm__counters(void)
{
	int least = 0;
	pfm_pmu_info_t info;
	pfm_pmu_t pmu;

	if (!initialize())
		return 0;

	for (pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++)
		if (pmu_is(pmu, PFM_PMU_TYPE_CORE, &info) && info.num_cntrs > 0)
			least = least ? MIN(least, info.num_cntrs) : info.num_cntrs;
	return least;
}

static void visit_umasks(const pfm_event_info_t *event,
			 void (*fn)(const char *, const char *, void *), void *data)
{
	bool any = false;

	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t umask = { .size = sizeof(umask) };
		g_autofree char *name = NULL;

		if (pfm(get_event_attr_info, event->idx, i, PFM_OS_NONE, &umask) != PFM_SUCCESS ||
		    umask.type != PFM_ATTR_UMASK)
			continue;
		name = g_strconcat(event->name, ".", umask.name, NULL);
		fn(name, umask.desc, data);
		any = true;
	}
	if (!any)
		fn(event->name, event->desc, data);
}

void libpfm__for_each(void (*fn)(const char *name, const char *description, void *data),
		      void *data)
{
	pfm_event_info_t event;
	pfm_pmu_info_t info;
	pfm_pmu_t pmu;

	if (!initialize())
		return;

	for (pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		if (!pmu_is(pmu, PFM_PMU_TYPE_CORE, &info))
			continue;
		for (int i = info.first_event; i >= 0; i = pfm(get_event_next, i))
			if (event_info(i, &event))
				visit_umasks(&event, fn, data);
	}
}
