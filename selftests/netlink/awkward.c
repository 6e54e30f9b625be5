// SPDX-License-Identifier: GPL-2.0
/* Kernels and workloads that make the module's job hard. */
#include "lib/harness.h"
#include "lib/mapping.h"
#include "lib/module.h"

#define RT_RUNTIME	"/proc/sys/kernel/sched_rt_runtime_us"
#define FAIR_SERVER	text("/sys/kernel/debug/sched/fair_server/cpu%d/runtime", variant->cpu)

TEST(name_without_its_nul_is_cut)
{
	const char *modules = getenv("PERFLEDGER_TEST_MODULES"), *name = "xxxxxxxxxxxxxxx";
	struct session *session = session__start(OPTIONS(.flags = THREADS));
	struct records *records;

	if (!modules)
		SKIP(return, "the modules for tests are built only for the x86 guests of scripts/vm");
	ASSERT_EQ(EALREADY, module__load(module__read_file(text("%s/test_comm.ko", modules))));
	records = session__snapshot(session);
	records__extend(records, session__dump(session, PERFLEDGER_CMD_GET_TASKS));
	set_name("whole again");
	EXPECT_LT(0, COUNT(records, THREAD_COUNTS, .tid = gettid(), .comm = name));
	EXPECT_STREQ(name, ONLY(records, TASK, .tid = gettid())->comm);
}

FIXTURE(inlined) {};

FIXTURE_SETUP(inlined)
{
}

FIXTURE_TEARDOWN_PARENT(inlined)
{
	WAIT_UNTIL(!module__unload());
	MUST(!module__load(module__read()));
}

/* The module then looks for a function that the kernel lacks, just as if it had been inlined. */
static void misspell(struct module_image image, const char *function)
{
	char *at = image.bytes, *end = at + image.size;

	TRY(mprotect(image.bytes, image.size, PROT_READ | PROT_WRITE));
	while ((at = memmem(at, end - at, function, strlen(function) + 1)))
		*at = 'Q';
}

TEST_F(inlined, mremap_functions_leave_other_mappings_reported)
{
	struct module_image image = module__read();
	struct session *session;
	void *addr;

	misspell(image, "copy_vma");
	misspell(image, "mremap_userfaultfd_prep");
	misspell(image, "vma_merge_extend");
	misspell(image, "vma_to_resize");
	WAIT_UNTIL(!module__unload());
	ASSERT_EQ(0, module__load(image));

	session = session__new(OPTIONS(.flags = EXEC_MAPS));
	EXPECT_EQ(PERFLEDGER_HOOK_MREMAP_MOVE | PERFLEDGER_HOOK_MREMAP_GROW,
		  session->reply[PERFLEDGER_A_MISSING_HOOKS]);
	addr = map_anonymous(PAGE, PROT_RX);
	EXPECT_EQ(1, COUNT(session__read(session), MMAP, .pid = getpid(), .addr = (long)addr));
	EXPECT_EQ(-1, session__new(OPTIONS(.flags = THREADS))->reply[PERFLEDGER_A_MISSING_HOOKS]);
}

FIXTURE(hogged) {
	char rt_runtime[32], fair_runtime[32];
};

FIXTURE_VARIANT(hogged) {
	int cpu, sessions;
};

FIXTURE_VARIANT_ADD(hogged, other_cpu) { 1, 2 };
/* The kernel itself needs the boot CPU before it will hook a tracepoint a second time. */
FIXTURE_VARIANT_ADD(hogged, boot_cpu) { 0, 1 };

/* From here on, nothing of normal priority runs on a CPU that a real-time task has taken. */
FIXTURE_SETUP(hogged)
{
	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	if (!access("/sys/kernel/realtime", F_OK))
		SKIP(return, "on PREEMPT_RT such a task stalls the kernel's own timers and RCU");
	if (access(FAIR_SERVER, F_OK))
		SKIP(return, "no fair server: on Linux 6.1 such a task stalls RCU, and so the session");

	snprintf(self->rt_runtime, sizeof(self->rt_runtime), "%s", read_text(RT_RUNTIME));
	write_text(AT_FDCWD, RT_RUNTIME, "-1");
	snprintf(self->fair_runtime, sizeof(self->fair_runtime), "%s", read_text(FAIR_SERVER));
	write_text(AT_FDCWD, FAIR_SERVER, "0");
}

FIXTURE_TEARDOWN_PARENT(hogged)
{
	if (*self->fair_runtime)
		write_text(AT_FDCWD, FAIR_SERVER, self->fair_runtime);
	if (*self->rt_runtime)
		write_text(AT_FDCWD, RT_RUNTIME, self->rt_runtime);
}

/* It maps a file for each request, which asks for a WAKE, and gives up after a while. */
static void hog(int cpu, int *requests)
{
	int fd = TRY(memfd_create("held", 0));

	pin_to(cpu);
	alarm(PATIENCE / SEC);
	TRY(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }));
	__atomic_store_n(requests, 0, __ATOMIC_RELAXED);
	for (;;) {
		loop(10000);
		if (__atomic_exchange_n(requests, 0, __ATOMIC_RELAXED))
			map_code(fd);
	}
}

TEST_F(hogged, sessions_start_wake_and_end)
{
	int *requests = map_fd(-1, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, 0);
	pid_t child;

	/* Closing this waits until the kernel is done with the tracepoints of earlier sessions. */
	close(TRY(kprobe_counter("ksys_sync", 0)));
	pin_to(!variant->cpu);
	*requests = 1;
	child = CHILD(hog(variant->cpu, requests));
	WAIT_UNTIL(!__atomic_load_n(requests, __ATOMIC_RELAXED));

	/* These are the only sessions, so the hooks come and go with each. */
	for (int round = 0; round < variant->sessions; round++) {
		struct session *session = session__start(OPTIONS(.flags = THREADS | EXEC_MAPS));

		session->wakes = 0;
		__atomic_store_n(requests, 1, __ATOMIC_RELAXED);
		while (!session->wakes)
			session__receive(session);
		EXPECT_LT(0, SUM(session__snapshot(session), THREAD_COUNTS, .tid = child).runtime);
		EXPECT_EQ(1, COUNT(session->records, MMAP, .pid = child));
		close(session->fd);
		ASSERT_EQ(0, module_users());
		ASSERT_EQ(0, waitpid(child, NULL, WNOHANG))
			TH_LOG("the session had to wait until the real-time task gave up");
	}
	child__kill(child);
}

TEST_HARNESS_MAIN
