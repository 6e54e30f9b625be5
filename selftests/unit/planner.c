// SPDX-License-Identifier: GPL-2.0
/* Plans for PMUs that no guest has. cli/multiplexing.py plans for one that is really opened. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "kselftest_harness.h"
#include "lib/sysfs_tree.h"
#include "metrics/plan.h"

/* The harness defines a fixture's functions without declaring them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define ONLY_FIRST_COUNTER 0x77

static unsigned int free_counters;

/* A model of a PMU. Topdown events take none of its counters, but slots must lead them. */
static enum probe_result model_probe(struct event *const *events, guint nr, GError **err)
{
	unsigned int taken = 0, on_first = 0;
	bool runs = true;

	for (guint i = 0; i < nr; i++) {
		const struct perf_event_attr *attr = event__attr(events[i], 0);

		runs &= !attr == !event__attr(events[0], 0);
		runs &= !event__attr(events[i], 2) == !event__attr(events[0], 2);
		if (event__leader(events[i]))
			runs &= event__must_lead(events[0]);
		else
			taken += !event__must_lead(events[i]) && !event__is_software(events[i]);
		on_first += attr && (attr->config & 0xff) == ONLY_FIRST_COUNTER;
	}
	if (runs && taken <= free_counters && on_first <= 1)
		return PROBE_RUNS;
	error__set(err, "the model refuses it");
	return PROBE_FAILS;
}

FIXTURE(pmu) {
	char *root;
	struct catalog *catalog;
	struct metric_options options;
	struct selection *selection;
	GPtrArray *groups, *skipped;
	struct plan *plan;
	GError *err;
};

FIXTURE_SETUP(pmu)
{
	self->root = tree__new_intel(false);
	self->options = (struct metric_options){
		g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free)
	};
	self->groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	self->skipped = g_ptr_array_new_with_free_func(g_free);
	free_counters = 4;
}

FIXTURE_TEARDOWN(pmu)
{
	tree__free(self->root);
}

typedef FIXTURE_DATA(pmu) fixture_t;

static void use_file(fixture_t *self, const char *json)
{
	g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
	char *path = g_build_filename(self->root, "metrics.json", NULL);

	g_file_set_contents(path, text, -1, NULL);
	g_ptr_array_add(self->options.files, path);
}

static void use_pmu_events(fixture_t *self, const char *cpu)
{
	g_ptr_array_add(self->options.files,
			g_build_filename(getenv("PERFLEDGER_LINUX_SRC"),
					 "tools/perf/pmu-events/arch/x86", cpu, NULL));
}

static const char *describe_groups(const GPtrArray *groups)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < groups->len; i++) {
		const GPtrArray *group = groups->pdata[i];

		for (guint j = 0; j < group->len; j++)
			g_string_append_printf(text, "%s%s", j ? "," : i ? " " : "",
					       ((struct event *)group->pdata[j])->name);
	}
	return g_intern_string(text->str);
}

/* What record would open for -e @events and the --metric @definitions; or the error. */
static const char *plan(fixture_t *self, const char *events, const char *definitions)
{
	g_auto(GStrv) each = g_strsplit(definitions, ";", -1);
	struct plan_target target = { .given = self->groups, .probe = model_probe };

	g_ptr_array_set_size(self->groups, 0);
	g_ptr_array_set_size(self->options.definitions, 0);
	for (char **definition = each; *definition; definition++)
		g_ptr_array_add(self->options.definitions, *definition);

	target.catalog = self->catalog = catalog__new(self->root);
	self->selection = selection__new(&self->options, self->catalog, NULL);
	metric_env__free(self->selection->env);
	self->selection->env = metric_env__read(self->root, self->catalog);
	g_assert(!events || !catalog__parse_groups(self->catalog, self->groups, events, NULL, NULL));

	g_clear_error(&self->err);
	self->plan = plan__for_target(self->selection, &target, &self->err);
	if (!self->plan || plan__apply(self->plan, self->selection, self->catalog, self->groups,
				       self->skipped, &self->err))
		return self->err->message;
	return describe_groups(self->groups);
}

static const struct planned *planned(const fixture_t *self, guint index)
{
	return self->plan->metrics->pdata[index];
}

TEST_F(pmu, a_counter_held_by_the_watchdog_is_not_planned)
{
	EXPECT_STREQ("r1,r2,r3,r4", plan(self, NULL, "a=r1/r2;b=r3/r4"));
	free_counters = 3;
	EXPECT_STREQ("r1,r2 r3,r4", plan(self, NULL, "a=r1/r2;b=r3/r4"));
}

TEST_F(pmu, events_that_want_the_same_counter_are_kept_apart)
{
	EXPECT_STREQ("r1,r177 r1,r277", plan(self, NULL, "a=r177/r1;b=r277/r1"));
}

TEST_F(pmu, software_events_take_no_room)
{
	EXPECT_STREQ("cs tsc r1,r2,r3,r4",
		     plan(self, NULL, "a=(r1+r2+r3+r4) / cs / tsc / duration_time"));
}

TEST_F(pmu, two_spellings_share_a_counter)
{
	EXPECT_STREQ("r1,r201", plan(self, NULL, "a=r201/r1;b=cpu@event\\=1\\,umask\\=2@/r01"));
	EXPECT_STREQ("r201", metric_env__event_key(self->selection->env, "cpu/event=1,umask=2/"));
}

TEST_F(pmu, the_user_s_own_events_are_reused)
{
	EXPECT_STREQ("r1,r2,r3 cs", plan(self, "{r1,r2,r3},cs", "a=r1/r3/cs"));
	EXPECT_STREQ("r3 r1,r2", plan(self, "r1,r2,r3", "a=r1/r2"));
	EXPECT_STREQ("r1,r2 r1,r3", plan(self, "{r1,r2}", "a=r1/r3"));
	EXPECT_STREQ("mine,r1", plan(self, "cpu/event=9,name=mine/", "a=mine/r1"));
}

TEST_F(pmu, a_metric_that_is_too_big_is_split)
{
	plan(self, NULL, "a=r1+r2+r3+r4+r5+r6");
	EXPECT_EQ(PLACED_TOO_BIG, planned(self, 0)->placement);
	EXPECT_EQ(2, planned(self, 0)->groups->len);
	EXPECT_EQ(2, self->groups->len);
}

TEST_F(pmu, slots_leads_its_group)
{
	EXPECT_STREQ("slots,r1,topdown-retiring", plan(self, NULL, "a=topdown\\-retiring / r1"));
}

#define CONSTRAINED(how) "[{'MetricName':'a','MetricExpr':'r1/r2','MetricConstraint':'" how "'}]"

TEST_F(pmu, constraints_depend_on_the_machine)
{
	use_file(self, CONSTRAINED("NO_GROUP_EVENTS_NMI"));
	plan(self, NULL, "");
	EXPECT_EQ(PLACED_WHOLE, planned(self, 0)->placement);
	tree__put(self->root, "proc/sys/kernel", "nmi_watchdog=1");
	plan(self, NULL, "");
	EXPECT_EQ(PLACED_APART, planned(self, 0)->placement);

	use_file(self, CONSTRAINED("NO_GROUP_EVENTS_SMT"));
	plan(self, NULL, "");
	EXPECT_EQ(PLACED_APART, planned(self, 0)->placement);
	tree__put(self->root, "sys/devices/system/cpu", "online=0,2");
	plan(self, NULL, "");
	EXPECT_EQ(PLACED_WHOLE, planned(self, 0)->placement);
}

TEST_F(pmu, only_the_branch_that_this_machine_takes_is_counted)
{
	EXPECT_STREQ("r1", plan(self, NULL, "a=r1 if #SMT_on else r2"));
	EXPECT_STREQ("r2", plan(self, NULL, "a=gone if has_event(gone) else r2"));
	EXPECT_STREQ("tsc", plan(self, NULL, "a=tsc if has_event(tsc) else r2"));
}

TEST_F(pmu, what_a_threshold_reads_is_counted)
{
	use_file(self,
		 "[{'MetricName':'a','MetricExpr':'r1','MetricThreshold':'a > 1 & b > 2'}, {'MetricName':'b','MetricExpr':'r2'}]");
	g_ptr_array_add(self->options.names, "a");
	EXPECT_STREQ("r1,r2", plan(self, NULL, ""));
}

TEST_F(pmu, a_metric_that_cannot_run_says_why)
{
	const char *why = "metric 'b' cannot run here: 'power/energy-pkg/' cannot be charged";

	EXPECT_NE(NULL, strstr(plan(self, NULL, "a=r1;b=power@energy\\-pkg@"), why));
	EXPECT_NE(NULL, strstr(plan(self, NULL, "a=r1 * #slots"), "it needs #slots"));

	use_file(self,
		 "[{'MetricName':'a','MetricExpr':'r1'}, {'MetricName':'b','MetricExpr':'cylces'}]");
	EXPECT_STREQ("r1", plan(self, NULL, ""));
	ASSERT_EQ(1, self->skipped->len);
	EXPECT_NE(NULL, strstr(self->skipped->pdata[0], "did you mean 'cycles'"));
}

TEST_F(pmu, each_type_of_core_gets_its_own_groups)
{
	tree__free(self->root);
	self->root = tree__new_intel(true);
	use_file(self,
		 "[{'MetricName':'a','MetricExpr':'r1/r2','Unit':'cpu_core'}, {'MetricName':'a','MetricExpr':'r1/r3','Unit':'cpu_atom'}]");
	EXPECT_STREQ("cpu_atom/r1/,cpu_atom/r3/ cpu_core/r1/,cpu_core/r2/", plan(self, NULL, ""));
	EXPECT_STREQ("a@cpu_atom", planned(self, 0)->metric->label);
}

TEST_F(pmu, literals_come_from_the_machine)
{
	struct metric_env *env;

	tree__put(self->root, "sys/devices/system/cpu/cpu0",
		  "regs/identification/midr_el1=0x00000000410fd491");
	tree__put(self->root, DEVICES "cpu", "caps/slots=0x00000005");
	env = metric_env__read(self->root, NULL);
	EXPECT_EQ(6, (int)metric_env__literal(env, "#num_cpus"));
	EXPECT_EQ(4, (int)metric_env__literal(env, "#num_cpus_online"));
	EXPECT_EQ(2, (int)metric_env__literal(env, "#num_cores"));
	EXPECT_EQ(1, (int)metric_env__literal(env, "#smt_on"));
	EXPECT_EQ(0, (int)metric_env__literal(env, "#core_wide"));
	EXPECT_EQ(5, (int)metric_env__literal(env, "#slots"));
	EXPECT_TRUE(isnan(metric_env__literal(env, "#system_tsc_freq")));
	EXPECT_EQ(1, (int)metric_env__matches_cpuid(env, "0x410fd490"));
	EXPECT_EQ(0, (int)metric_env__matches_cpuid(env, "0x410fd493"));
	EXPECT_EQ(0, (int)metric_env__matches_cpuid(env, "0x410fd400"));
	metric_env__free(env);
}

TEST_F(pmu, a_whole_cpu_s_metrics_resolve)
{
	free_counters = 8;
	use_pmu_events(self, "sapphirerapids");
	plan(self, NULL, "");
	ASSERT_NULL(self->err);

	for (guint i = 0; i < self->skipped->len; i++) {
		const char *why = self->skipped->pdata[i];

		if (!g_regex_match_simple("be charged|cstate_|msr/|#system_tsc_freq", why, 0, 0))
			EXPECT_STREQ("", why);
	}
	for (guint i = 0; i < self->plan->metrics->len; i++)
		EXPECT_TRUE(planned(self, i)->placement != PLACED_WHOLE ||
			    planned(self, i)->groups->len <= 1);
	for (guint i = 0; i < self->groups->len; i++) {
		const GPtrArray *group = self->groups->pdata[i];

		EXPECT_EQ(PROBE_RUNS, model_probe((struct event **)group->pdata, group->len, NULL));
	}
	EXPECT_GT(self->selection->choices->len, 240);
}

TEST_HARNESS_MAIN
