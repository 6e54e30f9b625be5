// SPDX-License-Identifier: GPL-2.0
#include "kselftest_harness.h"
#include "views/prometheus/labels.h"
#include "views/prometheus/series.h"

#define ID	"0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD	"1b2c3d4e-0000-1111-2222-333344445555"
#define SLICE	"kubepods-burstable-pod1b2c3d4e_0000_1111_2222_333344445555.slice"
#define HASH	"00112233445566778899aabbccddeeff"

#define UNIT(name)	",unit=\"" name "\""
#define IN_POD(id)	",pod_id=\"" id "\""
#define IN_CONTAINER	",container_id=\"" ID "\""

TEST(labels_that_a_path_shows)
{
	static const char * const cases[][2] = {
		{ "/", "" },
		{ "/system.slice", "" },
		{ "/system.slice/a.service/worker", UNIT("a.service") },
		{ "/user.slice/user@0.service/app.slice/b.scope", UNIT("b.scope") },
		{ "/a.services", "" },
		{ "/docker/" ID, IN_CONTAINER },
		{ "/docker/" ID "0", "" },
		{ "/system.slice/docker-" ID ".scope", UNIT("docker-" ID ".scope") IN_CONTAINER },
		{ "/libpod-" ID ".scope/container", UNIT("libpod-" ID ".scope") IN_CONTAINER },
		{ "/libpod-conmon-" ID ".scope", UNIT("libpod-conmon-" ID ".scope") },
		{ "/kubepods/besteffort/pod" POD, IN_POD(POD) },
		{ "/kubepods/pod" HASH "/" ID, IN_POD(HASH) IN_CONTAINER },
		{ "/kubepods.slice/" SLICE "/crio-" ID ".scope",
		  UNIT("crio-" ID ".scope") IN_POD(POD) IN_CONTAINER },
		{ "/containerd.service/" SLICE ":cri-containerd:" ID,
		  UNIT("containerd.service") IN_POD(POD) IN_CONTAINER },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *want = g_strdup_printf("cgroup=\"%s\"%s", cases[i][0], cases[i][1]);
		g_autofree char *labels = labels__of_cgroup(cases[i][0]);

		EXPECT_STREQ(want, labels);
	}
}

TEST(values_stay_text)
{
	g_autofree char *label = label__new("a", "\"} 1\n\\");

	EXPECT_STREQ("a=\"\\\"} 1\\n\\\\\"", label);
}

static char *after_interval(GPtrArray *all, const struct counter_set *set, uint64_t on_cpu,
			    uint64_t cycles, uint64_t running)
{
	struct series *series = all->pdata[0];
	GString *out = g_string_new(NULL);

	values__add(series->values, (uint64_t[]){ on_cpu, cycles, running }, 3);
	series__close_interval(series, set);
	series__print(out, "", all, set);
	return g_string_free(out, FALSE);
}

TEST(a_multiplexed_event_is_absent_until_counted_and_then_covers_all_the_time)
{
	const struct counter counters[] = { { .event = "cycles" }, { "cpu-clock", .is_clock = true } };
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(series__free);
	struct counter_set *set = counter_set__new(counters, 2);
	g_autofree char *none = NULL, *part = NULL, *whole = NULL;

	g_ptr_array_add(all, series__new(g_strdup("k"), set));
	none = after_interval(all, set, 1000, 0, 0);
	part = after_interval(all, set, 1000, 30, 500);
	whole = after_interval(all, set, 1000, 7, 1000);

	EXPECT_NULL(strstr(none, "events_total{"));
	EXPECT_NE(NULL, strstr(part, "events_total{k,event=\"cycles\"} 120\n"));
	EXPECT_NE(NULL, strstr(whole, "events_total{k,event=\"cycles\"} 127\n"));
	EXPECT_NE(NULL, strstr(whole, "counted_seconds_total{k,event=\"cycles\"} 0.000001500\n"));
	EXPECT_NE(NULL, strstr(whole, "cpu_seconds_total{k} 0.000003000\n"));
	counter_set__free(set);
}

TEST_HARNESS_MAIN
