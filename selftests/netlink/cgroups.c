// SPDX-License-Identifier: GPL-2.0
/* Cgroup records and counts on the v2 hierarchy, with and without THREADS. */
#include <pthread.h>

#include "lib/harness.h"

#define TOP CGROUP_ROOT "/netlink"

FIXTURE(cgroups) {
	struct session *session;
	int64_t top;
};

FIXTURE_VARIANT(cgroups) {
	int flags;
};

FIXTURE_VARIANT_ADD(cgroups, with_threads) { .flags = THREADS };
FIXTURE_VARIANT_ADD(cgroups, alone) { .flags = 0 };

FIXTURE_SETUP(cgroups)
{
	pin_to(0);
	self->top = cgroup_make(TOP);
	self->session = session__start(OPTIONS(.flags = variant->flags));
}

FIXTURE_TEARDOWN_PARENT(cgroups)
{
	cgroup_remove_tree(TOP);
}

static void work_in(const char *cgroup, int pages)
{
	child__reap(CHILD(cgroup_move(cgroup, 0); touch_pages(pages)));
}

TEST_F(cgroups, made_and_removed_between_snapshots)
{
	const char *name = "odd \xff\\x2d\"", *path = text(TOP "/%s", name);
	int64_t before = now(), ids[2];
	struct records *records;

	for (int i = 0; i < 2; i++) {
		ids[i] = cgroup_make(path);
		work_in(path, 300 + 600 * i);
		cgroup_remove(path);
	}
	records = session__snapshot(self->session);
	ASSERT_NE(ids[0], ids[1]);
	for (int i = 0; i < 2; i++) {
		struct record *made = ONLY(records, CGROUP_MKDIR, .cgroup = ids[i], .name = name);
		struct record *gone = ONLY(records, CGROUP_RMDIR, .cgroup = ids[i], .name = name);

		EXPECT_EQ(self->top, made->parent_cgroup);
		EXPECT_EQ(self->top, gone->parent_cgroup);
		EXPECT_WITHIN(before, gone->time, made->time);
		EXPECT_FAULTS(300 + 600 * i, SUM(records, CGROUP_COUNTS, .cgroup = ids[i]));
	}
	EXPECT_EQ(variant->flags ? 2 : 0, COUNT(records, FORK, .comm = "cgroups"));
}

TEST_F(cgroups, counts_leave_out_descendants)
{
	int64_t inner = cgroup_make(TOP "/inner");
	struct records *snapshot;

	work_in(TOP, 200);
	work_in(TOP "/inner", 700);
	snapshot = session__snapshot(self->session);
	EXPECT_FAULTS(200, *ONLY(snapshot, CGROUP_COUNTS, .cgroup = self->top));
	EXPECT_FAULTS(700, *ONLY(snapshot, CGROUP_COUNTS, .cgroup = inner));
}

static void fault_and_sleep(void)
{
	for (int i = 0; i < 50; i++) {
		touch_pages(5);
		usleep(500);
	}
}

TEST_F(cgroups, counts_equal_a_per_task_counter)
{
	pid_t child = CHILD(raise(SIGSTOP); fault_and_sleep(); raise(SIGSTOP));
	int faults, switches;
	struct sum sum;

	child__wait_stopped(child);
	cgroup_move(TOP, child);
	faults = task_counter(child, PERF_COUNT_SW_PAGE_FAULTS);
	switches = task_counter(child, PERF_COUNT_SW_CONTEXT_SWITCHES);
	TRY(kill(child, SIGCONT));
	child__wait_stopped(child);
	sum = SUM(session__snapshot(self->session), CGROUP_COUNTS, .cgroup = self->top);
	EXPECT_EQ(counter_value(faults), sum.counts[FAULTS]);
	EXPECT_EQ(counter_value(switches), sum.counts[SWITCHES]);
}

TEST_F(cgroups, counts_split_where_a_thread_moves_itself)
{
	int64_t next = cgroup_make(TOP "/next");
	pid_t child = CHILD(cgroup_move(TOP, 0); touch_pages(900);
			    cgroup_move(TOP "/next", 0); touch_pages(2100));
	struct records *snapshot;

	child__reap(child);
	snapshot = session__snapshot(self->session);
	EXPECT_FAULTS(900, SUM(snapshot, CGROUP_COUNTS, .cgroup = self->top));
	EXPECT_FAULTS(2100, SUM(snapshot, CGROUP_COUNTS, .cgroup = next));
	if (variant->flags) {
		EXPECT_FAULTS(900, *ONLY(snapshot, THREAD_COUNTS, .tid = child, .cgroup = self->top));
		EXPECT_FAULTS(2100, *ONLY(snapshot, THREAD_COUNTS, .tid = child, .cgroup = next));
	}
}

/* Touches as many pages as it is told to, and spins in between. */
static void *obey(void *data)
{
	long *pages = data;

	pin_to(1);
	for (;;) {
		long wanted = __atomic_load_n(pages, __ATOMIC_ACQUIRE);

		if (wanted) {
			touch_pages(wanted);
			__atomic_store_n(pages, 0, __ATOMIC_RELEASE);
		}
	}
	return NULL;
}

static void command(long *pages, long wanted)
{
	__atomic_store_n(pages, wanted, __ATOMIC_RELEASE);
	WAIT_UNTIL(!__atomic_load_n(pages, __ATOMIC_ACQUIRE));
}

/* The spinner is not its process's leader, which is all that the kernel announces. */
TEST_F(cgroups, counts_split_where_a_spinner_on_another_cpu_is_moved)
{
	long *pages = map_fd(-1, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, 0);
	int64_t next = cgroup_make(TOP "/next");
	struct records *snapshot;
	pthread_t thread;
	pid_t child;

	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	child = CHILD(MUST(!pthread_create(&thread, NULL, obey, pages)); pause());
	command(pages, 1);
	cgroup_move(TOP, child);
	command(pages, 900);
	cgroup_move(TOP "/next", child);
	command(pages, 2100);
	snapshot = session__snapshot(self->session);
	child__kill(child);
	EXPECT_WITHIN(900, 920, SUM(snapshot, CGROUP_COUNTS, .cgroup = self->top).counts[FAULTS]);
	EXPECT_WITHIN(2100, 2120, SUM(snapshot, CGROUP_COUNTS, .cgroup = next).counts[FAULTS]);
}

TEST_F(cgroups, dump_has_parents_first)
{
	int64_t inner = cgroup_make(TOP "/inner"), leaf = cgroup_make(TOP "/inner/leaf");
	int64_t gone = cgroup_make(TOP "/gone"), before = now();
	struct records *dump, *seen = records__new();

	cgroup_remove(TOP "/gone");
	dump = session__dump(self->session, PERFLEDGER_CMD_GET_CGROUPS);
	EXPECT_EQ(inode_of(CGROUP_ROOT), dump->at[0]->cgroup);
	EXPECT_FALSE(HAS(dump->at[0], NAME));
	for_each_record(cgroup, dump) {
		EXPECT_WITHIN(before, now(), cgroup->time);
		if (seen->nr)
			EXPECT_EQ(1, COUNT(seen, CGROUP, .cgroup = cgroup->parent_cgroup));
		records__add(seen, cgroup);
	}
	EXPECT_EQ(self->top, ONLY(dump, CGROUP, .cgroup = inner, .name = "inner")->parent_cgroup);
	EXPECT_EQ(inner, ONLY(dump, CGROUP, .cgroup = leaf, .name = "leaf")->parent_cgroup);
	EXPECT_EQ(0, COUNT(dump, CGROUP, .cgroup = gone));
}

TEST(records_of_tasks_and_mappings_name_their_cgroup)
{
	struct session *session = session__new(OPTIONS(.flags = THREADS | EXEC_MAPS));
	int64_t top = cgroup_make(TOP);
	struct records *records, *tasks;
	pid_t child;

	cgroup_move(TOP, 0);
	child = STEPS("touch=1");
	child__reap(child);
	tasks = session__dump(session, PERFLEDGER_CMD_GET_TASKS);
	cgroup_move(CGROUP_ROOT, 0);
	cgroup_remove(TOP);

	records = session__read(session);
	EXPECT_EQ(top, ONLY(tasks, TASK, .tid = gettid())->cgroup);
	EXPECT_EQ(top, ONLY(records, FORK, .tid = child)->cgroup);
	EXPECT_EQ(top, ONLY(records, EXEC, .tid = child)->cgroup);
	EXPECT_EQ(top, ONLY(records, MMAP, .tid = child, .path = "[vdso]")->cgroup);
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
