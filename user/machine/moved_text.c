// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/helper.h"
#include "machine/moved_text.h"

#define PAGE		4096
#define MAX_RUNS	1024

struct moved_text {
	struct threads *threads;
	struct helpers *helpers;
};

struct request {
	uint32_t pid;
	uint64_t addr, len;
	uint64_t copy_at;	/* of the byte that would be at @addr */
};

/* The reply is a list of these, which ends with an empty one. */
struct equal_run {
	uint64_t skip, len;
};

struct job {
	struct moved_text *moved;
	struct request request;
	uint64_t exec_id;
	struct dso *dso;
	uint64_t offset;
};

static enum helper_job_state job_state(void *data)
{
	const struct job *job = data;

	return job->dso->copy->status == SYMBOLS_PENDING ? JOB_BLOCKED :
	       job->dso->copy->status == SYMBOLS_COMPLETE ? JOB_READY : JOB_HOPELESS;
}

static int send_job(void *data, int sock)
{
	const struct job *job = data;

	return helper__send(sock, &job->request, sizeof(job->request), -1);
}

static void finish_job(void *data, enum helper_result result, const void *reply, size_t size)
{
	g_autofree struct job *job = data;
	struct process *process = threads__find_process(job->moved->threads, job->request.pid,
							job->exec_id);
	struct equal_run run;

	for (size_t at = 0; process && process->maps && at + sizeof(run) <= size; at += sizeof(run)) {
		memcpy(&run, (const char *)reply + at, sizeof(run));
		maps__insert(&process->maps, job->request.addr + run.skip, run.len,
			     job->offset + run.skip, job->dso);
	}
	dso__put(job->dso);
}

/* Reading another process's memory can wait for ever, on its locks or its userfaultfd. */
static const struct helper_type compare_type = {
	.verb = COMPARE_VERB,
	.max_processes = 1,
	.first_timeout_ms = 30000,
	.timeout_ms = 30000,
	.state = job_state,
	.send = send_job,
	.done = finish_job,
};

static bool is_replaced(void *data, void *arg)
{
	const struct request *old = &((struct job *)data)->request;
	const struct mmap_event *mmap = arg;

	return old->pid == mmap->pid && old->addr < mmap->addr + mmap->len &&
	       mmap->addr < old->addr + old->len;
}

void moved_text__notice(struct moved_text *moved, const struct process *process,
			const struct source_event *event, bool is_memory)
{
	const struct mmap_event *mmap = &event->mmap;
	const struct range *file = maps__find(process->maps, mmap->addr);
	struct dso *dso;
	struct job *job;
	uint64_t offset;

	if (event->synthesized && file)
		return;
	if (helpers__are_busy(moved->helpers))
		helpers__cancel(moved->helpers, is_replaced, (void *)mmap);

	/* If it was moved before the run, the part of the file that was left before it tells which. */
	if (event->synthesized)
		file = maps__find(process->maps, mmap->addr - 1);
	dso = file ? file->object : NULL;
	if (!is_memory || (mmap->prot & PROT_WRITE) || !dso || !dso->copy)
		return;
	offset = file->offset + mmap->addr - file->start;
	if (offset >= dso->copy->key.size)
		return;

	job = g_new(struct job, 1);
	*job = (struct job){ moved, {}, mmap->exec_id, dso__get(dso), offset };
	job->request = (struct request){ mmap->pid, mmap->addr,
					 MIN(mmap->len, dso->copy->key.size - offset),
					 dso->copy->at + offset };
	helpers__submit(moved->helpers, job, false);
}

void moved_text__resume(struct moved_text *moved)
{
	helpers__dispatch(moved->helpers);
}

struct moved_text *moved_text__new(struct threads *threads, struct copies *copies)
{
	struct moved_text *moved = g_new(struct moved_text, 1);

	*moved = (struct moved_text){ threads, helpers__new(&compare_type, copies__fd(copies)) };
	return moved;
}

void moved_text__free(struct moved_text *moved)
{
	helpers__free(moved->helpers);
	g_free(moved);
}

/* Returns the number of runs. */
static size_t compare(const struct request *request, int memory, struct equal_run *runs)
{
	char theirs[PAGE], ours[PAGE];
	size_t nr = 0;

	for (uint64_t at = 0; at + PAGE <= request->len && nr < MAX_RUNS; at += PAGE) {
		if (pread(memory, theirs, PAGE, request->addr + at) != PAGE ||
		    pread(HELPER_FD, ours, PAGE, request->copy_at + at) != PAGE)
			break;
		if (memcmp(theirs, ours, PAGE) != 0)
			continue;
		if (!nr || runs[nr - 1].skip + runs[nr - 1].len != at)
			runs[nr++].skip = at;
		runs[nr - 1].len += PAGE;
	}
	return nr;
}

int moved_text__serve(void)
{
	struct request request;
	int unused;

	while (!helper__receive(&request, sizeof(request), &unused)) {
		g_autofree char *path = g_strdup_printf("/proc/%u/mem", request.pid);
		struct equal_run runs[MAX_RUNS + 1] = {};
		int memory = open(path, O_RDONLY | O_CLOEXEC);
		size_t nr = 0;

		if (memory >= 0) {
			nr = compare(&request, memory, runs);
			close(memory);
		}
		helper__reply(runs, (nr + 1) * sizeof(*runs));
	}
	return 0;
}
