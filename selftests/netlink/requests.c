// SPDX-License-Identifier: GPL-2.0
/*
 * Generated requests: malformed, out of order, and on too many sockets. Replies
 * are decoded strictly, and checked against a model of which socket has a session.
 */
/* Kernels: 6.12 debug */
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "lib/audit.h"
#include "lib/mapping.h"
#include "lib/module.h"
#include "lib/stress.h"

/* Each batch is a process, which ends with its sockets in whatever state they are in. */
#define BATCH		500
#define NR_SOCKETS	(PERFLEDGER_MAX_SESSIONS + 2)
#define NR_RACERS	4

static struct session *sockets[NR_SOCKETS];
static int descriptors[16], nr_descriptors;
/* How often each errno was the answer, in all batches. */
static int *verdicts;

static void offer(int fd)
{
	descriptors[nr_descriptors++] = fd;
}

/* The first two suit CPU 0. */
static void open_descriptors(void)
{
	struct perf_event_attr faults = software_event(PERF_COUNT_SW_PAGE_FAULTS);
	struct perf_event_attr sampling = faults, disabled = faults;

	sampling.sample_period = 1000;
	disabled.disabled = true;
	offer(TRY(perf_open(faults, -1, 0, -1, 0)));
	offer(TRY(perf_open(software_event(PERF_COUNT_SW_CPU_CLOCK), -1, 0, descriptors[0], 0)));
	offer(TRY(perf_open(faults, -1, nr_cpus() - 1, -1, 0)));
	offer(TRY(perf_open(faults, 0, 0, -1, 0)));
	offer(TRY(perf_open(sampling, -1, 0, -1, 0)));
	offer(TRY(perf_open(disabled, -1, 0, -1, 0)));
	/* This has a perf event's name and inode, but no event. */
	offer(TRY(open(text("/proc/self/fd/%d", descriptors[0]), O_PATH)));
	offer(TRY(eventfd(0, 0)));
	offer(TRY(memfd_create("[perf_event]", 0)));
	offer(TRY(open(CGROUP_ROOT, O_RDONLY)));
	offer(-1);
	offer(INT32_MAX);
}

static struct session *any_socket(void)
{
	return sockets[below(NR_SOCKETS)];
}

static int64_t odd_number(void)
{
	return ANY_OF(0, 1, -1, 15, 512, 513, 16383, 32769, INT32_MAX, INT32_MIN, random());
}

static struct request *generate_open(void)
{
	struct request *request = request__new(PERFLEDGER_CMD_OPEN);
	struct session_options options = small_session();

	request__u32(request, PERFLEDGER_A_NR_COUNTERS, ANY_OF(1, 4, 4, PERFLEDGER_MAX_COUNTERS));
	request__u32(request, PERFLEDGER_A_FLAGS, options.flags);
	request__u32(request, PERFLEDGER_A_QUEUE_SIZE, options.queue_size);
	return request__u32(request, PERFLEDGER_A_TABLE_SIZE, options.table_size ?: 16);
}

static struct request *generate_attach(void)
{
	struct request *request = request__attach(one_in(4) ? odd_number() : 0);

	for (int i = below(one_in(50) ? PERFLEDGER_MAX_COUNTERS : 4); i > 0; i--)
		request__counter(request, one_in(8) ? below(PERFLEDGER_MAX_COUNTERS) : i - 1,
				 one_in(20) ? any_socket()->fd :
				 descriptors[below(one_in(3) ? nr_descriptors : 2)]);
	return request;
}

/* One that passes the policy. Pids and files are as often another's, or no one's. */
static struct request *generate(void)
{
	int cmd = PERFLEDGER_CMD_OPEN + below(PERFLEDGER_CMD_TAKE_FILE);

	switch (cmd) {
	case PERFLEDGER_CMD_OPEN:
		return generate_open();
	case PERFLEDGER_CMD_ATTACH:
		return generate_attach();
	case PERFLEDGER_CMD_READ:
		return one_in(2) ? request__new(cmd) :
				   request__put(request__new(cmd), PERFLEDGER_A_SNAPSHOT, "", 0);
	case PERFLEDGER_CMD_GET_MAPS:
		return request__u32(request__new(cmd), PERFLEDGER_A_PID,
				    ANY_OF(getpid(), getppid(), 2, odd_number()));
	case PERFLEDGER_CMD_TAKE_FILE:
		return request__u64(request__new(cmd), PERFLEDGER_A_FILE,
				    one_in(2) ? below(16) : odd_number());
	default:
		return request__new(cmd);
	}
}

/* Leaves it one whole message for this family, which the kernel must answer. */
static void damage(struct request *request)
{
	int size = request->header.nlmsg_len - NLMSG_LENGTH(GENL_HDRLEN);
	int64_t junk[] = { odd_number(), random(), random() };

	switch (below(size >= 4 ? 7 : 4)) {
	case 0:
		request->genl.cmd = one_in(4) ? random() : below(PERFLEDGER_CMD_MAX + 2);
		break;
	case 1:
		request->header.nlmsg_flags ^= ANY_OF(NLM_F_DUMP, NLM_F_ROOT, NLM_F_ECHO);
		request->header.nlmsg_flags |= NLM_F_ACK;
		break;
	case 2:
		request->header.nlmsg_len = NLMSG_ALIGN(request->header.nlmsg_len);
		request__put(request, below(PERFLEDGER_A_MAX + 2) | ANY_OF(0, 0, NLA_F_NESTED), junk,
			     ANY_OF(0, 1, 4, 4, 8, sizeof(junk)));
		break;
	case 3:
		request->header.nlmsg_len = NLMSG_HDRLEN + below(size + GENL_HDRLEN + 1);
		break;
	case 4:
		request->attrs[below(size)] ^= 1 << below(8);
		break;
	case 5:
		memcpy(request->attrs + 2 * below(size / 2), junk, 2);
		break;
	default:
		memcpy(request->attrs + 4 * below(size / 4), junk, 4);
	}
}

static const struct nlattr *last_attr(const struct request *request, int type)
{
	const struct nlattr *found = NULL;

	for_each_attr(attr, request->attrs, NLMSG_PAYLOAD(&request->header, GENL_HDRLEN))
		if ((attr->nla_type & NLA_TYPE_MASK) == type)
			found = attr;
	return found;
}

static bool works_without_session(int cmd)
{
	return cmd == PERFLEDGER_CMD_GET_TASKS || cmd == PERFLEDGER_CMD_GET_CGROUPS;
}

/* The model: a socket has a session once its nr_counters is set. */
static void take_success(struct session *session, const struct request *request)
{
	const struct nlattr *flags = last_attr(request, PERFLEDGER_A_FLAGS);

	if (works_without_session(request->genl.cmd))
		return;
	MUST(!session->nr_counters == (request->genl.cmd == PERFLEDGER_CMD_OPEN));
	if (request->genl.cmd == PERFLEDGER_CMD_OPEN) {
		session->nr_counters = attr__number(last_attr(request, PERFLEDGER_A_NR_COUNTERS), 4);
		session->flags = flags ? attr__number(flags, 4) : 0;
	} else if (request->genl.cmd == PERFLEDGER_CMD_READ) {
		audit_read(session, session->records, last_attr(request, PERFLEDGER_A_SNAPSHOT));
	} else if (request->genl.cmd == PERFLEDGER_CMD_TAKE_FILE) {
		MUST(fcntl(session->reply[PERFLEDGER_A_FD], F_GETFL) & O_PATH);
		TRY(close(session->reply[PERFLEDGER_A_FD]));
	}
}

static bool is_expected(const struct session *session, int cmd, int error)
{
	int nr_open = 1;	/* the witness */

	for (int i = 0; i < NR_SOCKETS; i++)
		nr_open += !!sockets[i]->nr_counters;
	if (cmd == PERFLEDGER_CMD_OPEN && nr_open == PERFLEDGER_MAX_SESSIONS)
		return error == EUSERS || (session->nr_counters && error == EEXIST);
	if (cmd == PERFLEDGER_CMD_OPEN)
		return error == (session->nr_counters ? EEXIST : 0);
	if (!session->nr_counters && !works_without_session(cmd))
		return error == ENOTCONN;
	if (cmd == PERFLEDGER_CMD_ATTACH)
		return !error || error == ENODEV || error == EBADF || error == EINVAL;
	if (cmd == PERFLEDGER_CMD_GET_MAPS)
		return !error || error == ESRCH || error == EBUSY;
	return !error || (cmd == PERFLEDGER_CMD_TAKE_FILE && error == ESTALE);
}

static uint32_t port_of(const struct session *session)
{
	struct sockaddr_nl address = {};

	TRY(getsockname(session->fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }));
	return address.nl_pid;
}

static void call_and_check(struct session *session)
{
	struct request *request = generate(), sent;
	int damages = one_in(2) ? 0 : 1 + below(3), error;

	for (int i = 0; i < damages && request->header.nlmsg_len >= NLMSG_LENGTH(GENL_HDRLEN); i++)
		damage(request);
	/* To name another session's port must make no difference. */
	if (one_in(4))
		request->header.nlmsg_pid = port_of(any_socket());
	sent = *request;

	error = session__call(session, request);
	MUST_BE(damages || is_expected(session, sent.genl.cmd, error), "command %d: errno %d: %s",
		sent.genl.cmd, error, session->error);
	MUST(error >= 0 && error < 256);
	verdicts[error]++;
	if (!error)
		take_success(session, &sent);
}

/* Neither waits for the replies nor looks at them. */
static void send_blindly(const struct session *session)
{
	struct request *request = generate();
	char buffer[PERFLEDGER_RECV_SIZE];

	if (one_in(4))
		damage(request);
	request->header.nlmsg_type = session->family;
	TRY(send(session->fd, request, request->header.nlmsg_len, 0));
	free(request);
	for (int i = below(3); i > 0; i--)
		recv(session->fd, buffer, ANY_OF(1, sizeof(buffer)), MSG_DONTWAIT);
}

static void close_in_a_dump(struct session **session)
{
	session__send(*session, request__typical(PERFLEDGER_CMD_GET_MAPS));
	for (int i = below(4); i > 0; i--)
		send_blindly(*session);
	TRY(close((*session)->fd));
	*session = session__connect();
}

static void take_turns(void)
{
	for (int i = 0; i < BATCH; i++) {
		call_and_check(any_socket());
		if (one_in(20))
			map_code(TRY(memfd_create("held", 0)));
		if (one_in(100))
			close_in_a_dump(&sockets[below(NR_SOCKETS)]);
	}
}

/* dup2() closes a socket under the other threads' requests. */
static void *race(void *unused)
{
	for (int i = 0; i < BATCH / NR_RACERS; i++) {
		const struct session *session = sockets[below(2)];

		send_blindly(session);
		if (one_in(30)) {
			int fresh = session__connect()->fd;

			TRY(dup2(fresh, session->fd));
			close(fresh);
		}
	}
	return NULL;
}

static void race_on_two_sockets(void)
{
	pthread_t threads[NR_RACERS];

	for (int i = 0; i < NR_RACERS; i++)
		MUST(!pthread_create(&threads[i], NULL, race, NULL));
	for (int i = 0; i < NR_RACERS; i++)
		MUST(!pthread_join(threads[i], NULL));
}

static void run_batch(int number, void (*body)(void))
{
	char *memory = map_anonymous(128 * PAGE, PROT_READ);

	/* So that a dump of this process takes more than one datagram. */
	for (int page = 0; page < 128; page += 2)
		TRY(mprotect(memory + page * PAGE, PAGE, PROT_RX));
	seed_random(number);
	open_descriptors();
	for (int i = 0; i < NR_SOCKETS; i++)
		sockets[i] = session__connect();
	body();
}

/* A session that minds its own business must not notice, and none but it may be left. */
static void run_batches(int count, void (*body)(void))
{
	struct session *witness = session__start(OPTIONS(.flags = THREADS | EXEC_MAPS));

	/* Or each batch's counters would patch the kernel's text, which is slow to emulate. */
	task_counter(0, PERF_COUNT_SW_PAGE_FAULTS);
	for (int i = 0; i < count; i++) {
		pid_t batch = CHILD(run_batch(i, body));

		child__reap(batch);
		MUST(SUM(session__read_past_exit(witness, batch), THREAD_COUNTS,
			 .pid = batch).counts[FAULTS] > 0);
		WAIT_UNTIL(module_users() == 1);
		if (i % 10 == 9 || i == count - 1)
			dprintf(STDOUT_FILENO, "# %d requests\n", (i + 1) * BATCH);
	}
}

TEST(get_the_answers_of_the_model)
{
	const int wanted[] = {
		0, EINVAL, ERANGE, EOPNOTSUPP, ENOTCONN, EEXIST, EUSERS, EBADF, ENODEV, ESRCH, ESTALE,
	};

	verdicts = map_fd(-1, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, 0);
	run_batches(LONG_FORM ? 200 : 3, take_turns);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		printf("# %6d %s\n", verdicts[wanted[i]], strerror(wanted[i]));
		EXPECT_LT(0, verdicts[wanted[i]]);
	}
}

TEST(race_with_each_other_and_with_close)
{
	run_batches(LONG_FORM ? 40 : 1, race_on_two_sockets);
}

TEST_HARNESS_MAIN
