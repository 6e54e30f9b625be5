// SPDX-License-Identifier: GPL-2.0
/* The pool of helper processes, with a helper that misbehaves as each request tells it to. */
#include <glib.h>
#include <sys/wait.h>

#include "base/helper.h"
#include "kselftest_harness.h"

#define VERB		"serve"
#define REPLY_SIZE	(1 << 20)

/* A job's script has a letter for each try: reply, die, or hang after reporting progress. */
struct job {
	const char *script;
	enum helper_job_state state;
	unsigned int nr_tries, nr_done;
	enum helper_result result;
	size_t size;
	pid_t pid;
};

static int serve(void)
{
	static pid_t reply[REPLY_SIZE / sizeof(pid_t)];
	char order;
	int fd;

	reply[G_N_ELEMENTS(reply) - 1] = getpid();
	while (!helper__receive(&order, 1, &fd) && order != 'd') {
		if (order == 'h') {
			helper__progress();
			pause();
		}
		helper__reply(reply, sizeof(reply));
	}
	return 0;
}

static enum helper_job_state job_state(void *job)
{
	return ((struct job *)job)->state;
}

static int send_job(void *data, int sock)
{
	struct job *job = data;

	return helper__send(sock, &job->script[job->nr_tries++], 1, -1);
}

static bool retry_job(void *data, enum helper_result result)
{
	const struct job *job = data;

	return job->script[job->nr_tries];
}

static void finish_job(void *data, enum helper_result result, const void *reply, size_t size)
{
	struct job *job = data;

	job->nr_done++;
	job->result = result;
	job->size = size;
	if (size)
		memcpy(&job->pid, (char *)reply + size - sizeof(pid_t), sizeof(pid_t));
}

/* Only a helper that hangs reports progress, so only it can meet the short timeout. */
static const struct helper_type type = {
	.verb = VERB,
	.max_processes = 1,
	.first_timeout_ms = 600000,
	.timeout_ms = 10,
	.state = job_state,
	.send = send_job,
	.retry = retry_job,
	.done = finish_job,
};

static void run_all(struct job *jobs, size_t nr)
{
	struct helpers *helpers = helpers__new(&type, -1);

	for (size_t i = 0; i < nr; i++)
		helpers__submit(helpers, &jobs[i], false);
	while (helpers__are_busy(helpers))
		g_main_context_iteration(NULL, TRUE);
	helpers__free(helpers);
}

static int count_killed(void)
{
	int status, nr = 0;

	while (wait(&status) > 0)
		nr += WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
	return nr;
}

#define EXPECT_DONE(job, expected, tries) do {	\
	EXPECT_EQ(1, (job).nr_done);		\
	EXPECT_EQ(expected, (job).result);	\
	EXPECT_EQ(tries, (job).nr_tries);	\
} while (0)

TEST(one_process_serves_job_after_job)
{
	struct job jobs[] = { { .script = "r" }, { .script = "r" } };

	run_all(jobs, G_N_ELEMENTS(jobs));
	EXPECT_DONE(jobs[0], HELPER_REPLIED, 1);
	EXPECT_DONE(jobs[1], HELPER_REPLIED, 1);
	EXPECT_EQ(REPLY_SIZE, jobs[1].size);
	EXPECT_NE(0, jobs[0].pid);
	EXPECT_EQ(jobs[0].pid, jobs[1].pid);
	EXPECT_EQ(0, count_killed());
}

TEST(one_that_dies_or_hangs_is_replaced)
{
	struct job jobs[] = {
		{ .script = "d" }, { .script = "h" }, { .script = "r", .state = JOB_HOPELESS },
		{ .script = "dhr" },
	};

	run_all(jobs, G_N_ELEMENTS(jobs));
	EXPECT_DONE(jobs[0], HELPER_FAILED, 1);
	EXPECT_DONE(jobs[1], HELPER_TIMED_OUT, 1);
	EXPECT_DONE(jobs[2], HELPER_FAILED, 0);
	EXPECT_DONE(jobs[3], HELPER_REPLIED, 3);
	EXPECT_EQ(2, count_killed());
}

static bool is_job(void *job, void *wanted)
{
	return job == wanted;
}

TEST(blocked_and_cancelled_jobs_do_not_hold_up_the_others)
{
	struct job blocked = { .script = "r", .state = JOB_BLOCKED };
	struct job hung = { .script = "hr" }, next = { .script = "r" };
	struct helpers *helpers = helpers__new(&type, -1);

	helpers__submit(helpers, &blocked, false);
	helpers__submit(helpers, &hung, false);
	helpers__submit(helpers, &next, false);
	helpers__cancel(helpers, is_job, &hung);
	EXPECT_DONE(hung, HELPER_CANCELLED, 1);
	while (!next.nr_done)
		g_main_context_iteration(NULL, TRUE);
	EXPECT_EQ(0, blocked.nr_tries);

	blocked.state = JOB_READY;
	helpers__dispatch(helpers);
	while (helpers__are_busy(helpers))
		g_main_context_iteration(NULL, TRUE);
	EXPECT_DONE(blocked, HELPER_REPLIED, 1);
	helpers__free(helpers);
	EXPECT_EQ(1, count_killed());
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], VERB))
		return serve();
	return test_harness_run(argc, argv);
}
