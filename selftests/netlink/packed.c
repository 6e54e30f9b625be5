// SPDX-License-Identifier: GPL-2.0
/* Packed records, against the nests that a second session gets of the same work. */
#include "lib/harness.h"
#include "lib/mapping.h"

#define FLAGS	(THREADS | EXEC_MAPS | DATA_MAPS | WITH_TICKS)
#define PAGES	300

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static void must_be_same(const struct records *packed, const struct records *nests, bool with_time)
{
	MUST_BE(packed->nr == nests->nr && nests->nr, "%d records, not %d", packed->nr, nests->nr);
	for (int i = 0; i < nests->nr; i++) {
		const struct record *a = packed->at[i], *b = nests->at[i];

		MUST(a->is_packed && !b->is_packed);
		MUST(a->present == b->present && (!with_time || a->time == b->time));
		MUST(a->tid == b->tid && a->pid == b->pid && a->start_time == b->start_time);
		MUST(a->exec_id == b->exec_id && a->cgroup == b->cgroup && same_text(a->comm, b->comm));
		MUST(a->parent_pid == b->parent_pid && a->parent_tid == b->parent_tid);
		MUST(a->wait_status == b->wait_status);
		MUST(a->addr == b->addr && a->len == b->len && a->offset == b->offset);
		MUST(a->prot == b->prot && a->map_flags == b->map_flags && same_text(a->path, b->path));
		MUST(a->dev_major == b->dev_major && a->dev_minor == b->dev_minor);
		MUST(a->inode == b->inode && a->size == b->size && a->mtime == b->mtime);
		MUST(a->digest == b->digest && a->build_id_status == b->build_id_status);
		MUST(a->build_id_len == b->build_id_len);
		MUST(!a->build_id_len || !memcmp(a->build_id, b->build_id, a->build_id_len));
	}
}

#define MUST_BE_SAME(packed, nests, with_time, ...) \
	must_be_same(SELECT(packed, __VA_ARGS__), SELECT(nests, __VA_ARGS__), with_time)

TEST(a_process_has_the_same_records)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS | PACKED));
	struct session *other = session__start(OPTIONS(.flags = FLAGS));
	pid_t child = STEPS("name=fifteen-letters", text("touch=%d", PAGES));
	struct records *packed, *nests;

	child__reap(child);
	packed = session__read_past_exit(session, child);
	nests = session__read_past_exit(other, child);
	MUST_BE_SAME(packed, nests, true, FORK, .pid = child);
	MUST_BE_SAME(packed, nests, true, EXEC, .pid = child);
	MUST_BE_SAME(packed, nests, true, RENAME, .pid = child);
	MUST_BE_SAME(packed, nests, true, MMAP, .pid = child);
	MUST_BE_SAME(packed, nests, true, EXIT, .pid = child);

	EXPECT_TRUE(records__last(SELECT(packed, THREAD_COUNTS, .pid = child))->is_packed);
	EXPECT_LE(PAGES, SUM(packed, THREAD_COUNTS, .pid = child).counts[FAULTS]);
	EXPECT_EQ(SUM(nests, THREAD_COUNTS, .pid = child).counts[FAULTS],
		  SUM(packed, THREAD_COUNTS, .pid = child).counts[FAULTS]);
}

TEST(dumps_are_the_same)
{
	struct session *session = session__new(OPTIONS(.flags = FLAGS | PACKED));
	struct session *other = session__new(OPTIONS(.flags = FLAGS));
	pid_t child = CHILD(map_code(create_file("/tmp/packed", "no build id", 11)); raise(SIGSTOP));

	child__wait_stopped(child);
	unlink("/tmp/packed");
	MUST_BE_SAME(session__dump(session, PERFLEDGER_CMD_GET_TASKS),
		     session__dump(other, PERFLEDGER_CMD_GET_TASKS), false, TASK, .pid = child);
	ASSERT_EQ(0, session__get_maps(session, child));
	ASSERT_EQ(0, session__get_maps(other, child));
	MUST_BE_SAME(session->records, other->records, false, MMAP);
	EXPECT_TRUE(HAS(ONLY(session->records, MMAP, .path = "/tmp/packed (deleted)"), DIGEST));
	child__kill(child);
}

/* Each round takes several replies, and the rounds together wrap the queue many times. */
TEST(no_record_is_lost_between_replies_or_at_the_wrap)
{
	struct session *session = session__new(OPTIONS(.flags = EXEC_MAPS | PACKED,
						       .queue_size = 256 << 10));

	for (int round = 0; round < 8; round++) {
		map_many(1000 + round);
		EXPECT_EQ(1000 + round, COUNT(session__read(session), MMAP, .pid = getpid()));
	}
}

TEST(counts_with_waits_stay_nests)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS | WITH_WAITS | PACKED));
	struct records *own = SELECT(session__snapshot(session), THREAD_COUNTS, .tid = getpid());

	EXPECT_TRUE(HAS(records__last(own), WAITS));
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
