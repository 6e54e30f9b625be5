# SPDX-License-Identifier: GPL-2.0
"""A CPU that is offline at the start, or goes off and on."""

import signal
from pathlib import Path

from guest_cli import (STRICT_STATUS, Case, Recorder, needs_two_cpus, note, perfledger, run, select,
                       steps, total, wait_until)

ONLINE = Path("/sys/devices/system/cpu/cpu1/online")


@needs_two_cpus
class Hotplug(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(ONLINE.write_text, "1")

    def work_on_cpu_1(self, name):
        run(*steps(f"cpu=1 thread name={name} touch=3000 end"))

    def test_offline_at_the_start_then_20_cycles(self):
        ONLINE.write_text("0")
        with Recorder("-a", "--no-maps", "-I", 50) as recording:
            ONLINE.write_text("1")
            recording.next_interval()
            self.work_on_cpu_1("when-back")
            for _ in range(20):
                ONLINE.write_text("0")
                ONLINE.write_text("1")
            recording.next_interval()
            self.work_on_cpu_1("after-20")

        rows, lost = recording.rows(), recording.report()["lost"]
        note(f"after 20 cycles: {total(select(rows, comm='after-20'))} of 3,000 faults; "
             f"{lost['unmeasured_ns'] / 1e6:.0f} ms reported as unmeasured")
        self.assertFaults(3000, select(rows, comm="when-back"))
        self.assertFaults(3000, select(rows, comm="after-20"))

    def test_cpu_that_stays_offline_is_no_gap(self):
        with Recorder("-a", "--no-maps", "--strict") as recording:
            self.work_on_cpu_1("before")
            ONLINE.write_text("0")
        self.assertFaults(3000, select(recording.rows(), comm="before"))
        self.assertNothingLost(recording.report())

    def test_cpu_is_counted_again_before_the_interval_ends(self):
        def collector_sleeps():
            return "poll" in Path(f"/proc/{recording.process.pid}/wchan").read_text()

        with Recorder("-a", "--no-maps", "-I", 100000) as recording:
            ONLINE.write_text("0")
            ONLINE.write_text("1")
            run(*steps("cpu=1 spin=50"))
            wait_until(collector_sleeps, "the collector has answered")
            self.work_on_cpu_1("when-back")
        self.assertFaults(3000, select(recording.rows(), comm="when-back"))

    def test_gap_is_reported_and_fails_strict(self):
        with Recorder("-a", "--no-maps", "--strict", status=STRICT_STATUS) as recording:
            recording.process.send_signal(signal.SIGSTOP)
            ONLINE.write_text("0")
            ONLINE.write_text("1")
            run(*steps("cpu=1 spin=200"))
            recording.process.send_signal(signal.SIGCONT)

        self.assertGreaterEqual(recording.report()["lost"]["unmeasured_ns"], 200e6)
        self.assertEqual(recording.sql("SELECT DISTINCT cpu FROM lost"), [(1,)])
        self.assertIn("unmeasured", recording.stderr)
        report = perfledger("report", recording.path, "--strict", check=False)
        self.assertEqual(report.returncode, STRICT_STATUS)
        self.assertRegex(report.stdout, r"(?s)lost: .*without counters.*CPU 1: ")
