// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "kselftest_harness.h"

#define REFUSED UINT64_MAX

static uint64_t duration(const char *text, uint64_t bare_ns)
{
	uint64_t ns;

	return duration__parse(text, bare_ns, &ns, NULL) ? REFUSED : ns;
}

static uint64_t size(const char *text)
{
	uint64_t bytes;

	return size__parse(text, &bytes, NULL) ? REFUSED : bytes;
}

TEST(durations_are_exact)
{
	EXPECT_EQ(1500000000, duration("1.5", NSEC_PER_SEC));
	EXPECT_EQ(1500000, duration("1.5", NSEC_PER_MSEC));
	EXPECT_EQ(290000000, duration(".29s", 1));
	EXPECT_EQ(500000000, duration(" 500 MS\r\n", 1));
	EXPECT_EQ(120 * NSEC_PER_SEC, duration("2m", 1));
	EXPECT_EQ(3600 * NSEC_PER_SEC, duration("1h", 1));
}

TEST(sizes_are_powers_of_1024)
{
	EXPECT_EQ(4096, size("4096"));
	EXPECT_EQ(100 << 20, size("100M"));
	EXPECT_EQ(1536, size("1.5kb"));
	EXPECT_EQ(2ULL << 30, size("2GiB"));
}

TEST(only_minutes_and_mebibytes_differ_by_case)
{
	static const struct {
		const char *text;
		uint64_t bytes, seconds;
	} cases[] = {
		{ "1h", 0, 3600 }, { "1H", 0, 3600 }, { "30S", 0, 30 }, { "1D", 0, 86400 },
		{ "2m", 0, 120 }, { "2min", 0, 120 }, { "2 MIN\r\n", 0, 120 }, { "3000MS", 0, 3 },
		{ "2M", 2 << 20, 0 }, { "2 M ", 2 << 20, 0 }, { "2mb", 2 << 20, 0 },
		{ "1k", 1024, 0 }, { "1g", 1 << 30, 0 }, { "7b", 7, 0 },
		{ "", 0, 0 }, { "5", 0, 0 }, { "0s", 0, 0 }, { "0K", 0, 0 }, { "1x", 0, 0 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		uint64_t bytes = 0, ns = 0;
		int ret = size_or_duration__parse(cases[i].text, &bytes, &ns, NULL);

		EXPECT_EQ(cases[i].bytes || cases[i].seconds, !ret) TH_LOG("%s", cases[i].text);
		EXPECT_EQ(cases[i].bytes, bytes) TH_LOG("%s", cases[i].text);
		EXPECT_EQ(cases[i].seconds * NSEC_PER_SEC, ns) TH_LOG("%s", cases[i].text);
	}
}

TEST(nonsense_and_overflow_are_refused)
{
	static const char *const texts[] = {
		"", ".", "-1", "1.2.3", "1,5", "1e3", "0x10", "nan", "m", "1mm",
		"99999999999999999m", "18446744073709551617",
		"0.00000000000000000000000000000000000000001",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		EXPECT_EQ(REFUSED, duration(texts[i], 1)) TH_LOG("%s", texts[i]);
		EXPECT_EQ(REFUSED, size(texts[i])) TH_LOG("%s", texts[i]);
	}
}

TEST_HARNESS_MAIN
