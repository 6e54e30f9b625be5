# SPDX-License-Identifier: GPL-2.0
"""Waits, from scripted events to every view. Times are written in milliseconds here."""

import glob
import json
import sqlite3
import subprocess
from contextlib import closing

from host_cli import BUILD, RecordingCase

MS = 10**6
STATES = ["runnable", "sleeping", "io", "uninterruptible", "stopped", "unknown"]
PREEMPTED, QUEUED, THREAD, TIMER, IRQ = range(5)
SERVER = "tid=10 start=1 comm=server cgroup=2"
IDLER = "tid=20 start=1 comm=idler cgroup=3"
START = f"""
    cgroup time=1 id=1
    cgroup time=1 id=2 parent=1 name=service
    cgroup time=1 id=3 parent=1 name=neighbour
    task time=1 {SERVER} parent=1
    task time=1 {IDLER} parent=1
    status time={1000 * MS}
"""


def waits(on_cpu=0, delays=(), **times):
    """The array of a record. Each of the delays is one wait for a CPU."""
    times["runnable"] = times.get("runnable", 0) + sum(delays)
    parts = [round(times.get(state, 0) * MS) for state in STATES]
    buckets = [0] * 24
    for delay in delays:
        buckets[min((round(delay * MS) >> 10).bit_length(), 23)] += 1
    array = [*parts, sum(parts) + on_cpu * MS, len(delays), round(max(delays, default=0) * MS)]
    return "waits=" + ",".join(map(str, array + buckets))


def ran(thread, on_cpu, **times):
    return (f"counts {thread} runtime={on_cpu * MS} {waits(on_cpu, **times)}\n"
            f"cpu runtime={on_cpu * MS}")


def open_wait(thread, **times):
    return f"open_wait {thread} {waits(**times)}"


def cause(why, state, count, time, by=""):
    return (f"cause {SERVER} cause={why} state={STATES.index(state)} count={count} "
            f"duration={time * MS} {by}")


class WaitsCase(RecordingCase):
    def replay(self, *intervals, target=("all",), output="perfledger.db"):
        """Each interval is a list of lines, and lasts one second."""
        with open("events", "w") as script:
            script.write(START)
            for number, lines in enumerate(intervals, 2):
                print(*lines, f"status time={number * 1000 * MS}", sep="\n", file=script)
        subprocess.run([BUILD / "tools/replay", "events", output, *target], check=True)

    def sql(self, query):
        with closing(sqlite3.connect("perfledger.db")) as db:
            return db.execute(query).fetchall()

    def row(self, comm, *args):
        rows = self.json("report", "--by", "comm", *args)["rows"]
        return next(row for row in rows if row["comm"] == comm)


class IdleThreads(WaitsCase):
    ASLEEP = [open_wait(IDLER, sleeping=1000)]
    STORY = [ASLEEP, ASLEEP, [open_wait(IDLER, sleeping=400), open_wait(IDLER, sleeping=600)],
             [ran(IDLER, 100, sleeping=300), open_wait(IDLER, stopped=600)],
             [open_wait(IDLER, stopped=1000)], [open_wait(IDLER, io=1000)], [], ASLEEP]
    # On a CPU, sleeping, stopped and in I/O.
    EXPECTED = [(0, 1000, 0, 0)] * 3 + [(100, 300, 600, 0), (0, 0, 1000, 0), (0, 0, 0, 1000), None,
                                        (0, 1000, 0, 0)]

    @staticmethod
    def times(row):
        return tuple(value // MS for value in (row["on_cpu_ns"], *(
            row["waits"][f"{state}_ns"] for state in ("sleeping", "stopped", "io"))))

    def test_a_thread_that_never_runs_has_a_row_and_no_stored_counts(self):
        self.replay(*[self.ASLEEP] * 50)
        self.assertEqual(self.times(self.row("idler")), (0, 50000, 0, 0))
        self.assertEqual(self.sql("SELECT count(*) FROM counts"), [(0,)])
        self.assertEqual(self.sql("SELECT count(*) FROM idle_threads"), [(1,)])

    def test_every_span_of_intervals_has_its_own_part(self):
        self.replay(*self.STORY)
        for first, end in [(0, 8), (1, 2), (2, 5), (4, 6), (5, 8), (7, 8)]:
            parts = [times for times in self.EXPECTED[first:end] if times]
            row = self.row("idler", "--time", f"{first + 0.1},{end - 0.1}")
            self.assertEqual(self.times(row), tuple(map(sum, zip(*parts))), (first, end))
            self.assertEqual(row["waits"]["lifetime_ns"], len(parts) * 1000 * MS)

    def test_intervals_and_sql_agree(self):
        self.replay(*self.STORY)
        expected = [(number, *times) for number, times in enumerate(self.EXPECTED, 1) if times]
        rows = self.json("report", "--by", "comm", "--intervals")["rows"]
        self.assertEqual([(row["interval"], *self.times(row)) for row in rows], expected)
        self.assertEqual(self.sql(f"SELECT interval, on_cpu_ns / {MS}, sleeping_ns / {MS}, "
                                  f"stopped_ns / {MS}, io_ns / {MS} FROM stats ORDER BY 1"),
                         expected)

    def test_each_rotated_part_stands_alone(self):
        self.replay(*[self.ASLEEP] * 3, target=("all", "rotate"), output="part.db")
        parts = sorted(glob.glob("part*.db"))
        for part in parts:
            with closing(sqlite3.connect(part)) as db, db:
                db.execute("INSERT INTO meta VALUES ('run_id', 'one')")
        self.assertEqual(self.times(self.row("idler", parts[1])), (0, 1000, 0, 0))
        self.assertEqual(self.times(self.row("idler", *parts)), (0, 3000, 0, 0))

    def test_a_sleep_for_part_of_an_interval_is_not_rounded_up(self):
        self.replay([open_wait(IDLER, sleeping=990)])
        self.assertEqual(self.times(self.row("idler")), (0, 990, 0, 0))

    def test_an_unknown_state_is_refused(self):
        self.replay(self.ASLEEP)
        with closing(sqlite3.connect("perfledger.db")) as db, db:
            db.execute("UPDATE idle_threads SET state = 77")
        self.assertRefused(["report"], "a wait is of no known kind")


class Balance(WaitsCase):
    def test_the_parts_add_up_and_unknown_time_is_stated(self):
        self.replay([ran(SERVER, 200, delays=[50], io=700), open_wait(SERVER, unknown=50)])
        self.assertEqual(self.json("report")["balance"]["waits"],
                         {"exact": True, "lifetime_ns": 1000 * MS, "on_cpu_ns": 200 * MS,
                          "waiting_ns": 750 * MS, "unknown_ns": 50 * MS})
        self.assertIn("waits: exact; the threads lived 1000.00 ms: 200.00 on a CPU, "
                      "750.00 waiting, 50.00 unknown",
                      " ".join(self.perfledger("report").stdout.split()))
        self.assertIn("50.000 ms of the threads' time is unknown",
                      self.perfledger("report", "--strict", status=1).stderr)

    def test_a_lifetime_that_differs_from_its_parts_is_reported(self):
        self.replay([f"open_wait {SERVER} waits=5,0,0,0,0,0,6"])
        self.assertFalse(self.json("report")["balance"]["waits"]["exact"])
        self.assertIn("waits: NOT EXACT", self.perfledger("report", "--strict", status=1).stderr)

    def test_percentiles_are_in_the_bucket_of_the_true_value(self):
        self.replay([ran(SERVER, 1, delays=[0.01] * 60 + [0.3] * 38)],
                    [ran(SERVER, 1, delays=[20, 25]), open_wait(IDLER, sleeping=1000)])
        stats = self.row("server")["waits"]
        self.assertEqual((stats["runnable_count"], stats["runnable_max_ns"]), (100, 25 * MS))
        self.assertTrue(8192 <= stats["runnable_p50_ns"] <= 16384, stats)
        self.assertTrue(1 << 24 <= stats["runnable_p99_ns"] <= 25 * MS, stats)
        self.assertIsNone(self.row("idler")["waits"]["runnable_p99_ns"])
        self.assertEqual(self.json("report", "--by", "comm", "--sort", "p99", "--metric",
                                   "tail=runnable_p99_ns")["rows"][0]["metrics"]["tail"],
                         stats["runnable_p99_ns"])


class Causes(WaitsCase):
    def setUp(self):
        super().setUp()
        self.replay(
            [ran(SERVER, 100, delays=[100, 100, 100, 50, 10], sleeping=340, io=200),
             cause(PREEMPTED, "runnable", 2, 200, "by_cgroup=3"),
             cause(QUEUED, "runnable", 1, 100, "by_cgroup=3"),
             cause(PREEMPTED, "runnable", 1, 50), cause(QUEUED, "runnable", 1, 10, "by_cgroup=2"),
             cause(THREAD, "sleeping", 3, 150, "by_tid=31 by_pid=30 by_name=client by_cgroup=3"),
             cause(THREAD, "sleeping", 4, 150, "by_tid=31 by_pid=30 by_name=client by_cgroup=3"),
             cause(TIMER, "sleeping", 1, 40), cause(IRQ, "io", 9, 200, "by_name=nvme0q1")],
            [open_wait(SERVER, uninterruptible=1000), open_wait(IDLER, sleeping=1000)])

    def test_delays_name_the_cgroups_that_had_the_cpu(self):
        rows = self.json("report", "--delays", "-G", "/service")["rows"]
        self.assertEqual([(row["cgroup"], row["by"]["kind"], row["by"]["cgroup"], row["count"],
                           row["preemptions"], row["wait_ns"] // MS) for row in rows],
                         [("/service", "cgroup", "/neighbour", 3, 2, 300),
                          ("/service", "idle", None, 1, 1, 50),
                          ("/service", "cgroup", "/service", 1, 0, 10)])
        self.assertRegex(self.perfledger("report", "--delays", "--by", "cgroup").stdout,
                         r"300\.00 +83\.3% +3 +2 +/service +/neighbour")

    def test_wakers_account_for_all_of_a_threads_time_off_the_cpu(self):
        rows = self.json("report", "--wakers", "-t", "10")["rows"]
        self.assertEqual([(row["state"], row["by"]["kind"], row["by"]["name"], row["by"]["tid"],
                           row["count"], row["wait_ns"] // MS) for row in rows],
                         [("uninterruptible", "unfinished", None, None, None, 1000),
                          ("runnable", "cpu", None, None, 5, 360),
                          ("sleeping", "thread", "client", 31, 7, 300),
                          ("io", "irq", "nvme0q1", None, 9, 200),
                          ("sleeping", "timer", None, None, 1, 40)])
        table = self.perfledger("report", "--wakers", "--sort", "count").stdout
        self.assertRegex(table, r"(?s)\[irq nvme0q1\].*client \(31\).*\[a CPU\].*\[timer\]")

    def test_each_interval_has_its_own(self):
        rows = self.csv("report", "--wakers", "--intervals", "--by", "comm", "-c", "server")
        self.assertEqual([row["interval"] for row in rows], ["1"] * 4 + ["2"])

    def test_sql_has_them(self):
        self.assertEqual(self.sql("SELECT comm, state, cause, by_name, by_cgroup, count, wait_ns "
                                  "FROM wait_causes WHERE by_tid"),
                         [("server", "sleeping", "thread", "client", "/neighbour", 7, 300 * MS)])

    def test_a_wakers_name_stays_text(self):
        with closing(sqlite3.connect("perfledger.db")) as db, db:
            db.execute("UPDATE causes SET by_name = CAST(x'1b5b324aff' AS TEXT) WHERE by_tid")
        self.assertNotIn("\x1b", self.perfledger("report", "--wakers").stdout)
        json.loads(self.perfledger("report", "--wakers", "--format", "json").stdout)

    def test_mistakes_are_refused_with_their_fix(self):
        self.assertRefused(["report", "--delays", "--wakers"], "choose one", 2)
        self.assertRefused(["report", "--delays", "--by", "symbol"], "by cgroup, process", 2)
        self.assertRefused(["report", "--wakers", "--sort", "faults"], "use time or count", 2)
        rec = self.builder("plain.db")
        rec.commit()
        rec.close()
        self.assertRefused(["report", "--delays", "plain.db"], "record with --waits")
