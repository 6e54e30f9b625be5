// SPDX-License-Identifier: GPL-2.0
/* Which hierarchy a session follows when cgroup v1 is mounted too. */
#include <sys/mount.h>

#include "lib/harness.h"

#define V1 "/tmp/cgroup-v1"
#define V2 CGROUP_ROOT "/beside-v1"

FIXTURE(v1) {
	int hierarchy;
};

FIXTURE_VARIANT(v1) {
	const char *options, *label;
	bool is_followed;
};

FIXTURE_VARIANT_ADD(v1, perf_event) { "perf_event", ":perf_event:", true };
FIXTURE_VARIANT_ADD(v1, named) { "none,name=other", ":name=other:", false };

/* Its number in /proc/self/cgroup, or 0. */
static int hierarchy_of(const char *label)
{
	char *lines = read_text("/proc/self/cgroup"), *at = strstr(lines, label);

	if (!at)
		return 0;
	while (at > lines && at[-1] != '\n')
		at--;
	return atoi(at);
}

FIXTURE_SETUP(v1)
{
	TRY(mkdir(V1, 0755));
	TRY(mount("cgroup", V1, "cgroup", 0, variant->options));
	self->hierarchy = hierarchy_of(variant->label);
	cgroup_make(V2);
}

/* Only an unmount that finds no cgroup left, not even a dying one, ends a hierarchy. */
static bool end_hierarchy(const char *options, const char *label)
{
	int64_t retry = now() + 200 * MSEC;

	TRY(umount(V1));
	WAIT_UNTIL(!hierarchy_of(label) || now() > retry);
	if (!hierarchy_of(label))
		return true;
	TRY(mount("cgroup", V1, "cgroup", 0, options));
	return false;
}

FIXTURE_TEARDOWN_PARENT(v1)
{
	cgroup_remove(V2);
	cgroup_remove_tree(V1 "/old");
	cgroup_remove_tree(V1 "/new");
	WAIT_UNTIL(end_hierarchy(variant->options, variant->label));
	TRY(rmdir(V1));
}

TEST_F(v1, is_followed_only_with_the_perf_event_controller)
{
	struct session *session = session__start(OPTIONS());
	int64_t id = cgroup_make(V1 "/old"), root = inode_of(V1);
	struct records *records, *dump;

	child__reap(CHILD(cgroup_move(V1 "/old", 0); touch_pages(300);
			  cgroup_move(V2, 0); touch_pages(600)));
	TRY(rename(V1 "/old", V1 "/new"));
	dump = session__dump(session, PERFLEDGER_CMD_GET_CGROUPS);
	cgroup_remove(V1 "/new");
	records = session__snapshot(session);

	EXPECT_EQ(variant->is_followed, COUNT(dump, CGROUP, .name = "new"));
	EXPECT_EQ(!variant->is_followed, COUNT(dump, CGROUP, .name = "beside-v1"));
	if (!variant->is_followed) {
		EXPECT_EQ(0, session->reply[PERFLEDGER_A_HIERARCHY]);
		EXPECT_EQ(0, records__last(records)->produced);
		EXPECT_FAULTS(600, SUM(records, CGROUP_COUNTS, .cgroup = inode_of(V2)));
		return;
	}
	EXPECT_EQ(self->hierarchy, session->reply[PERFLEDGER_A_HIERARCHY]);
	EXPECT_EQ(root, ONLY(records, CGROUP_MKDIR, .cgroup = id, .name = "old")->parent_cgroup);
	EXPECT_EQ(root, ONLY(records, CGROUP_RENAME, .cgroup = id, .name = "new")->parent_cgroup);
	EXPECT_EQ(root, ONLY(records, CGROUP_RMDIR, .cgroup = id, .name = "new")->parent_cgroup);
	EXPECT_FAULTS(900, SUM(records, CGROUP_COUNTS, .cgroup = id));
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
