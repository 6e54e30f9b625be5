// SPDX-License-Identifier: GPL-2.0
/* WAKE. The one for a CPU that came online is in hotplug.c. */
#include <sys/socket.h>

#include "lib/harness.h"
#include "lib/mapping.h"

/* Long enough for a WAKE that was on its way. Too short a wait could only miss a fault. */
#define QUIET (100 * MSEC)

TEST(not_for_a_few_records)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS | EXEC_MAPS));

	map_many(3);
	run_thread("few", 1);
	EXPECT_FALSE(session__is_readable(session, QUIET));
}

TEST(once_for_each_filling_of_the_queue)
{
	struct session *session = session__start(OPTIONS(.flags = EXEC_MAPS,
							 .queue_size = PERFLEDGER_MIN_QUEUE_SIZE));

	session->wakes = 0;
	for (int round = 1; round <= 2; round++) {
		map_many(500);
		session__receive(session);
		map_many(500);
		EXPECT_FALSE(session__is_readable(session, QUIET));
		EXPECT_EQ(round, session->wakes);
		EXPECT_EQ(0, session->snapshot_wakes);
		session__read(session);
	}
}

TEST(before_the_queue_is_full)
{
	struct session *session = session__start(OPTIONS(.flags = EXEC_MAPS,
							 .queue_size = PERFLEDGER_MIN_QUEUE_SIZE));
	int room;

	map_many(1000);
	session__receive(session);
	room = COUNT(session__read(session), MMAP);

	map_many(room * 9 / 10);
	session->wakes = 0;
	session__receive(session);
	EXPECT_EQ(1, session->wakes);
}

TEST(for_a_held_file_and_only_to_its_session)
{
	struct session *session = session__start(OPTIONS(.flags = EXEC_MAPS));
	struct session *other = session__start(OPTIONS(.flags = THREADS));

	map_code(TRY(memfd_create("held", 0)));
	session__receive(session);
	EXPECT_EQ(1, session->wakes);
	EXPECT_EQ(0, session->snapshot_wakes);
	EXPECT_FALSE(session__is_readable(other, QUIET));
}

TEST(asks_for_a_snapshot_before_the_table_is_full)
{
	struct session *session;

	pin_to(0);
	session = session__start(OPTIONS(.flags = THREADS, .table_size = 256));
	for (int i = 0; i < 220; i++)
		run_thread("crowd", 0);
	session__receive(session);
	EXPECT_EQ(1, session->snapshot_wakes);
	EXPECT_EQ(0, records__cpu(session__snapshot(session), 0)->unattributed_slices);
}

TEST(asks_for_a_snapshot_after_asking_for_a_read)
{
	struct session *session;

	pin_to(0);
	session = session__start(OPTIONS(.flags = THREADS | EXEC_MAPS, .table_size = 32));
	map_code(TRY(memfd_create("held", 0)));
	session__receive(session);
	for (int i = 0; i < 32; i++)
		run_thread("crowd", 0);
	session__receive(session);
	EXPECT_EQ(1, session->snapshot_wakes);
}

TEST(is_sent_again_once_the_socket_has_room)
{
	struct session *session = session__start(OPTIONS(.flags = EXEC_MAPS));
	struct request *refused = request__new(PERFLEDGER_CMD_TAKE_FILE);
	struct request reply = {};

	TRY(setsockopt(session->fd, SOL_SOCKET, SO_RCVBUF, &(int){ 0 }, sizeof(int)));
	refused->header.nlmsg_type = session->family;
	for (int i = 0; i < 32; i++)
		TRY(send(session->fd, refused, refused->header.nlmsg_len, 0));
	map_code(TRY(memfd_create("held", 0)));
	usleep(QUIET / 1000);

	while (reply.header.nlmsg_type != session->family) {
		ASSERT_TRUE(session__is_readable(session, PATIENCE));
		MUST(recv(session->fd, &reply, sizeof(reply), 0) > 0 || errno == ENOBUFS);
	}
	EXPECT_EQ(PERFLEDGER_CMD_WAKE, reply.genl.cmd);
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
