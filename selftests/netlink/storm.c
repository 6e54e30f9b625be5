// SPDX-License-Identifier: GPL-2.0
/*
 * Sessions start, stop and are killed, and the module is reloaded, while tasks,
 * mappings, cgroups and CPUs come and go. Every READ is audited.
 */
/* Kernels: rt debug */
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/mapping.h"
#include "lib/module.h"
#include "lib/stress.h"

#define CGROUPS		CGROUP_ROOT "/storm"
#define MAX_CLIENTS	3
#define NOBODY		65534

/* Shared by all processes. */
static struct tally {
	int64_t reloads, sessions, snapshots, records, files, cgroups, hotplugs;
} *tally;

#define TALLY(what, amount) __atomic_add_fetch(&tally->what, amount, __ATOMIC_RELAXED)

static void nap(long most_ms)
{
	usleep(below(most_ms * 1000));
}

static void run_stress_ng(void)
{
	cgroup_move(CGROUPS, 0);
	/* Its exec stressor refuses to run as root. */
	TRY(setresuid(NOBODY, NOBODY, NOBODY));
	TRY(execlp("stress-ng", "stress-ng", "--quiet", "--timeout=0", "--temp-path=/tmp",
		   "--fork=1", "--exec=1", "--exec-max=2", "--pthread=1", "--pthread-max=16",
		   "--mmap=1", "--mmap-bytes=256K", "--mmap-file", "--mmap-mprotect",
		   "--mremap=1", "--mremap-bytes=256K", NULL));
}

/* Files without a build id, which are gone by the time a session hears of them. */
static void churn_files(void)
{
	for (;; nap(20)) {
		int fd = create_file("/tmp/storm", "code", 4);

		TRY(unlink("/tmp/storm"));
		TRY(munmap((void *)map_code(fd), PAGE));
		close(fd);
	}
}

/* Moves the storm's processes into a new cgroup and back. Any of them may have just ended. */
static void move_all(const char *from, const char *to)
{
	FILE *source = fopen(from, "r");
	int target = TRY(open(to, O_WRONLY));
	char pid[16];

	MUST(source);
	for (int i = 0; i < 32 && fgets(pid, sizeof(pid), source); i++)
		MUST(write(target, pid, strlen(pid)) > 0 || errno == ESRCH);
	fclose(source);
	close(target);
}

static void churn_cgroups(void)
{
	TRY(chdir(CGROUPS));
	for (;; TALLY(cgroups, 2)) {
		cgroup_make("outer");
		cgroup_make("outer/inner");
		move_all("cgroup.procs", "outer/inner/cgroup.procs");
		nap(50);
		do {
			move_all("outer/inner/cgroup.procs", "cgroup.procs");
		} while (rmdir("outer/inner") && errno == EBUSY);
		cgroup_remove("outer");
	}
}

static void churn_cpus(void)
{
	while (nr_cpus() > 1) {
		int cpu = 1 + below(nr_cpus() - 1);
		int64_t began = now();

		cpu_set_online(cpu, false);
		nap(200);
		cpu_set_online(cpu, true);
		TALLY(hotplugs, 1);
		/* Sessions and the loader wait for hotplug, so leave them most of the time. */
		nap(2000 + 8 * (now() - began) / MSEC);
	}
	pause();
}

/* The CPU may go away before the counter is opened, or before the module has it. */
static void try_to_attach(struct session *session, int cpu)
{
	struct request *request = request__attach(cpu);
	int fds[] = {
		perf_open(software_event(PERF_COUNT_SW_PAGE_FAULTS), -1, cpu, -1, 0),
		perf_open(software_event(PERF_COUNT_SW_CONTEXT_SWITCHES), -1, cpu, -1, 0),
		perf_open(software_event(PERF_COUNT_SW_CPU_CLOCK), -1, cpu, -1, 0),
	};
	int error;

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			request__counter(request, i, fds[i]);
	error = session__call(session, request);
	MUST_BE(!error || (cpu && (error == ENODEV || error == EINVAL)), "errno %d", error);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		close(fds[i]);
}

static void act_on(struct session *session, const struct records *records)
{
	TALLY(records, records->nr);
	for_each_record(record, records) {
		if (record->cpu_flags & PERFLEDGER_CPU_DETACHED)
			try_to_attach(session, record->cpu);
		if ((record->map_flags & PERFLEDGER_MAP_HELD) && one_in(4) &&
		    !session__take_file(session, record->file)) {
			TRY(close(session->reply[PERFLEDGER_A_FD]));
			TALLY(files, 1);
		}
	}
}

static void dump_some_maps(struct session *session)
{
	struct records *tasks = session__dump(session, PERFLEDGER_CMD_GET_TASKS);
	/* The youngest are the likeliest to exec or exit meanwhile. */
	int error = session__get_maps(session, tasks->at[tasks->nr - 1 - below(8)]->pid);

	MUST_BE(!error || error == ESRCH || error == EBUSY, "errno %d", error);
	act_on(session, session->records);
}

static void take_stacks(struct session *session)
{
	/* The CPU may be offline. */
	int fd = stack_event(below(nr_cpus()));
	long size = 17L * getpagesize();

	if (fd >= 0) {
		void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		MUST(!session__attach_stacks(session, fd));
		nap(100);
		if (ring != MAP_FAILED)
			TRY(munmap(ring, size));
		close(fd);
	}
	session__dump(session, PERFLEDGER_CMD_GET_STACKS);
}

static void run_client(void)
{
	for (;;) {
		struct session *session = session__new(small_session());

		TALLY(sessions, 1);
		do {
			act_on(session, session__snapshot(session));
			TALLY(snapshots, 1);
			nap(100);
			if (one_in(2))
				act_on(session, session__read(session));
			if (one_in(4))
				dump_some_maps(session);
			if (session->flags & WITH_WAITS && one_in(4))
				take_stacks(session);
			if (one_in(4))
				session__dump(session, PERFLEDGER_CMD_GET_CGROUPS);
		} while (!one_in(12));
		close(session->fd);
	}
}

/* It runs until it is killed, so any other end is a failed check. */
static pid_t start(void (*body)(void))
{
	int stream = random();

	return CHILD(seed_random(stream); body());
}

static bool is_running(pid_t child)
{
	int status;

	MUST_BE(!TRY(waitpid(child, &status, WNOHANG)), "child ended with status %#x", status);
	return true;
}

static void reap_killed(pid_t child)
{
	int status;

	TRY(waitpid(child, &status, 0));
	MUST_BE(status == SIGKILL, "child ended with status %#x", status);
}

#define RECORDING "/tmp/storm.db"

static void run_collector(void)
{
	TRY(execlp("perfledger", "perfledger", "record", "-aq", "-I200", "--waits", "-o", RECORDING,
		   one_in(2) ? "--data" : "--table-size=32", NULL));
}

static void record_for_a_while(void)
{
	pid_t collector = start(run_collector);
	bool gently = one_in(2);

	WAIT_UNTIL(is_running(collector) && !access(RECORDING, F_OK));
	sleep(3);
	TRY(kill(collector, gently ? SIGINT : SIGKILL));
	gently ? child__reap(collector) : reap_killed(collector);
	MUST(!system("perfledger report --format json " RECORDING " | grep -q '\"exact\": *true'"));
	MUST(system("perfledger report --format json " RECORDING " | grep -q '\"exact\": *false'"));
	MUST(!system("rm " RECORDING "*"));
}

static void reload(struct module_image image)
{
	WAIT_UNTIL(!module__unload());
	MUST(!module__load(image));
	tally->reloads++;
}

/* From one load of the module to the next. */
static void run_round(struct module_image image, int64_t until, bool with_collector)
{
	int nr_clients = 1 + below(MAX_CLIENTS);
	int64_t snapshots = TALLY(snapshots, 0) + 2 * nr_clients + 2;
	pid_t clients[MAX_CLIENTS] = {};

	for (int i = 0; i < nr_clients; i++)
		clients[i] = start(run_client);
	if (with_collector)
		record_for_a_while();
	WAIT_UNTIL(is_running(clients[0]) && TALLY(snapshots, 0) >= snapshots);
	while (now() < until)
		nap(200);

	/* Unloading races with the end of the last session. */
	for (int i = 0; i < nr_clients; i++)
		TRY(kill(clients[i], SIGKILL));
	reload(image);
	for (int i = 0; i < nr_clients; i++)
		reap_killed(clients[i]);
}

static void show_tally(int64_t began, int rounds)
{
	printf("# %lld s, %d rounds, %ld reloads, %ld sessions, %ld snapshots, %ld records, ",
	       (now() - began) / SEC, rounds, tally->reloads, tally->sessions, tally->snapshots,
	       tally->records);
	printf("%ld files, %ld cgroups, %ld hotplugs\n", tally->files, tally->cgroups,
	       tally->hotplugs);
	fflush(stdout);
}

FIXTURE(storm) {};

FIXTURE_SETUP(storm)
{
	tally = map_fd(-1, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, 0);
	cgroup_make(CGROUPS);
	seed_random(0);
}

FIXTURE_TEARDOWN_PARENT(storm)
{
	write_text(AT_FDCWD, CGROUPS "/cgroup.kill", "1");
	cgroup_remove_tree(CGROUPS);
	for (int cpu = 1; cpu < nr_cpus(); cpu++)
		cpu_set_online(cpu, true);
}

TEST_F(storm, books_balance_across_reloads)
{
	const int64_t began = now(), duration = LONG_FORM ? 1200 * SEC : 3 * SEC;
	const int reloads = LONG_FORM ? 200 : 3;
	struct module_image image = module__read();
	pid_t makers[4];

	makers[0] = start(run_stress_ng);
	makers[1] = start(churn_files);
	/* Or the storm would be all that runs. */
	TRY(setpriority(PRIO_PROCESS, 0, -10));
	makers[2] = start(churn_cgroups);
	makers[3] = start(churn_cpus);

	for (int round = 1; tally->reloads < reloads; round++) {
		int64_t due;

		run_round(image, began + duration * (tally->reloads + 1) / reloads, round % 10 == 2);
		/* A slow guest catches up with reloads that have no sessions between them. */
		due = LONG_FORM ? (now() - began) * reloads / duration : 0;
		while (tally->reloads < MIN(due, reloads))
			reload(image);
		for (size_t i = 0; i < ARRAY_SIZE(makers); i++)
			is_running(makers[i]);
		if (round % 10 == 0 || tally->reloads == reloads)
			show_tally(began, round);
	}
	WAIT_UNTIL(TALLY(cgroups, 0) && (TALLY(hotplugs, 0) || nr_cpus() == 1));
	for (size_t i = 0; i < ARRAY_SIZE(makers); i++)
		child__kill(makers[i]);
}

TEST_HARNESS_MAIN
