// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "kselftest_harness.h"
#include "output/listing.h"

static char *print_every_kind(enum format format)
{
	static const char *const texts[] = { "a", "b\"" };
	struct listing *listing;
	char *text;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	listing = listing__new(out, &(struct listing_options){ .format = format });
	listing__column(listing, "n", COLUMN_COUNT, 0, NULL, "o");
	listing__column(listing, "r", COLUMN_REAL, COLUMN_BARE, NULL, "o");
	listing__column(listing, "s", COLUMN_SECONDS);
	listing__column(listing, "t", COLUMN_TEXT);

	listing__uint(listing, UINT64_MAX);
	listing__real(listing, -0.125);
	listing__int(listing, -1500000000);
	listing__texts(listing, texts, 2);
	listing__end_row(listing);

	listing__absent(listing);
	listing__real(listing, INFINITY);
	listing__absent(listing);
	listing__bool(listing, true);
	listing__end_row(listing);

	listing__finish(listing, NULL);
	fclose(out);
	return text;
}

TEST(every_kind_of_cell)
{
	g_autofree char *json = print_every_kind(FORMAT_JSON);
	g_autofree char *csv = print_every_kind(FORMAT_CSV);
	g_autofree char *table = print_every_kind(FORMAT_TABLE);

	EXPECT_STREQ("{\"rows\":[\n"
		     "{\"o\":{\"n\":18446744073709551615,\"r\":-0.125},\"s\":-1.5,\"t\":[\"a\",\"b\\\"\"]},\n"
		     "{\"o\":{\"r\":null},\"t\":true}\n]}\n", json);
	EXPECT_STREQ("\"o.n\",\"r\",\"s\",\"t\"\n"
		     "18446744073709551615,-0.125,-1.5,\"a b\"\"\"\n"
		     ",,,true\n", csv);
	EXPECT_STREQ("                         n      r       s  t\n"
		     "18,446,744,073,709,551,615  -0.12  -1.500  a b\"\n"
		     "                                -          yes\n", table);
}

TEST(reals_keep_twelve_digits)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autofree char *text = NULL;
	struct listing *listing;
	double values[5000];
	size_t len;
	FILE *out = open_memstream(&text, &len);
	char *at;

	listing = listing__new(out, &(struct listing_options){ .format = FORMAT_CSV });
	listing__column(listing, "r", COLUMN_REAL);
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
		values[i] = g_rand_double_range(rand, -1, 1) * pow(10, (int)(i % 50) - 25);
		listing__real(listing, values[i]);
		listing__end_row(listing);
	}
	ASSERT_EQ(0, listing__finish(listing, NULL));
	fclose(out);

	at = strchr(text, '\n');
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		ASSERT_TRUE(fabs(strtod(at, &at) / values[i] - 1) < 1e-11);
}

TEST_HARNESS_MAIN
