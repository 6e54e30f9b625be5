// SPDX-License-Identifier: GPL-2.0
#include "session.h"

#include "audit.h"
#include "guest.h"
#include "work.h"

#define MUST_SUCCEED(session, call) do {						\
	int error_ = (call);								\
	MUST_BE(!error_, "%s: errno %d: %s", #call, error_, (session)->error);		\
} while (0)

int session__open(struct session *session, struct session_options options)
{
	struct request *request = request__new(PERFLEDGER_CMD_OPEN);
	int nr_counters = options.nr_counters ?: NR_COUNTERS;
	int error;

	request__u32(request, PERFLEDGER_A_NR_COUNTERS, nr_counters);
	if (options.flags)
		request__u32(request, PERFLEDGER_A_FLAGS, options.flags);
	if (options.queue_size)
		request__u32(request, PERFLEDGER_A_QUEUE_SIZE, options.queue_size);
	if (options.table_size)
		request__u32(request, PERFLEDGER_A_TABLE_SIZE, options.table_size);
	error = session__call(session, request);
	if (!error) {
		session->flags = options.flags;
		session->nr_counters = nr_counters;
	}
	return error;
}

struct session *session__new(struct session_options options)
{
	struct session *session = session__connect();

	MUST_SUCCEED(session, session__open(session, options));
	return session;
}

struct session *session__start(struct session_options options)
{
	struct session *session = session__new(options);

	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		if (cpu_is_online(cpu))
			session__attach(session, cpu);
	session__snapshot(session);
	return session;
}

struct request *request__attach(int cpu)
{
	return request__u32(request__new(PERFLEDGER_CMD_ATTACH), PERFLEDGER_A_CPU, cpu);
}

void session__attach(struct session *session, int cpu)
{
	struct request *request = request__attach(cpu);
	int fds[NR_COUNTERS] = {
		[FAULTS] = cpu_counter(cpu, PERF_COUNT_SW_PAGE_FAULTS),
		[SWITCHES] = cpu_counter(cpu, PERF_COUNT_SW_CONTEXT_SWITCHES),
		[CLOCK] = cpu_counter(cpu, PERF_COUNT_SW_CPU_CLOCK),
		[MIGRATIONS] = cpu_counter(cpu, PERF_COUNT_SW_CPU_MIGRATIONS),
	};

	for (int i = 0; i < NR_COUNTERS; i++)
		request__counter(request, i, fds[i]);
	MUST_SUCCEED(session, session__call(session, request));
	for (int i = 0; i < NR_COUNTERS; i++)
		close(fds[i]);
}

int session__attach_one(struct session *session, int cpu, int index, int fd)
{
	return session__call(session, request__counter(request__attach(cpu), index, fd));
}

struct records *session__dump(struct session *session, int cmd)
{
	MUST_SUCCEED(session, session__call(session, request__new(cmd)));
	return session->records;
}

struct records *session__read(struct session *session)
{
	audit_read(session, session__dump(session, PERFLEDGER_CMD_READ), false);
	return session->records;
}

struct records *session__snapshot(struct session *session)
{
	struct request *request = request__new(PERFLEDGER_CMD_READ);

	request__put(request, PERFLEDGER_A_SNAPSHOT, "", 0);
	MUST_SUCCEED(session, session__call(session, request));
	audit_read(session, session->records, true);
	return session->records;
}

static bool read_exit(struct session *session, struct records *all, pid_t tid)
{
	records__extend(all, session__read(session));
	return COUNT(session->records, EXIT, .tid = tid);
}

struct records *session__read_past_exit(struct session *session, pid_t tid)
{
	struct records *all = records__new();

	/* A task can be reaped before it has left the CPU. */
	WAIT_UNTIL(read_exit(session, all, tid));
	records__extend(all, session__snapshot(session));
	return all;
}

int session__get_maps(struct session *session, pid_t pid)
{
	struct request *request = request__new(PERFLEDGER_CMD_GET_MAPS);

	return session__call(session, request__u32(request, PERFLEDGER_A_PID, pid));
}

int session__take_file(struct session *session, int64_t file)
{
	struct request *request = request__new(PERFLEDGER_CMD_TAKE_FILE);

	session->reply[PERFLEDGER_A_FD] = -1;
	return session__call(session, request__u64(request, PERFLEDGER_A_FILE, file));
}

struct request *request__typical(int cmd)
{
	struct request *request = request__new(cmd);

	switch (cmd) {
	case PERFLEDGER_CMD_OPEN:
		return request__u32(request, PERFLEDGER_A_NR_COUNTERS, 1);
	case PERFLEDGER_CMD_ATTACH:
		return request__u32(request, PERFLEDGER_A_CPU, 0);
	case PERFLEDGER_CMD_GET_MAPS:
		return request__u32(request, PERFLEDGER_A_PID, getpid());
	case PERFLEDGER_CMD_TAKE_FILE:
		return request__u64(request, PERFLEDGER_A_FILE, 1);
	default:
		return request;
	}
}

int stack_event(int cpu)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
	return perf_open(attr, -1, cpu, -1, 0);
}

int session__attach_stacks(struct session *session, int fd)
{
	return session__call(session, request__u32(request__new(PERFLEDGER_CMD_ATTACH_STACKS),
						   PERFLEDGER_A_FD, fd));
}
