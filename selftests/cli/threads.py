# SPDX-License-Identifier: GPL-2.0
"""Per-thread counts of workloads whose true counts are known."""

import os
import re
import shlex
from pathlib import Path

import ktap
from guest_cli import (CLOCK, FAULTS, STARTUP_FAULTS, SWITCHES, Case, Recorder, Workload, note,
                       only, record, run, scratch_directory, select, steps, total)


@ktap.kernels("6.12")
class ShortThreads(Case):
    def test_2000_threads_have_2000_rows(self):
        recording = record("--strict", "--", "pl-threads", 2000, 16)
        rows = select(recording.rows(), comm="short")
        faults = [row["counts"][FAULTS] for row in rows]
        note(f"2,000 threads of 16 pages: {len(rows)} rows, {min(faults)} to {max(faults)} faults")
        self.assertEqual(len(rows), 2000)
        self.assertGreaterEqual(min(faults), 16)
        self.assertEqual(len(recording.rows()), 2001)
        self.assertEqual(len({row["pid"] for row in recording.rows()}), 1)
        self.assertEqual(total([only(recording.rows("comm"), comm="short")]), sum(faults))
        self.assertEqual(total([only(recording.rows("process"))]), total(recording.rows()))


class Names(Case):
    def test_every_rename_is_kept(self):
        recording = record("--", *steps("name=one", "thread", "name=only", "end", "name=two",
                                        "name=three"))
        self.assertEqual(
            [tuple(row) for row in
             recording.sql("SELECT old_comm, new_comm FROM name_changes ORDER BY time_s")],
            [("pl-steps", "one"), ("one", "only"), ("one", "two"), ("two", "three")])


class PerTaskCounters(Case):
    """A per-task counter starts a moment after its thread, and stops a moment before it."""

    EDGE = 8

    @classmethod
    def setUpClass(cls):
        with scratch_directory():
            recording = record("--", "pl-counted")
            cls.threads = []
            for line in recording.result.stdout.splitlines():
                tid, *counts = map(int, line.split())
                cls.threads.append((only(recording.rows(), tid=tid)["counts"],
                                    dict(zip([FAULTS, SWITCHES, "instructions", "early"], counts))))

    def pairs(self, event):
        pairs = [(ours[event], perfs[event]) for ours, perfs in self.threads]
        note(f"{event}, ours and perf_event_open's: {pairs}")
        self.assertEqual(len(pairs), 4)
        return pairs

    def test_faults_and_switches_are_equal_but_for_the_edges(self):
        for ours, perfs in self.pairs(FAULTS):
            self.assertWithin(perfs, perfs + self.EDGE, ours)
        # On a busy machine a thread may be switched out many times before it has its counter.
        for (ours, perfs), (_, own) in zip(self.pairs(SWITCHES), self.threads):
            self.assertWithin(perfs, perfs + own["early"] + self.EDGE, ours)

    def test_instructions_are_within_one_percent(self):
        if self.threads[0][1]["instructions"] < 0:
            self.skipTest("this guest has no PMU")
        for ours, perfs in self.pairs("instructions"):
            self.assertGreater(perfs, 100_000_000)
            self.assertAlmostEqual(ours / perfs, 1, delta=0.01)


class Identities(Case):
    SCRIPT = [
        steps("fork=31000 name=first-owner touch=300 end",
              "fork=31000 name=second-owner touch=900 end"),
        steps("name=before-exec touch=700 exec name=after-exec touch=2000"),
        steps("name=leader touch=400 thread name=execer touch=800 exec name=heir touch=1600 end"),
        steps("name=vforker touch=500 vfork name=borrower touch=1000 exec name=vforked touch=1500",
              "end touch=250"),
        ["pl-uring", "600"],
    ]

    @classmethod
    def setUpClass(cls):
        with scratch_directory():
            cls.rows = record("--", "sh", "-ec", "\n".join(map(shlex.join, cls.SCRIPT))).rows()

    def row(self, comm, pages, slack=STARTUP_FAULTS):
        row = only(self.rows, comm=comm)
        self.assertFaults(pages, [row], slack)
        return row

    def test_reused_tid_is_a_new_row(self):
        self.assertEqual(self.row("first-owner", 300)["tid"], 31000)
        self.assertEqual(self.row("second-owner", 900)["tid"], 31000)

    def test_exec_starts_a_new_row(self):
        self.assertEqual(self.row("before-exec", 700)["tid"], self.row("after-exec", 2000)["tid"])

    def test_exec_from_a_thread_that_is_not_the_leader(self):
        leader, execer = self.row("leader", 400), self.row("execer", 800)
        self.assertEqual(self.row("heir", 1600)["tid"], leader["tid"])
        self.assertEqual(execer["pid"], leader["pid"])
        self.assertNotEqual(execer["tid"], leader["tid"])

    def test_vfork(self):
        parent, child = self.row("vforker", 750), self.row("borrower", 1000)
        self.assertEqual(self.row("vforked", 1500)["pid"], child["pid"])
        self.assertNotEqual(child["pid"], parent["pid"])

    def test_io_uring_worker_has_a_row(self):
        pid = self.row("pl-uring", 0)["pid"]
        self.assertEqual(self.row(f"iou-wrk-{pid}", 600)["pid"], pid)


def all_switches():
    return int(re.search(r"ctxt (\d+)", Path("/proc/stat").read_text())[1])


def kernel_threads_switches():
    switches = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            status = Path(f"/proc/{pid}/status").read_text()
        except (FileNotFoundError, ProcessLookupError):
            continue
        if "\nPPid:\t2\n" in status:
            switches[int(pid)] = sum(map(int, re.findall(r"ctxt_switches:\t(\d+)", status)))
    return switches


class WholeSystem(Case):
    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(scratch_directory())
        with Workload("name=spinner tid spin") as spinner:
            spinner.arrive()
            cls.switches = [all_switches()]
            with Recorder("-a", "-I", 200, "--no-maps") as cls.recording:
                cls.switches.append(all_switches())
                cls.before = kernel_threads_switches()
                run("pl-threads", 100, 16)
                os.sync()
                cls.after = kernel_threads_switches()
                cls.recording.next_interval()
                cls.switches.append(all_switches())
            cls.switches.append(all_switches())

    def test_raw_counts_balance_exactly(self):
        threads, cgroups = self.recording.report("thread"), self.recording.report("cgroup")
        self.assertNothingLost(threads)
        for event in FAULTS, SWITCHES, CLOCK, "cpu-migrations":
            whole, idle, unattributed = (threads["balance"][part][event]
                                         for part in ("total", "idle", "unattributed"))
            sums = total(threads["rows"], event), total(cgroups["rows"], event)
            note(f"{event}: threads {sums[0]}, cgroups {sums[1]}, idle {idle}, "
                 f"unattributed {unattributed}, CPUs {whole}")
            self.assertEqual(sums, (whole - idle - unattributed,) * 2)
        self.assertGreater(total(threads["rows"]), 1600)

    def test_thread_that_never_sleeps_advances_in_every_interval(self):
        # The last interval, or one that began late, may be too short for the thread to run.
        full = self.recording.sql("SELECT interval FROM balance WHERE end_s - start_s > 0.15")
        advanced = self.recording.sql("SELECT interval FROM event_counts WHERE comm = 'spinner' "
                                      "AND event = ? AND raw > 0", CLOCK)
        self.assertTrue(full)
        self.assertLessEqual(set(full), set(advanced))

    def test_every_interval_balances(self):
        self.assertEqual(self.recording.sql("""
            SELECT interval, event FROM (
                SELECT interval, event, raw FROM event_counts UNION ALL
                SELECT interval, event, iif(kind = 'total', -raw, raw) FROM balance)
            GROUP BY interval, event HAVING sum(raw) != 0"""), [])

    def test_switches_of_all_cpus_are_the_schedulers(self):
        outer_start, inner_start, inner_end, outer_end = self.switches
        self.assertWithin(inner_end - inner_start, outer_end - outer_start,
                          self.recording.report()["balance"]["total"][SWITCHES])

    def test_kernel_threads_have_rows(self):
        ran = {tid: self.after[tid] - switches for tid, switches in self.before.items()
               if self.after.get(tid, 0) > switches}
        self.assertTrue(ran)
        for tid, switches in ran.items():
            self.assertGreaterEqual(total(select(self.recording.rows(), tid=tid), SWITCHES),
                                    switches)
