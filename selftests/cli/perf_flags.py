# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""The options that perf's users expect: --filter, stat -r and -o, -t, and -G before its cgroup."""

import json
import os
import statistics
from pathlib import Path

from guest_cli import (CGROUP_ROOT, PATIENCE, Case, Recorder, Workload, cgroup, only, perfledger,
                       record, run, select, steps)

WRITE = "syscalls:sys_enter_write"
WRITES = ["sh", "-c", "dd if=/dev/zero of=/dev/null bs=7 count=30 status=none;"
          "dd if=/dev/zero of=/dev/null bs=9 count=12 status=none"]


class Flags(Case):
    def test_filter(self):
        report = json.loads(perfledger(
            "stat", "--format=json", "--by=comm", "-e", WRITE, "--filter", "count == 7",
            "-e", WRITE, "--filter", "count > 7", "--filter", "fd == 1", "-e", WRITE,
            *WRITES).stdout)
        self.assertEqual(only(report["rows"], comm="dd")["counts"],
                         {f"{WRITE} if count == 7": 30, WRITE: 42,
                          f"{WRITE} if (count > 7) && (fd == 1)": 12})
        for option in "-e", "--sample-event":
            recording = record(option, WRITE, "--filter", "count == 9", "-c", 1, *WRITES)
            self.assertEqual(sum(row["samples"] for row in recording.rows("binary")), 12)
        result = perfledger("stat", "-e", WRITE, "--filter", "size == 1", "true", check=False)
        self.assertRegex(result.stderr, "refuses the filter.*'format'")

    def test_repeat_and_output(self):
        Path("out").write_text("earlier")
        perfledger("stat", "-o", "out", "--sort", "nonsense", "true", check=False)
        self.assertEqual(Path("out").read_text(), "earlier")
        # The runs make 10, 20 and 30 writes of a block.
        script = "nice >>nice; dd if=/dev/zero of=/dev/null count=$(wc -l <nice)0 status=none"
        result = perfledger("stat", "-r3", "-o", "out", "--format=json", "-e", WRITE,
                            "--filter", "count == 512", "sh", "-c", script)
        self.assertEqual(result.stdout, "")
        row = json.loads(Path("out").read_text())["rows"][1]
        self.assertEqual((row["values"], row["mean"], row["stddev"]),
                         ([10, 20, 30], 20, statistics.stdev([10, 20, 30])))
        self.assertEqual(Path("nice").read_text().split(), [str(os.nice(0))] * 3)

        result = perfledger("stat", "-r3", "-o", "out", "--append", "mkdir", "once", check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn("run 2 of 3 failed", result.stderr)
        self.assertRegex(Path("out").read_text(), r"(?s)relative_error.*\n *page-faults +\d")

    def test_one_thread(self):
        with Workload("thread tid wait touch=700 end touch=3000 wait") as workload:
            tid = workload.arrive()
            with Recorder("-t", tid) as recorder:
                workload.go_on()
                recorder.process.wait(PATIENCE)
            workload.go_on()
        self.assertEqual({row["tid"] for row in recorder.rows()}, {tid})
        self.assertFaults(700, recorder.rows())

    def test_a_cgroup_that_does_not_exist_yet(self):
        with Recorder("-G", "later/job") as recorder, cgroup("later"):
            job = Path(CGROUP_ROOT, "later/job")
            run(*steps(f"mkdir={job}", "touch=3000", f"join={job}", "touch=900"))
            recorder.next_interval()
        self.assertIn("there was no cgroup /later/job at the start", recorder.stderr)
        self.assertFaults(900, select(recorder.rows(), comm="pl-steps"))
