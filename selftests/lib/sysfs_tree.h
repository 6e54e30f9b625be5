/* SPDX-License-Identifier: GPL-2.0 */
/* Fakes /sys and /proc in a temporary directory, for machines that QEMU cannot emulate. */
#ifndef SELFTESTS_SYSFS_TREE_H
#define SELFTESTS_SYSFS_TREE_H

#include <ftw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define DEVICES "sys/bus/event_source/devices/"

/* @files is a list of "path=contents", with blanks between them. */
static inline void tree__put(const char *root, const char *dir, const char *files)
{
	g_auto(GStrv) entries = g_strsplit(files, " ", -1);

	for (char **entry = entries; *entry; entry++) {
		char *text = *entry;
		g_autofree char *path = g_build_filename(root, dir, strsep(&text, "="), NULL);
		g_autofree char *parent = g_path_get_dirname(path);
		FILE *file;

		g_mkdir_with_parents(parent, 0700);
		file = fopen(path, "w");
		g_assert(file);
		fprintf(file, "%s\n", text);
		fclose(file);
	}
}

static inline void tree__put_intel_core(const char *root, const char *dir, bool topdown)
{
	tree__put(root, dir,
		  "format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 format/any=config:21 format/inv=config:23 format/cmask=config:24-31");
	tree__put(root, dir,
		  "format/offcore_rsp=config1:0-63 format/ldlat=config1:0-15 format/frontend=config1:0-23");
	if (!topdown)
		return;
	tree__put(root, dir, "events/slots=event=0x00,umask=0x4");
	tree__put(root, dir,
		  "events/topdown-retiring=event=0x00,umask=0x80 events/topdown-bad-spec=event=0x00,umask=0x81 events/topdown-fe-bound=event=0x00,umask=0x82 events/topdown-be-bound=event=0x00,umask=0x83");
	tree__put(root, dir,
		  "events/topdown-heavy-ops=event=0x00,umask=0x84 events/topdown-br-mispredict=event=0x00,umask=0x85 events/topdown-fetch-lat=event=0x00,umask=0x86 events/topdown-mem-bound=event=0x00,umask=0x87");
}

/* Two cores of two hyperthreads. If @hybrid, CPUs 2 and 3 are of another type. */
static inline char *tree__new_intel(bool hybrid)
{
	const char *core = hybrid ? DEVICES "cpu_core" : DEVICES "cpu";
	char *root = g_dir_make_tmp(NULL, NULL);

	tree__put_intel_core(root, core, true);
	tree__put(root, core, "type=4 events/mem-loads=event=0xcd,umask=0x1,ldlat=3");
	if (hybrid) {
		tree__put(root, core, "cpus=0-1");
		tree__put_intel_core(root, DEVICES "cpu_atom", false);
		tree__put(root, DEVICES "cpu_atom",
			  "type=10 cpus=2-3 events/mem-loads=event=0xd0,umask=0x5,ldlat=3");
	}
	tree__put(root, DEVICES "msr", "type=11 format/event=config:0-63 events/tsc=event=0x00");
	tree__put(root, DEVICES "power",
		  "type=12 cpumask=0 format/event=config:0-7 events/energy-pkg=event=0x02 events/energy-pkg.unit=Joules");
	tree__put(root, DEVICES,
		  "uncore_imc_0/type=13 uncore_imc_0/cpumask=0 intel_pt/type=14 software/type=1");
	tree__put(root, "sys/kernel/tracing/events/syscalls",
		  "sys_enter_write/id=700 sys_enter_writev/id=701 sys_enter_read/id=702 enable=0");
	tree__put(root, "sys/devices/system/cpu",
		  "present=0-5 online=0-3 cpu0/topology/core_cpus_list=0-1 cpu1/topology/core_cpus_list=0-1 cpu2/topology/core_cpus_list=2-3 cpu3/topology/core_cpus_list=2-3");
	return root;
}

static inline int tree__remove_entry(const char *path, const struct stat *st, int type,
				     struct FTW *ftw)
{
	return remove(path);
}

static inline void tree__free(char *root)
{
	nftw(root, tree__remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	g_free(root);
}

#endif
