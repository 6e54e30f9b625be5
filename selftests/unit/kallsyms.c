// SPDX-License-Identifier: GPL-2.0
#include <glib/gstdio.h>

#include "kselftest_harness.h"
#include "symbols/kallsyms.h"

/* The harness defines a fixture's functions without declaring them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define CORE	"ffffffff81000000 T _stext\n"		\
		"ffffffff81000100 t local_alias\n"	\
		"ffffffff81000100 T schedule\n"		\
		"ffffffff81000200 T _etext\n"		\
		"ffffffff82000000 D jiffies\n"
#define TEXT	0xffffffff81000000
#define MODULES	0xffffffffc0000000

FIXTURE(proc) {
	char *dir, *symbols, *modules;
	struct kallsyms *kallsyms;
};

typedef FIXTURE_DATA(proc) fixture_t;

FIXTURE_SETUP(proc)
{
	self->dir = g_dir_make_tmp(NULL, NULL);
	self->symbols = g_build_filename(self->dir, "kallsyms", NULL);
	self->modules = g_build_filename(self->dir, "modules", NULL);
}

FIXTURE_TEARDOWN(proc)
{
	kallsyms__free(self->kallsyms);
	g_unlink(self->symbols);
	g_unlink(self->modules);
	g_rmdir(self->dir);
	g_free(self->symbols);
	g_free(self->modules);
	g_free(self->dir);
}

static void set(fixture_t *self, const char *symbols, const char *modules)
{
	g_file_set_contents(self->symbols, symbols, -1, NULL);
	g_file_set_contents(self->modules, modules, -1, NULL);
	if (self->kallsyms)
		kallsyms__mark_stale(self->kallsyms, strstr(symbols, "[bpf]"));
	else
		self->kallsyms = kallsyms__new(self->dir);
}

static const char *name(fixture_t *self, uint64_t addr)
{
	static char text[100];
	struct addr_info info;

	kallsyms__find(self->kallsyms, addr, &info);
	if (!info.symbol)
		return "none";
	g_snprintf(text, sizeof(text), "%s %s+%d", info.module ?: "kernel", info.symbol,
		   (int)(info.addr - info.start));
	return text;
}

TEST_F(proc, a_symbol_ends_with_its_text)
{
	set(self, CORE "ffffffffc0000000 t ext4_read\t[ext4]\n",
	    "ext4 4096 1 - Live 0xffffffffc0000000\n");
	EXPECT_STREQ("kernel schedule+255", name(self, TEXT + 0x1ff));
	EXPECT_STREQ("none", name(self, TEXT + 0x200));
	EXPECT_STREQ("ext4 ext4_read+4095", name(self, MODULES + 4095));
	EXPECT_STREQ("none", name(self, MODULES + 4096));
}

TEST_F(proc, code_that_is_loaded_later_has_its_own_name)
{
	set(self, CORE "ffffffffc0000000 t old\t[one]\n", "one 4096 1 - Live 0xffffffffc0000000\n");
	EXPECT_STREQ("one old+0", name(self, MODULES));
	set(self, CORE "ffffffffc0000000 t new\t[two]\n", "two 4096 1 - Live 0xffffffffc0000000\n");
	EXPECT_STREQ("two new+0", name(self, MODULES));
	set(self, CORE "ffffffffc0000000 t bpf_prog_1\t[bpf]\n", "");
	EXPECT_STREQ("bpf bpf_prog_1+0", name(self, MODULES));
}

TEST_F(proc, the_symbols_are_read_again_only_if_code_was_loaded)
{
	set(self, CORE "ffffffffc0000000 t first\t[bpf]\n", "");
	g_file_set_contents(self->symbols, CORE "ffffffffc0000000 t second\t[bpf]\n", -1, NULL);
	kallsyms__mark_stale(self->kallsyms, false);
	EXPECT_STREQ("none", name(self, MODULES - 1));
	EXPECT_STREQ("bpf first+0", name(self, MODULES));
	kallsyms__mark_stale(self->kallsyms, true);
	EXPECT_STREQ("bpf second+0", name(self, MODULES));
}

TEST_F(proc, hidden_addresses_name_nothing)
{
	set(self, "0000000000000000 T _stext\n0000000000000000 T schedule\n", "");
	EXPECT_EQ(NULL, self->kallsyms);
}

TEST_HARNESS_MAIN
