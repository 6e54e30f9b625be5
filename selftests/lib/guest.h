/* SPDX-License-Identifier: GPL-2.0 */
/* The guest's files, CPUs and cgroups, as the kernel's other interfaces show them. */
#ifndef SELFTESTS_GUEST_H
#define SELFTESTS_GUEST_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *read_text(const char *path);
struct stat stat_of(const char *path);
int64_t inode_of(const char *path);

/* Changes to an empty tmpfs, which only this process and its children can see. */
void enter_scratch_dir(void);
int create_file(const char *path, const void *data, long size);

int nr_cpus(void);
bool cpu_is_online(int cpu);
void cpu_set_online(int cpu, bool online);

/* Counts the calls of a kernel function. Negative if there is none of that name. */
int kprobe_counter(const char *function, int cpu);

/* Returns the new cgroup's id. */
int64_t cgroup_make(const char *path);
void cgroup_move(const char *path, pid_t pid);
void cgroup_remove(const char *path);
/* Removes a cgroup and all below it, if it is there. */
void cgroup_remove_tree(const char *path);

#endif
