# SPDX-License-Identifier: GPL-2.0
"""The collector's handling of races, from scripted events. user/source/replay.h has the format.

Times are written in milliseconds here. Each run starts at the first "status".
"""

import json
import os
import re
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

BUILD = Path(os.environ.get("PERFLEDGER_BUILD", Path(__file__).resolve().parents[2] / "build"))

ROOT = "cgroup time=1 id=1\n"
SHELL = "tid=10 start=1 comm=sh cgroup=1"
CODE = "len=0x1000 prot=5 cgroup=1"
A_OUT = f"{CODE} path=/replay/a inode=1 build_id=aa"
B_OUT = f"{CODE} path=/replay/b inode=2 build_id=bb"
STARTED = ROOT + f"""
    task time=1 {SHELL} parent=1
    map time=1 tid=10 addr=0x1000 {A_OUT}
    status time=2000
"""

FAULTS = "SELECT tid, comm, raw FROM thread_totals ORDER BY thread_id"
OTHER = "SELECT sum(raw) FROM balance WHERE kind = 'other'"
LOST = "SELECT kind, sum(amount) FROM lost GROUP BY kind"
# A sample's period identifies it.
SAMPLES = "SELECT period, comm, binary, file_offset FROM profile ORDER BY period"


class ReplayCase(unittest.TestCase):
    def run_replay(self, script, *target):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        text = re.sub(r"\b(time|start)=(\d+)", r"\1=\g<2>000000", script)
        (self.directory / "events").write_text(text)
        return subprocess.run([BUILD / "tools/replay", "events", "out.db", *(target or ["all"])],
                              cwd=self.directory, stderr=subprocess.PIPE, text=True, timeout=300,
                              env=os.environ | {"DEBUGINFOD_URLS": "", "G_SLICE": "always-malloc"})

    def replay(self, script, *target):
        result = self.run_replay(script, *target)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def assertRows(self, sql, *expected, part=0):
        with closing(sqlite3.connect(sorted(self.directory.glob("out*.db"))[part])) as db:
            self.assertEqual(db.execute(sql).fetchall(), list(expected))


class FirstCounts(ReplayCase):
    """A new thread's counts are stored in its own row."""

    NEW = "tid=11 pid=10 start=2100 comm=new"

    def setUp(self):
        self.replay(STARTED + f"""
            mkdir time=2050 id=2 parent=1 name=other
            fork time=2100 {self.NEW} cgroup=1 parent=10
            fork time=2200 tid=12 pid=10 start=2200 comm=short cgroup=1 parent=10
            exit time=2300 tid=12 pid=10 start=2200 comm=short
            counts tid=12 pid=10 start=2200 comm=short cgroup=1 counts=32
            counts {self.NEW} cgroup=1 counts=1
            counts {self.NEW} cgroup=2 counts=2
            counts {self.NEW} cgroup=1 cpu=1 counts=4
            status time=3000
            comm time=3100 tid=11 pid=10 start=2100 comm=renamed
            counts {self.NEW} cgroup=1 counts=8
            status time=4000
        """)

    def report(self):
        return subprocess.run([BUILD / "perfledger", "report", "out.db", "--by", "thread",
                               "--intervals", "--format", "json"], cwd=self.directory, text=True,
                              capture_output=True)

    def test_they_outlast_a_change_of_the_row_and_count_once(self):
        self.assertRows("SELECT interval, comm, cgroup, raw FROM event_counts ORDER BY 1, 2, 3",
                        (1, "renamed", "/", 5), (1, "renamed", "/other", 2), (1, "short", "/", 32),
                        (2, "renamed", "/", 8))
        self.assertRows("SELECT count(*) FROM counts", (2,))
        rows = json.loads(self.report().stdout)["rows"]
        self.assertEqual(sorted((row["counts"]["page-faults"], row["tid"], row["interval"])
                                for row in rows), [(2, 11, 1), (5, 11, 1), (8, 11, 2), (32, 12, 1)])

    def test_a_missing_row_is_noticed(self):
        with closing(sqlite3.connect(self.directory / "out.db")) as db:
            db.executescript("DELETE FROM threads WHERE tid = 12")
        self.assertIn("rows are missing", self.report().stderr)


class Threads(ReplayCase):
    def test_a_birth_after_its_counts_completes_the_same_row(self):
        self.replay(STARTED + """
            counts tid=11 start=2500 comm=sh cgroup=1 counts=3
            status time=3000
            fork time=2500 tid=11 start=2500 comm=sh cgroup=1 parent=10
            counts tid=11 start=2500 comm=sh cgroup=1 counts=4
            status time=4000
        """)
        self.assertRows(FAULTS, (11, "sh", 7))
        self.assertRows("SELECT t.origin, p.tid FROM tasks t JOIN tasks p"
                        " ON p.thread_id = t.parent_id", ("forked", 10))

    def test_counts_in_the_middle_of_exec_get_the_new_name(self):
        self.replay(STARTED + f"""
            counts {SHELL} counts=1
            counts {SHELL} exec=1 counts=2
            status time=3000
            exec time=3001 tid=10 start=1 exec=1 comm=ls cgroup=1
            counts tid=10 start=1 exec=1 comm=ls cgroup=1 counts=4
            status time=4000
        """)
        self.assertRows(FAULTS, (10, "sh", 1), (10, "ls", 6))

    def test_a_program_is_still_charged_just_after_its_exec(self):
        self.replay(STARTED + f"""
            counts {SHELL} counts=1
            exec time=2999 tid=10 start=1 exec=1 comm=ls cgroup=1
            status time=3000
            counts {SHELL} counts=2
            status time=4000
        """)
        self.assertRows(FAULTS, (10, "sh", 3))

    def test_a_reused_tid_is_a_new_row(self):
        self.replay(STARTED + """
            fork time=2100 tid=11 start=2100 comm=first cgroup=1 parent=10
            exit time=2200 tid=11 start=2100 comm=first
            fork time=2300 tid=11 start=2300 comm=second cgroup=1 parent=10
            exit time=2400 tid=11 start=2300 comm=second
            fork time=2500 tid=11 pid=10 start=2500 comm=third cgroup=1 parent=10
            counts tid=11 pid=10 start=2500 comm=third cgroup=1 counts=3
            counts tid=11 start=2300 comm=second cgroup=1 counts=2
            counts tid=11 start=2100 comm=first cgroup=1 counts=1
            status time=3000
        """)
        self.assertRows(FAULTS, (11, "first", 1), (11, "second", 2), (11, "third", 3))
        self.assertRows("SELECT comm, pid, end_s FROM tasks WHERE tid = 11 ORDER BY thread_id",
                        ("first", 11, 0.2), ("second", 11, 0.4), ("third", 10, None))

    def test_a_stranger_that_reuses_a_followed_pid_is_not_followed(self):
        self.replay(STARTED + """
            fork time=2100 tid=11 start=2100 comm=child cgroup=1 parent=10
            exit time=2200 tid=11 start=2100 comm=child
            fork time=2300 tid=11 start=2300 comm=stranger cgroup=1 parent=1
            counts tid=11 start=2300 comm=stranger cgroup=1 counts=2
            counts tid=11 start=2100 comm=child cgroup=1 counts=1
            status time=3000
        """, "pid", "10")
        self.assertRows(FAULTS, (11, "child", 1))
        self.assertRows(OTHER, (2,))

    def test_a_dying_leader_keeps_its_last_slice(self):
        """A thread that execs swaps tids with the leader, which may yet run under the other tid."""
        self.replay(STARTED + f"""
            fork time=2100 tid=11 pid=10 start=2100 comm=worker cgroup=1 parent=10
            exit time=2200 tid=11 pid=10 start=1 comm=sh
            exec time=2201 tid=10 start=1 exec=1 comm=ls cgroup=1
            counts {SHELL} counts=1
            counts tid=11 pid=10 start=1 comm=sh cgroup=1 counts=2
            counts tid=11 pid=10 start=2100 comm=worker cgroup=1 counts=4
            counts tid=10 start=1 exec=1 comm=ls cgroup=1 counts=8
            status time=3000
        """)
        self.assertRows(FAULTS, (10, "sh", 3), (11, "worker", 4), (10, "ls", 8))

    def test_a_queued_rename_does_not_undo_a_later_dump(self):
        self.replay(ROOT + """
            task time=1500 tid=10 start=1 comm=newest cgroup=1 parent=1
            comm time=1400 tid=10 start=1 comm=older
            status time=2000
            counts tid=10 start=1 comm=newest cgroup=1 counts=1
            status time=3000
        """)
        self.assertRows(FAULTS, (10, "newest", 1))

    def test_every_rename_is_kept(self):
        self.replay(STARTED + """
            comm time=2100 tid=10 start=1 comm=a
            comm time=2200 tid=10 start=1 comm=b
            comm time=2300 tid=10 start=1 comm=c
            status time=3000
        """)
        self.assertRows("SELECT time_s, old_comm, new_comm FROM name_changes ORDER BY time_s",
                        (0.1, "sh", "a"), (0.2, "a", "b"), (0.3, "b", "c"))

    def test_a_command_is_followed_from_its_exec(self):
        self.replay(ROOT + f"""
            status time=2000
            exec time=2100 tid=10 start=1 exec=1 comm=make cgroup=1
            fork time=2200 tid=11 start=2200 exec=1 comm=make cgroup=1 parent=10
            counts {SHELL} counts=1
            counts tid=10 start=1 exec=1 comm=make cgroup=1 counts=2
            counts tid=11 start=2200 exec=1 comm=make cgroup=1 counts=4
            status time=3000
        """, "command", "10")
        self.assertRows(FAULTS, (10, "make", 2), (11, "make", 4))
        self.assertRows(OTHER, (1,))


class LostRecords(ReplayCase):
    def test_a_resync_finds_missed_descendants_and_exits(self):
        self.replay(STARTED + f"""
            fork time=2100 tid=11 start=2100 comm=gone cgroup=1 parent=10
            counts tid=11 start=2100 comm=gone cgroup=1 counts=1
            counts tid=12 start=2200 comm=child cgroup=1 counts=2
            status time=3000 lost_task=3

            task time=3001 {SHELL} parent=1
            task time=3001 tid=13 start=2300 comm=grandchild cgroup=1 parent=12
            task time=3001 tid=12 start=2200 comm=child cgroup=1 parent=10
            task time=3001 tid=14 start=2400 comm=stranger cgroup=1 parent=1
            map time=3002 tid=13 addr=0x1000 {B_OUT}
            map time=3002 tid=14 addr=0x1000 {B_OUT}
            counts tid=12 start=2200 comm=child cgroup=1 counts=4
            counts tid=13 start=2300 comm=grandchild cgroup=1 counts=8
            counts tid=14 start=2400 comm=stranger cgroup=1 counts=16
            status time=4000 lost_task=3
        """, "pid", "10")
        self.assertRows(FAULTS, (11, "gone", 1), (12, "child", 4), (13, "grandchild", 8))
        self.assertRows(OTHER, (18,))
        self.assertRows(LOST, ("task_records", 3))
        self.assertRows("SELECT comm, end_s FROM tasks WHERE end_s", ("gone", 1.0))
        self.assertRows("SELECT pid, path FROM maps", (10, "/replay/a"), (13, "/replay/b"))

    def test_a_mapping_of_an_unknown_process_is_a_loss(self):
        self.replay(STARTED + f"mmap time=2100 tid=11 addr=0x1000 {B_OUT}\nstatus time=3000")
        self.assertRows(LOST, ("mmap_records", 1))

    def test_a_resync_names_missed_cgroups_and_notices_removals(self):
        self.replay(STARTED + """
            mkdir time=2100 id=2 parent=1 name=gone
            status time=3000 lost_cgroup=2
            cgroup time=3001 id=1
            cgroup time=3001 id=3 parent=1 name=missed
            counts tid=10 start=1 comm=sh cgroup=3 counts=1
            status time=4000 lost_cgroup=2
        """)
        self.assertRows("SELECT path, removed_ns FROM cgroups ORDER BY id",
                        ("/", None), ("/gone", 3_000_000_000), ("/missed", None))
        self.assertRows(LOST, ("cgroup_records", 2))

    def test_a_file_that_cannot_be_taken_is_one_loss(self):
        held = f"{CODE} inode=3 token=1 size=10 flags=2 build_id_status=3"
        self.replay(STARTED + f"""
            mmap time=2100 tid=10 addr=0x2000 path=/replay/c {held}
            mmap time=2200 tid=10 addr=0x3000 path=/replay/link {held}
            sample time=2300 tid=10 ip=0x2001 period=1
            status time=3000
            mmap time=3100 tid=10 addr=0x4000 path=/replay/c {held}
            status time=4000
        """)
        self.assertRows(LOST, ("files", 1))
        self.assertRows("SELECT path, status FROM maps WHERE inode = 3 ORDER BY time_s",
                        *((f"/replay/{name}", "unreadable") for name in ("c", "link", "c")))
        self.assertRows("SELECT binary, why_unnamed FROM profile", ("/replay/c", "unreadable"))


class Samples(ReplayCase):
    def test_each_meets_the_mappings_of_its_time(self):
        self.replay(STARTED + f"""
            sample time=2900 tid=11 ip=0x1004 period=4
            sample time=2100 tid=10 ip=0x1001 period=1
            sample time=2400 tid=10 ip=0x1002 period=2
            sample time=2400 tid=11 ip=0x1003 period=3
            fork time=2200 tid=11 start=2200 comm=child cgroup=1 parent=10
            mmap time=2300 tid=10 addr=0x1000 offset=0x100 {B_OUT}
            exec time=2500 tid=11 start=2200 exec=1 comm=ls cgroup=1
            status time=3000
        """)
        self.assertRows(SAMPLES, (1, "sh", "/replay/a", 1), (2, "sh", "/replay/b", 0x102),
                        (3, "child", "/replay/a", 3), (4, "ls", "[unknown]", 0x1004))

    def test_a_reused_tid_splits_its_samples(self):
        self.replay(STARTED + """
            fork time=2100 tid=11 start=2100 comm=first cgroup=1 parent=10
            sample time=2150 tid=11 ip=0x1001 period=1
            exit time=2200 tid=11 start=2100 comm=first
            fork time=2300 tid=11 start=2300 comm=second cgroup=1 parent=10
            sample time=2350 tid=11 ip=0x1002 period=2
            counts tid=11 start=2100 comm=first cgroup=1 counts=1
            sample time=2999 tid=11 ip=0x1003 period=3
            status time=3000
        """)
        self.assertRows(SAMPLES, (1, "first", "/replay/a", 1), (2, "second", "/replay/a", 2),
                        (3, "second", "/replay/a", 3))

    def test_none_is_resolved_between_a_loss_and_the_resync(self):
        self.replay(STARTED + f"""
            sample time=2100 tid=10 ip=0x1001 period=1
            comm time=2200 {SHELL}
            sample time=2300 tid=10 ip=0x1002 period=2
            status time=3000 lost_mmap=1
            map time=3001 tid=10 addr=0x1000 {B_OUT}
            sample time=3100 tid=10 ip=0x1003 period=3
            status time=4000 lost_mmap=1
        """)
        self.assertRows(SAMPLES, (1, "sh", "/replay/a", 1), (2, "sh", "[unknown]", 0x1002),
                        (3, "sh", "/replay/b", 3))

    def test_a_process_that_enters_the_cgroup_has_its_samples_wait_for_a_dump(self):
        self.replay("cgroup time=1 id=2 parent=1 name=job\n" + STARTED + f"""
            sample time=2100 tid=10 cgroup=2 ip=0x1001 period=1
            sample time=2200 tid=10 cgroup=1 ip=0x1002 period=2
            status time=3000
            map time=3001 tid=10 addr=0x1000 {A_OUT}
            status time=4000
        """, "cgroup", "/job")
        self.assertRows(SAMPLES, (1, "sh", "/replay/a", 1))

    def test_callers_end_at_the_first_that_is_unmapped(self):
        user = 2**64 - 512
        self.replay(STARTED + f"""
            sample time=2100 tid=10 ip=0x1001 period=1 callchain={user},0x1001,0x1021,0x9,0x1031
            status time=3000
        """)
        self.assertRows("SELECT binary, file_offset FROM stacks ORDER BY depth",
                        ("/replay/a", 1), ("/replay/a", 0x20), ("[unknown]", 0))

    def test_one_program_in_two_containers_is_one_binary(self):
        held = f"{CODE} path=/replay/c build_id=cc size=10 mtime=5 flags=2"
        self.replay(STARTED + f"""
            mmap time=2100 tid=10 addr=0x2000 inode=3 token=1 {held}
            mmap time=2200 tid=10 addr=0x3000 inode=4 token=2 {held}
            sample time=2300 tid=10 ip=0x2001 period=1
            sample time=2400 tid=10 ip=0x3001 period=2
            status time=3000
        """)
        self.assertRows("SELECT binary, build_id, samples FROM profile", ("/replay/c", "cc", 2))
        self.assertRows("SELECT inode FROM maps WHERE build_id = 'cc'", (3,), (4,))

    def test_each_part_stands_alone(self):
        self.replay(STARTED + f"""
            sample time=2100 tid=10 ip=0x1001 period=1
            counts {SHELL} counts=1
            status time=3000
            map time=3001 tid=10 addr=0x1000 {A_OUT}
            sample time=3100 tid=10 ip=0x1002 period=2
            counts {SHELL} counts=2
            status time=4000
        """, "all", "rotate")
        for part, n in enumerate((1, 2)):
            self.assertRows("SELECT comm, cgroup, raw FROM thread_totals", ("sh", "/", n),
                            part=part)
            self.assertRows("SELECT path, build_id FROM maps", ("/replay/a", "aa"), part=part)
            self.assertRows("SELECT comm, binary, file_offset, why_unnamed FROM profile",
                            ("sh", "/replay/a", n, "unreadable"), part=part)


class Format(ReplayCase):
    def test_mistakes_are_named(self):
        for script, message in (("# no\nfrok tid=1", "line 2: 'frok' is no type"),
                                ("fork ip=1", "line 1: 'ip=1' is no field of 'fork'"),
                                ("fork tid=x", "line 1: 'tid=x' is no field .* bad value"),
                                ("fork tid=1", "ends without a 'status'")):
            result = self.run_replay(script)
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, message)
