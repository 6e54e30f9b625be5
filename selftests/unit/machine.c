// SPDX-License-Identifier: GPL-2.0
/*
 * A property test of the model. A toy kernel with few tids does random things and sends their
 * events. It keeps its own truth as plain arrays, and the model must agree with that throughout.
 */
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "base/units.h"
#include "kselftest_harness.h"
#include "machine/callchain.h"

#define NR_SEEDS	20
#define NR_STEPS	4000
#define NR_TIDS		24	/* tid 0 is not used */
#define NR_PAGES	32
#define NR_FILES	5
#define PAGE		4096
#define TARGET_PID	1
#define STRANGER_PID	2

struct page {
	int file;		/* from 1; 0 if it is not mapped, and -1 for generated code */
	uint64_t offset;
};

struct task {
	bool alive;
	struct thread_info info;
	uint64_t id;		/* that the model gave it, once we have seen that */

	/* A leader's. */
	bool descends;		/* from TARGET_PID */
	struct page pages[NR_PAGES];
};

struct kernel {
	struct source source;
	struct machine_listener listener;
	struct machine machine;
	GRand *rand;
	uint64_t now;
	struct task tasks[NR_TIDS];
	bool may_lose, losing;
	GHashTable *ids;	/* of the threads that the model has shown us and not retired */
	bool by_descent;
	unsigned int nr_resolved, nr_leader_swaps, nr_resyncs;
};

static const char * const paths[] = { NULL, "/a", "/b", "/c", "/d", "/e" };

#define for_each_task(k, task) \
	for (struct task *task = (k)->tasks + 1; task < (k)->tasks + NR_TIDS; task++)

static int roll(struct kernel *k, int n)
{
	return g_rand_int_range(k->rand, 0, n);
}

static struct task *leader_of(struct kernel *k, const struct task *task)
{
	return &k->tasks[task->info.pid];
}

static struct event_context deliver(struct kernel *k, struct source_event *event)
{
	struct event_context context = {};

	event->time = event->type == EVENT_THREAD_COUNTS ? 0 : ++k->now;
	if (!k->losing)
		machine__process_event(&k->machine, event, &context);
	return context;
}

/* A task is the same thread all its life, and no other task is. */
static void check_thread(struct kernel *k, struct task *task, const struct thread *thread)
{
	if (k->losing)
		return;
	if (!task->id) {
		task->id = thread->id;
		g_assert_true(g_hash_table_add(k->ids, GSIZE_TO_POINTER(task->id)));
	}
	g_assert_cmpuint(thread->id, ==, task->id);
	g_assert_cmpuint(thread->tid, ==, task->info.key.tid);
	g_assert_cmpstr(thread->comm, ==, task->info.comm);
	g_assert_cmpuint(thread->process->leader->id, ==, leader_of(k, task)->id);
	g_assert_cmpint(thread->process->followed, ==, !k->by_descent || leader_of(k, task)->descends);
}

static struct thread *send_task(struct kernel *k, enum event_type type, const struct task *task,
				uint32_t parent_pid)
{
	return deliver(k, &(struct source_event){
		.type = type,
		.synthesized = type == EVENT_TASK,
		.task = { .thread = task->info, .cgroup = 1, .parent_pid = parent_pid },
	}).thread;
}

static struct thread *send_counts(struct kernel *k, const struct thread_info *info)
{
	return deliver(k, &(struct source_event){
		.type = EVENT_THREAD_COUNTS,
		.counts = { .thread = *info, .cgroup = 1 },
	}).thread;
}

static void send_mmap(struct kernel *k, const struct task *leader, int first, int nr, bool dumped)
{
	const struct page *page = &leader->pages[first];
	uint8_t id = page->file;
	struct source_event event = {
		.type = EVENT_MMAP,
		.synthesized = dumped,
		.mmap = {
			.pid = leader->info.pid,
			.exec_id = leader->info.key.exec_id,
			.addr = first * PAGE,
			.len = nr * PAGE,
			.prot = PROT_EXEC,
			.build_id_status = PERFLEDGER_BUILD_ID_NO_FILE,
		},
	};

	if (page->file > 0) {
		event.mmap.offset = page->offset;
		event.mmap.path = paths[page->file];
		event.mmap.inode = page->file;
		event.mmap.build_id_status = PERFLEDGER_BUILD_ID_OK;
		event.mmap.build_id = &id;
		event.mmap.build_id_len = 1;
	}
	deliver(k, &event);
}

static void do_mmap(struct kernel *k, struct task *task)
{
	int first = roll(k, NR_PAGES), nr = 1 + roll(k, NR_PAGES - first);
	int file = roll(k, NR_FILES + 1) ?: -1;
	uint64_t offset = roll(k, 100) * PAGE;

	for (int i = 0; i < nr; i++)
		leader_of(k, task)->pages[first + i] = (struct page){ file, offset + i * PAGE };
	send_mmap(k, leader_of(k, task), first, nr, false);
}

static void do_fork(struct kernel *k, struct task *task)
{
	uint32_t tid = 1 + roll(k, NR_TIDS - 1);
	struct task *child = &k->tasks[tid];

	if (child->alive)
		return;
	*child = *leader_of(k, task);
	child->id = 0;
	child->info = task->info;
	child->info.key.tid = tid;
	child->info.key.start_time = ++k->now;
	if (roll(k, 2))
		child->info.pid = tid;
	check_thread(k, child, send_task(k, EVENT_FORK, child, task->info.pid));
}

/* Its last counts come after its exit. */
static void end_task(struct kernel *k, struct task *task)
{
	check_thread(k, task, send_task(k, EVENT_EXIT, task, 0));
	check_thread(k, task, send_counts(k, &task->info));
	task->alive = false;
}

static void end_other_threads(struct kernel *k, const struct task *leader, const struct task *keep)
{
	for_each_task(k, task)
		if (task->alive && leader_of(k, task) == leader && task != leader && task != keep)
			end_task(k, task);
}

static void do_exit(struct kernel *k, struct task *task)
{
	if (task->info.key.tid <= STRANGER_PID)
		return;
	end_other_threads(k, task, NULL);
	end_task(k, task);
}

static void do_exec(struct kernel *k, struct task *task)
{
	struct task *leader = leader_of(k, task);

	end_other_threads(k, leader, task);
	if (task != leader) {
		struct thread_info swapped = leader->info;

		swapped.key.tid = task->info.key.tid;
		check_thread(k, leader, send_counts(k, &swapped));
		task->alive = false;
		k->nr_leader_swaps++;
	}
	leader->id = 0;
	leader->info.key.exec_id++;
	memset(leader->pages, 0, sizeof(leader->pages));
	check_thread(k, leader, send_task(k, EVENT_EXEC, leader, 0));
}

static void do_rename(struct kernel *k, struct task *task)
{
	g_snprintf(task->info.comm, COMM_SIZE, "name%d", roll(k, 1000));
	check_thread(k, task, send_task(k, EVENT_COMM, task, 0));
}

static void do_counts(struct kernel *k, struct task *task)
{
	check_thread(k, task, send_counts(k, &task->info));
}

static void do_sample(struct kernel *k, struct task *task)
{
	static struct callchain callchain;
	struct source_event event = {
		.type = EVENT_SAMPLE,
		.sample = {
			.pid = task->info.pid,
			.tid = task->info.key.tid,
			.ip = roll(k, NR_PAGES * PAGE),
			.cpumode = PERF_RECORD_MISC_USER,
		},
	};
	uint64_t ip = event.sample.ip;
	const struct page *page = &leader_of(k, task)->pages[ip / PAGE];
	struct event_context context = deliver(k, &event);

	check_thread(k, task, context.thread);
	if (!context.followed)
		return;
	machine__resolve_callchain(&k->machine, context.thread->process, &event.sample, &callchain);
	g_assert_cmpstr(callchain.entries->dso->path, ==,
			page->file > 0 ? paths[page->file] : page->file ? "[jit]" : "[unknown]");
	g_assert_cmpuint(callchain.entries->offset, ==, page->file > 0 ? page->offset + ip % PAGE : ip);
	k->nr_resolved += page->file > 0;
}

/* It lists each leader before its threads, as the module does unless tids have wrapped around. */
static int dump_tasks(struct source *source, enum source_dump what, uint32_t pid, GError **err)
{
	struct kernel *k = (struct kernel *)source;

	for (int leaders = 1; leaders >= 0; leaders--)
		for_each_task(k, task)
			if (task->alive && (leader_of(k, task) == task) == leaders)
				check_thread(k, task, send_task(k, EVENT_TASK, task, 0));
	return 0;
}

static void dump_maps(struct kernel *k)
{
	GArray *pids = k->machine.unmapped_pids;

	for (guint i = 0; i < pids->len; i++) {
		const struct task *leader = &k->tasks[g_array_index(pids, uint32_t, i)];

		for (int page = 0; page < NR_PAGES; page++)
			if (leader->pages[page].file)
				send_mmap(k, leader, page, 1, true);
	}
	g_array_set_size(pids, 0);
}

/* Once the queue is full, it stays so until the next read. */
static void do_read(struct kernel *k, struct task *unused)
{
	if (k->losing) {
		k->losing = false;
		deliver(k, &(struct source_event){ .type = EVENT_LOST, .lost.kind = LOSS_TASK_RECORDS });
		g_assert_true(machine__is_stale(&k->machine));
		machine__resync(&k->machine, &k->source, NULL);
		k->nr_resyncs++;
	}
	dump_maps(k);
	k->now += roll(k, 200) * NSEC_PER_MSEC;
	deliver(k, &(struct source_event){ .type = EVENT_STATUS });
	machine__retire(&k->machine);
	k->losing = k->may_lose && !roll(k, 4);
}

static uint64_t now(struct source *source)
{
	return ++((struct kernel *)source)->now;
}

static void on_changed(struct machine_listener *listener, struct thread *thread)
{
}

static void on_retired(struct machine_listener *listener, struct thread *thread)
{
	struct kernel *k = (struct kernel *)((char *)listener - offsetof(struct kernel, listener));

	for_each_task(k, task)
		g_assert_false(task->alive && task->id == thread->id);
	g_hash_table_remove(k->ids, GSIZE_TO_POINTER(thread->id));
}

static void run_steps(struct kernel *k)
{
	static void (* const actions[])(struct kernel *k, struct task *task) = {
		do_fork, do_fork, do_fork, do_exit, do_exec, do_rename, do_counts, do_read,
		do_mmap, do_mmap, do_mmap, do_sample, do_sample, do_sample, do_sample, do_sample,
	};

	for (int pid = TARGET_PID; pid <= STRANGER_PID; pid++)
		k->tasks[pid] = (struct task){
			.alive = true,
			.info = { .key = { .start_time = 1, .tid = pid }, .pid = pid },
			.descends = pid == TARGET_PID,
		};
	dump_tasks(&k->source, DUMP_TASKS, 0, NULL);
	dump_maps(k);
	k->machine.start = ++k->now;

	for (int steps = 0; steps < NR_STEPS;) {
		struct task *task = &k->tasks[roll(k, NR_TIDS)];

		if (task->alive) {
			actions[roll(k, G_N_ELEMENTS(actions))](k, task);
			steps++;
		}
	}
}

/* Soon after every task has exited, the model holds none. */
static void check_nothing_is_left(struct kernel *k)
{
	k->may_lose = false;
	do_read(k, NULL);
	for_each_task(k, task) {
		if (task->alive && leader_of(k, task) == task) {
			end_other_threads(k, task, NULL);
			end_task(k, task);
		}
	}
	k->now += NSEC_PER_SEC;
	do_read(k, NULL);
	g_assert_cmpuint(g_hash_table_size(k->ids), ==, 0);
}

static void simulate(guint32 seed, enum scope scope, bool may_lose)
{
	static const struct source_ops ops = { .dump = dump_tasks, .now = now };
	struct kernel k = {
		.source.ops = &ops,
		.listener = { .thread_changed = on_changed, .thread_retired = on_retired },
		.rand = g_rand_new_with_seed(seed),
		.now = 1,
		.may_lose = may_lose,
		.ids = g_hash_table_new(NULL, NULL),
		.by_descent = scope == SCOPE_PID,
	};
	struct target target;

	target__init(&target);
	target.scope = scope;
	target__add_pids(&target, G_STRINGIFY(TARGET_PID), NULL);
	g_assert_false(machine__init(&k.machine, &(struct machine_config){ &target, true, true },
				     &k.listener, NULL));
	run_steps(&k);
	check_nothing_is_left(&k);
	g_assert_true(k.nr_resolved && k.nr_leader_swaps && !!k.nr_resyncs == may_lose);

	machine__exit(&k.machine);
	target__release(&target);
	g_hash_table_unref(k.ids);
	g_rand_free(k.rand);
}

TEST(it_agrees_with_the_kernel)
{
	for (int seed = 0; seed < NR_SEEDS; seed++)
		simulate(seed, SCOPE_ALL, false);
}

TEST(it_follows_exactly_the_descendants)
{
	for (int seed = 0; seed < NR_SEEDS; seed++)
		simulate(seed, SCOPE_PID, false);
}

TEST(it_agrees_again_after_each_resync)
{
	for (int seed = 0; seed < NR_SEEDS; seed++)
		simulate(seed, SCOPE_ALL, true);
}

TEST(forked_maps_are_shared_until_one_side_changes)
{
	struct dso *dso = dso__new(&(struct dso){ .path = "/a" });
	struct maps *parent = NULL, *child;

	maps__insert(&parent, 0, 3 * PAGE, 0, dso);
	child = maps__get(parent);
	EXPECT_EQ(1, dso->nr_mapped);

	maps__insert(&child, PAGE, PAGE, 0, NULL);
	EXPECT_EQ(3, dso->nr_mapped);
	EXPECT_EQ(dso, maps__find(parent, PAGE)->object);
	EXPECT_EQ(NULL, maps__find(child, PAGE)->object);

	maps__put(parent);
	maps__put(child);
	EXPECT_EQ(0, dso->nr_mapped);
	dso__put(dso);
}

int main(int argc, char **argv)
{
	/* A machine that samples starts a helper. */
	if (argc == 2 && !strcmp(argv[1], READER_VERB))
		return files__serve();
	return test_harness_run(argc, argv);
}
