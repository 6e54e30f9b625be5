// SPDX-License-Identifier: GPL-2.0
/* The family, OPEN, and what all requests have in common. */
#include "lib/harness.h"

static int open_with(struct session *session, int attr, uint32_t value)
{
	struct request *request = request__new(PERFLEDGER_CMD_OPEN);

	if (attr != PERFLEDGER_A_NR_COUNTERS)
		request__u32(request, PERFLEDGER_A_NR_COUNTERS, 1);
	return session__call(session, request__u32(request, attr, value));
}

/* Which of the two a value out of range gets is netlink's choice. */
static bool is_invalid(int error)
{
	return error == EINVAL || error == ERANGE;
}

TEST(family_has_its_version_and_no_multicast)
{
	struct session *session = session__connect();

	EXPECT_EQ(PERFLEDGER_FAMILY_VERSION, session->version);
	EXPECT_FALSE(session->has_multicast);
}

TEST(reply_has_the_defaults)
{
	int64_t *reply = session__new(OPTIONS())->reply;

	EXPECT_WITHIN(PERFLEDGER_MIN_QUEUE_SIZE, PERFLEDGER_MAX_QUEUE_SIZE,
		      reply[PERFLEDGER_A_QUEUE_SIZE]);
	EXPECT_WITHIN(PERFLEDGER_MIN_TABLE_SIZE, PERFLEDGER_MAX_TABLE_SIZE,
		      reply[PERFLEDGER_A_TABLE_SIZE]);
	EXPECT_EQ(0, reply[PERFLEDGER_A_HIERARCHY]);
}

TEST(queue_size_is_rounded_down)
{
	int64_t *reply = session__new(OPTIONS(.queue_size = 131071, .table_size = 64))->reply;

	EXPECT_EQ(65536, reply[PERFLEDGER_A_QUEUE_SIZE]);
	EXPECT_EQ(64, reply[PERFLEDGER_A_TABLE_SIZE]);
}

TEST(largest_table_is_granted)
{
	struct session *session = session__new(OPTIONS(.table_size = PERFLEDGER_MAX_TABLE_SIZE));

	EXPECT_EQ(PERFLEDGER_MAX_TABLE_SIZE, session->reply[PERFLEDGER_A_TABLE_SIZE]);
}

TEST(sessions_share_a_quarter_of_the_memory)
{
	struct session_options largest = {
		.nr_counters = PERFLEDGER_MAX_COUNTERS,
		.queue_size = PERFLEDGER_MAX_QUEUE_SIZE,
		.table_size = PERFLEDGER_MAX_TABLE_SIZE,
	};
	int64_t counts = 2LL * nr_cpus() * largest.table_size * largest.nr_counters * sizeof(int64_t);
	struct session *session = session__connect();

	if (largest.queue_size + counts <= sysconf(_SC_PHYS_PAGES) * PAGE / 4)
		SKIP(return, "the largest session fits this much memory");
	EXPECT_EQ(ENOMEM, session__open(session, largest));
	EXPECT_NE(NULL, strstr(session->error, "quarter"));
	EXPECT_EQ(0, session__open(session, OPTIONS()));
}

TEST(values_out_of_range_are_refused)
{
	static const uint32_t cases[][2] = {
		{ PERFLEDGER_A_NR_COUNTERS, 0 },
		{ PERFLEDGER_A_NR_COUNTERS, PERFLEDGER_MAX_COUNTERS + 1 },
		{ PERFLEDGER_A_QUEUE_SIZE, PERFLEDGER_MIN_QUEUE_SIZE - 1 },
		{ PERFLEDGER_A_QUEUE_SIZE, PERFLEDGER_MAX_QUEUE_SIZE + 1 },
		{ PERFLEDGER_A_TABLE_SIZE, PERFLEDGER_MIN_TABLE_SIZE - 1 },
		{ PERFLEDGER_A_TABLE_SIZE, PERFLEDGER_MAX_TABLE_SIZE + 1 },
		{ PERFLEDGER_A_FLAGS, 1U << 31 },
	};
	struct session *session = session__connect();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_TRUE(is_invalid(open_with(session, cases[i][0], cases[i][1])))
			TH_LOG("attribute %u, value %u", cases[i][0], cases[i][1]);
		EXPECT_STRNE("", session->error);
	}
	EXPECT_EQ(0, session__open(session, OPTIONS()));
}

TEST(second_open_is_refused_and_harmless)
{
	struct session *session = session__start(OPTIONS());

	EXPECT_REFUSED(EEXIST, session, session__open(session, OPTIONS(.nr_counters = 9)));
	EXPECT_LT(0, SUM(session__snapshot(session), CPU_COUNTS).counts[CLOCK]);
}

TEST(all_but_listings_need_a_session_on_this_socket)
{
	struct session *session = session__connect();

	session__new(OPTIONS());
	for (int cmd = PERFLEDGER_CMD_ATTACH; cmd <= PERFLEDGER_CMD_TAKE_FILE; cmd++) {
		int err = session__call(session, request__typical(cmd));

		if (cmd == PERFLEDGER_CMD_GET_TASKS || cmd == PERFLEDGER_CMD_GET_CGROUPS) {
			EXPECT_EQ(0, err);
			continue;
		}
		EXPECT_REFUSED(ENOTCONN, session, err);
	}
}

TEST(required_attributes_are_required)
{
	struct session *session = session__connect();

	EXPECT_EQ(EINVAL, session__call(session, request__new(PERFLEDGER_CMD_OPEN)));
	ASSERT_EQ(0, session__open(session, OPTIONS()));
	EXPECT_EQ(EINVAL, session__call(session, request__new(PERFLEDGER_CMD_ATTACH)));
	EXPECT_EQ(EINVAL, session__call(session, request__new(PERFLEDGER_CMD_GET_MAPS)));
	EXPECT_EQ(EINVAL, session__call(session, request__new(PERFLEDGER_CMD_TAKE_FILE)));
}

TEST(unknown_attributes_are_refused)
{
	struct session *session = session__connect();

	for (int cmd = PERFLEDGER_CMD_OPEN; cmd <= PERFLEDGER_CMD_TAKE_FILE; cmd++) {
		struct request *request = request__typical(cmd);

		request__u32(request, PERFLEDGER_A_MAX + 1, 0);
		EXPECT_EQ(EINVAL, session__call(session, request))
			TH_LOG("command %d", cmd);
		if (cmd == PERFLEDGER_CMD_OPEN)
			ASSERT_EQ(0, session__open(session, OPTIONS()));
	}
}

TEST(attributes_of_the_wrong_size_are_refused)
{
	struct request *request = request__new(PERFLEDGER_CMD_OPEN);

	request__put(request, PERFLEDGER_A_NR_COUNTERS, "\1", 1);
	EXPECT_TRUE(is_invalid(session__call(session__connect(), request)));
}

TEST(unknown_commands_are_refused)
{
	struct session *session = session__new(OPTIONS());

	EXPECT_EQ(EOPNOTSUPP, session__call(session, request__new(PERFLEDGER_CMD_UNSPEC)));
	EXPECT_EQ(EOPNOTSUPP, session__call(session, request__new(PERFLEDGER_CMD_WAKE)));
	EXPECT_EQ(EOPNOTSUPP, session__call(session, request__new(PERFLEDGER_CMD_MAX + 1)));
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
