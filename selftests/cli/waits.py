# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""--waits, from the module to the reports. netlink/waits.c tests the module on every kernel."""

import json
import signal
from pathlib import Path

from guest_cli import (Case, Recorder, Workload, cgroup, note, only, perfledger, record, run,
                       select, wait_until)
from scraper import Listener
from terminal import Terminal

MS = 10**6
STATES = ["runnable", "sleeping", "io", "uninterruptible", "stopped", "unknown"]


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


class Waits(Case):
    def assertBalanced(self, rows):
        for row in rows:
            self.assertEqual(row["on_cpu_ns"] + sum(row["waits"][f"{name}_ns"] for name in STATES),
                             row["waits"]["lifetime_ns"], row)

    def test_threads_that_never_run_have_the_whole_run_and_few_stored_rows(self):
        with Workload("tid wait") as asleep, Workload("tid wait") as stopped:
            tids = {"sleeping_ns": asleep.arrive(), "stopped_ns": stopped.arrive()}
            stopped.send_signal(signal.SIGSTOP)
            wait_until(lambda: (state(asleep.pid), state(stopped.pid)) == ("S", "T"), "they rest")
            with Recorder("-a", "--waits", "--no-maps", "-I", 200) as recording:
                recording.next_interval()
                recording.next_interval()
        report = recording.report()
        duration = report["time"]["duration_ns"]
        for name, tid in tids.items():
            row = only(report["rows"], tid=tid)
            note(f"{name} {row['waits'][name]} of {duration}")
            self.assertWithin(0.99 * duration, 1.01 * duration, row["waits"][name])
            stored = recording.sql("SELECT count(*) FROM all_counts JOIN threads t "
                                   "ON t.id = thread WHERE t.tid = ?", tid)
            self.assertLess(stored[0][0], recording.intervals() / 2)
        self.assertBalanced(recording.listing("report", "--by", "thread", "--intervals")["rows"])
        self.assertEqual((report["balance"]["waits"]["exact"], report["balance"]["exact"]),
                         (True, True))
        self.assertNothingLost(report)

    def test_a_device_of_known_latency_is_io_and_a_timer_ends_it(self):
        run("modprobe", "null_blk", "irqmode=2", f"completion_nsec={50 * MS}")
        self.addCleanup(run, "rmmod", "null_blk")
        recording = record("--waits", "-I", 100, "dd", "if=/dev/nullb0", "of=/dev/null",
                           "iflag=direct", "count=10")
        row = only(recording.rows(), comm="dd")
        woken = only(select(recording.listing("report", "--wakers")["rows"], state="io"), count=10)
        self.assertEqual(woken["by"]["kind"], "timer")
        # The device's timer starts while the thread is still on the CPU.
        self.assertLessEqual(500 * MS - row["on_cpu_ns"] - row["waits"]["runnable_ns"],
                             woken["wait_ns"])
        self.assertLessEqual(woken["wait_ns"], 1.01 * row["waits"]["io_ns"])

    def test_delays_name_the_neighbour_with_and_without_threads(self):
        with (cgroup("service") as service, cgroup("neighbour") as neighbour,
              Workload(f"cpu=0 join={service} tid spin") as victim,
              Workload(f"cpu=0 join={neighbour} tid spin") as hog):
            victim.arrive()
            hog.arrive()
            for options in [], ["--cgroups-only"]:
                output = perfledger("stat", "--delays", "-G", "/service", "--duration", 1,
                                    "--format", "json", *options)
                rows = json.loads(output.stdout or output.stderr)["rows"]
                blamed = only([row for row in rows if row["by"]["cgroup"] == "/neighbour"],
                              cgroup="/service")
                self.assertGreater(blamed["preemptions"], 0)

    def test_top_shows_them(self):
        top = self.enterContext(Terminal("env", f"TMPDIR={self.directory}", "perfledger", "top",
                                         "--waits", "-e", "page-faults", "-I", "200"))
        top.expect(r"runnable\(ms\) +sleeping\(ms\)")
        top.expect(r"\Aexit 0 echo$", "q")

    def test_prometheus_has_the_time_of_threads_that_never_run(self):
        with cgroup("resting") as path, Workload(f"join={path} tid wait") as asleep:
            asleep.arrive()
            with Listener("--waits", "-I", 200) as listener:
                wait_until(lambda: any(
                    sample["value"] > 1 for sample in
                    select(listener.scrape(), name="sleeping_seconds_total",
                           cgroup="/resting")), "it has slept for a second")
