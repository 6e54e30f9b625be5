// SPDX-License-Identifier: GPL-2.0
/* The encodings expected here are those of perf_event_open(2) and of Intel's manual. */
#include <stdlib.h>

#include "events/catalog.h"
#include "events/probe.h"
#include "kselftest_harness.h"
#include "lib/sysfs_tree.h"
#include "metrics/metric_table.h"

/* The harness defines a fixture's functions without declaring them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static void describe_event(GString *text, const struct event *event, int cpu)
{
	const struct perf_event_attr *attr = event__attr(event, cpu);

	if (!attr) {
		g_string_append(text, "none");
		return;
	}
	g_string_append_printf(text, "%u:%llx", attr->type, attr->config);
	if (attr->config1)
		g_string_append_printf(text, "+%llx", attr->config1);
	g_string_append(text, attr->exclude_user ? "-u" : "");
	g_string_append(text, attr->exclude_kernel ? "-k" : "");
}

/* "type:config+config1" and what is excluded, for each event of each group; or the error. */
static const char *describe(struct catalog *catalog, const char *spec, int cpu)
{
	g_autoptr(GPtrArray) groups =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GError) err = NULL;

	if (catalog__parse_groups(catalog, groups, spec, NULL, &err))
		return g_intern_string(err->message);
	for (guint i = 0; i < groups->len; i++) {
		const GPtrArray *group = groups->pdata[i];

		for (guint j = 0; j < group->len; j++) {
			g_string_append(text, j ? "," : i ? " " : "");
			describe_event(text, group->pdata[j], cpu);
		}
	}
	return g_intern_string(text->str);
}

#define EXPECT_ON(cpu, spec, expected) EXPECT_STREQ(expected, describe(self->catalog, spec, cpu))
#define EXPECT_EVENTS(spec, expected) EXPECT_ON(0, spec, expected)
#define EXPECT_REFUSED(spec, part) \
	EXPECT_STREQ(part, strstr(describe(self->catalog, spec, 0), part) ? \
			   (part) : describe(self->catalog, spec, 0))

static void load_vendor_names(struct catalog *catalog, const char *cpu)
{
	g_autofree char *dir = g_build_filename(getenv("PERFLEDGER_LINUX_SRC"),
						"tools/perf/pmu-events/arch/x86", cpu, NULL);
	struct metric_table *table = metric_table__new();

	g_assert(!metric_table__load(table, dir, catalog, NULL));
	metric_table__free(table);
}

FIXTURE(plain) {
	char *root;
	struct catalog *catalog;
};

FIXTURE_SETUP(plain)
{
	/* libpfm4 knows the CPU that it runs on, unless it is told another. */
	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	self->root = tree__new_intel(false);
	self->catalog = catalog__new(self->root);
}

FIXTURE_TEARDOWN(plain)
{
	catalog__free(self->catalog);
	tree__free(self->root);
}

TEST_F(plain, generic_names)
{
	EXPECT_EVENTS("cycles,cpu-cycles,Instructions,ref-cycles", "0:0 0:0 0:1 0:9");
	EXPECT_EVENTS("branches,branch-misses", "0:4 0:5");
	EXPECT_EVENTS(" task-clock , faults,cs,major-faults\r\n", "1:1 1:2 1:3 1:6");
	EXPECT_EVENTS("L1-dcache-loads,L1-dcache-load-misses,l1d-miss", "3:0 3:10000 3:10000");
	EXPECT_EVENTS("LLC-store-misses,dTLB-prefetches,branch-load-misses",
		      "3:10102 3:203 3:10005");
}

TEST_F(plain, raw_events_terms_and_aliases)
{
	EXPECT_EVENTS("r1a8,r0x1A8,cpu/r1a8/,cpu/config=0x1a8/", "4:1a8 4:1a8 4:1a8 4:1a8");
	EXPECT_EVENTS("cpu/event=0xa8,umask=1,inv,cmask=16/", "4:108001a8");
	EXPECT_EVENTS("mem-loads,cpu/MEM-LOADS/", "4:1cd+3 4:1cd+3");
	EXPECT_EVENTS("cpu/ldlat=30,mem-loads,period=1000/", "4:1cd+1e");
	EXPECT_EVENTS("msr/tsc/,tsc", "11:0 11:0");
}

TEST_F(plain, a_term_may_be_in_two_pieces)
{
	tree__put(self->root, DEVICES "cpu", "format/event=config:0-7,32-35");
	EXPECT_EVENTS("cpu/event=0x28f,umask=3/", "4:20000038f");
}

TEST_F(plain, a_term_gives_a_name)
{
	struct event *event = catalog__parse(self->catalog, "cpu/event=1,name=mine/", NULL);

	EXPECT_STREQ("mine", event->name);
	event__free(event);
}

TEST_F(plain, an_event_may_stand_in_the_pmu_s_place)
{
	EXPECT_EVENTS("cycles/period=1000/u,faults/name=f/,syscalls:sys_enter_read//",
		      "0:0-k 1:2 2:2be");
	EXPECT_EVENTS("mem-loads/ldlat=30/,L2_RQSTS.MISS/cmask=2/", "4:1cd+1e 4:2003f24");
	EXPECT_REFUSED("cycles/cmask=1/", "a generic event cannot take 'cmask=1'");
	EXPECT_REFUSED("cpu/LLC-loads,umask=1/", "a generic event cannot take 'umask=1'");
	EXPECT_REFUSED("UNC_ARB_DAT_OCCUPANCY.RD/cmask=1/", "cannot be charged to a thread");
}

TEST_F(plain, tracepoints)
{
	EXPECT_EVENTS("syscalls:sys_enter_read", "2:2be");
	EXPECT_EVENTS("syscalls:*write*", "2:2bc 2:2bd");
	EXPECT_EVENTS("{sys*:*write*}", "2:2bc,2:2bd");
}

TEST_F(plain, modifiers_and_groups)
{
	EXPECT_EVENTS("cycles:u,cycles:k,cycles:uk,cycles:ppp", "0:0-k 0:0-u 0:0 0:0");
	EXPECT_EVENTS("cpu/event=1/u,r1:k", "4:1-k 4:1-u");
	EXPECT_EVENTS("{cycles,cpu/event=1,umask=2/},cs", "0:0,4:201 1:3");
	EXPECT_EVENTS("{cycles,instructions:k,cpu/event=1/}:u", "0:0-k,0:1,4:1-k");
}

TEST_F(plain, slots_leads_topdown_events)
{
	EXPECT_EVENTS("topdown-retiring", "4:400,4:8000");
	EXPECT_EVENTS("{cycles,topdown-fe-bound,slots}", "4:400,0:0,4:8200");
}

TEST_F(plain, vendor_names_from_libpfm)
{
	EXPECT_EVENTS("BR_MISP_RETIRED.NEAR_TAKEN,br_misp_retired:near_taken", "4:20c5 4:20c5");
	EXPECT_EVENTS("skl::L2_RQSTS:MISS,L2_RQSTS.MISS:u", "4:3f24 4:3f24-k");
	EXPECT_EVENTS("cpu/L2_RQSTS.MISS,cmask=2/", "4:2003f24");
	EXPECT_REFUSED("L2_RQSTS.MIS", "did you mean 'L2_RQSTS.MISS'?");
}

TEST_F(plain, vendor_names_from_pmu_events)
{
	load_vendor_names(self->catalog, "sapphirerapids");
	EXPECT_EVENTS("inst_retired.any,CPU_CLK_UNHALTED.THREAD,CPU_CLK_UNHALTED.REF_TSC",
		      "4:c0 4:3c 4:300");
	EXPECT_EVENTS("CYCLE_ACTIVITY.STALLS_L2_MISS", "4:50005a3");
	EXPECT_EVENTS("OCR.DEMAND_DATA_RD.ANY_RESPONSE", "4:12a+10001");
	EXPECT_REFUSED("UNC_M_CAS_COUNT.RD", "cannot be charged to a thread: iMC counts for");
}

TEST_F(plain, a_typo_gets_the_nearest_name)
{
	EXPECT_REFUSED("cylces", "unknown event 'cylces'; did you mean 'cycles'?");
	EXPECT_REFUSED("cs,page_faults:u", "did you mean 'page-faults'?");
	EXPECT_REFUSED("mem-load", "did you mean 'mem-loads'?");
	EXPECT_REFUSED("syscalls:sys_enter_wirte", "did you mean 'syscalls:sys_enter_write'?");
	EXPECT_REFUSED("sys_enter_read", "did you mean 'syscalls:sys_enter_read'?");
	EXPECT_REFUSED("cycles cs", "put commas between events");
	EXPECT_REFUSED("cpu/evnet=1/", "did you mean 'event'?");
	EXPECT_REFUSED("mrs/tsc/", "did you mean 'msr'?");
	EXPECT_REFUSED("qqqqqqqq", "'perfledger list' shows the events here");
}

TEST_F(plain, what_no_thread_owns_is_refused)
{
	EXPECT_REFUSED("uncore_imc_0/event=4/", "cannot be charged to a thread: uncore_imc_0");
	EXPECT_REFUSED("imc/event=4/", "cannot be charged to a thread: uncore_imc_0");
	EXPECT_REFUSED("power/energy-pkg/", "power counts for a whole core, socket or device");
	EXPECT_REFUSED("energy-pkg", "power counts for a whole core, socket or device");
	EXPECT_REFUSED("intel_pt/tsc/", "keeps no count");
	EXPECT_REFUSED("intel_pt//", "keeps no count");
	EXPECT_REFUSED("mem:0x1000", "is a breakpoint");
}

TEST_F(plain, what_does_not_add_up_is_refused)
{
	tree__put(self->root, DEVICES "msr/events",
		  "cpu_thermal_margin=event=0x07 cpu_thermal_margin.snapshot=1 cpu_thermal_margin.unit=C");
	tree__put(self->root, DEVICES "msr/events",
		  "socket=event=0x09 socket.per-pkg=1 tsc.snapshot=0");
	catalog__free(self->catalog);
	self->catalog = catalog__new(self->root);
	EXPECT_REFUSED("msr/cpu_thermal_margin/", "is a level, such as a temperature");
	EXPECT_REFUSED("cpu_thermal_margin", "is a level, such as a temperature");
	EXPECT_REFUSED("{cs,msr/event=7,name=t/}", "is a level, such as a temperature");
	EXPECT_REFUSED("msr/socket/", "that of its whole package");
	EXPECT_EVENTS("msr/tsc/,msr/event=1/", "11:0 11:1");
}

TEST_F(plain, spellings_of_the_newest_perf)
{
	EXPECT_EVENTS("software/cpu-clock,name=c/,software/faults/u", "1:0 1:2-k");
	EXPECT_EVENTS("cycles:X,cpu/event=1,metric-id=a/,cycles/cpu=cpu/", "0:0 4:1 0:0");
	EXPECT_ON(1, "cs/cpu=0,cpu=2-3/,msr/tsc,cpu=1/", "none 11:0");
	EXPECT_ON(3, "cs/cpu=0,cpu=2-3/,msr/tsc,cpu=1/", "1:3 none");
	EXPECT_REFUSED("cycles/cpu=1/", "pin the workload with taskset");
	EXPECT_REFUSED("msr/tsc,cpu=cpu_core/", "names no type of core here");
	EXPECT_REFUSED("cs/cpu=3-1/", "is not a list of CPUs");
	EXPECT_REFUSED("software/cycles/", "software has no term or event 'cycles'");
	EXPECT_REFUSED("num_cpus", "use #num_cpus in a --metric");
}

TEST_F(plain, a_file_does_not_redefine_generic_events)
{
	g_autofree char *path = g_build_filename(self->root, "legacy.json", NULL);
	struct metric_table *table = metric_table__new();

	tree__put(self->root, "",
		  "legacy.json=[{\"EventName\":\"instructions\",\"LegacyConfigCode\":\"1\"}]");
	ASSERT_EQ(0, metric_table__load(table, path, self->catalog, NULL));
	EXPECT_EVENTS("cpu/instructions/", "0:1");
	metric_table__free(table);
}

TEST_F(plain, malformed_events_are_refused)
{
	g_autofree char *longest = g_strnfill(2000, 'x');

	EXPECT_REFUSED("", "expected an event at column 1");
	EXPECT_REFUSED("cycles,,cs", "expected an event at column 8");
	EXPECT_REFUSED("{cycles,cs", "expected ',' or '}' at column 11");
	EXPECT_REFUSED("{cycles,{cs}}", "expected an event at column 9");
	EXPECT_REFUSED("{cycles}cs", "at column 9");
	EXPECT_REFUSED("cycles:z", "unknown modifier");
	EXPECT_REFUSED("cpu/event=1", "is not of the form");
	EXPECT_REFUSED("cpu/event=256/", "the most is 0xff");
	EXPECT_REFUSED("cpu/event=x/", "needs a number");
	EXPECT_REFUSED("syscalls:*open*", "no tracepoint matches");
	EXPECT_REFUSED(longest, "longer than 1024 bytes");
}

FIXTURE(hybrid) {
	char *root;
	struct catalog *catalog;
};

FIXTURE_SETUP(hybrid)
{
	self->root = tree__new_intel(true);
	self->catalog = catalog__new(self->root);
}

FIXTURE_TEARDOWN(hybrid)
{
	catalog__free(self->catalog);
	tree__free(self->root);
}

TEST_F(hybrid, each_type_of_core_has_its_encoding)
{
	const char *spec = "{cycles,LLC-loads},r1a8,mem-loads,cpu/event=1/,cs";

	EXPECT_ON(1, spec, "0:400000000,3:400000002 4:1a8 4:1cd+3 4:1 1:3");
	EXPECT_ON(2, spec, "0:a00000000,3:a00000002 10:1a8 10:5d0+3 10:1 1:3");
}

TEST_F(hybrid, an_event_of_one_type_is_absent_on_the_other)
{
	const char *spec = "cpu_core/event=1/,cpu_atom/instructions/,topdown-retiring";

	EXPECT_ON(0, spec, "4:1 none 4:400,4:8000");
	EXPECT_ON(3, spec, "none 0:a00000001 none,none");
}

TEST_F(hybrid, a_term_limits_an_event_to_one_type)
{
	const char *spec = "msr/tsc,cpu=cpu_core/,cycles/cpu=cpu_atom/";
	struct event *all = catalog__parse(self->catalog, "msr/tsc/", NULL);
	struct event *some = catalog__parse(self->catalog, "msr/tsc,cpu=cpu_core/", NULL);

	EXPECT_ON(1, spec, "11:0 none");
	EXPECT_ON(2, spec, "none 0:a00000000");
	EXPECT_REFUSED("cpu_core/cycles,cpu=cpu_atom/", "has none of the CPUs");
	ASSERT_NE(NULL, some);
	EXPECT_FALSE(event__equal(all, some));
	event__free(all);
	event__free(some);
}

TEST_F(hybrid, vendor_names_differ_by_type)
{
	load_vendor_names(self->catalog, "alderlake");
	EXPECT_ON(0, "BR_INST_RETIRED.COND", "4:11c4");
	EXPECT_ON(2, "BR_INST_RETIRED.COND", "10:7ec4");
}

TEST_F(hybrid, a_group_stays_on_one_type)
{
	struct event *events[] = {
		catalog__parse(self->catalog, "cpu_core/cycles/", NULL),
		catalog__parse(self->catalog, "cpu_atom/cycles/", NULL),
	};
	g_autoptr(GError) err = NULL;

	ASSERT_EQ(PROBE_FAILS, events__probe(events, 2, &err));
	EXPECT_NE(NULL, strstr(err->message, "count on different cores"));
	event__free(events[0]);
	event__free(events[1]);
}

TEST_HARNESS_MAIN
