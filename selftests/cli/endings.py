# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""A collector that is killed, stopped or out of room keeps its data and reports the loss."""

import os
import random
import signal
import time
from pathlib import Path

from guest_cli import (STRICT_STATUS, Case, Recorder, Recording, Workload, note, only, perfledger,
                       run, scratch_directory, select, wait_until)

LONG_FORM = "PERFLEDGER_STRESS" in os.environ


def last_end(recording):
    """Returns the end of the last interval, in seconds of CLOCK_MONOTONIC."""
    return recording.sql("""SELECT start_ns / 1e9 + coalesce((SELECT max(end_s) FROM balance), 0)
                            FROM origin""")[0][0]


class Endings(Case):
    def assertEndedAbruptly(self, recording):
        report = recording.report()
        self.assertEqual(recording.sql("PRAGMA integrity_check"), [("ok",)])
        self.assertTrue(report["lost"]["ended_abruptly"])
        self.assertFalse(report["lost"]["still_writing"])
        self.assertTrue(report["balance"]["exact"])

    def test_killed_at_random_moments(self):
        generator = random.Random(os.environ.get("PERFLEDGER_SEED", "1"))
        kills, interval = (50, 1) if LONG_FORM else (2, 0.2)
        self.enterContext(scratch_directory("/var/tmp"))
        longest = 0
        for kill in range(kills):
            with Recorder("-a", "-I", int(interval * 1000), path=f"{kill}.db",
                          status=-signal.SIGKILL) as recording:
                wait_until(recording.intervals, "an interval is committed")
                # Every other kill comes just after a tick, when a commit is under way.
                moment = (1 + generator.random() / 20) if kill % 2 else generator.uniform(0, 2)
                seen = last_end(recording)
                time.sleep(max(0, seen + moment * interval - time.monotonic()))
                recording.process.kill()
                killed = time.monotonic()
                recording.process.wait()
            self.assertEndedAbruptly(recording)
            self.assertGreaterEqual(last_end(recording), seen)
            longest = max(longest, killed - last_end(recording))
        note(f"{kills} kills; the longest end that was missing: {longest / interval:.2f} intervals")
        # Only this check depends on speed: a commit has to take less than an interval.
        if LONG_FORM:
            self.assertLess(longest, 2 * interval)

    def test_full_disk(self):
        os.mkdir("disk")
        run("mount", "-t", "tmpfs", "-o", "size=16M", "small", "disk")
        self.addCleanup(run, "umount", "disk")
        with Recorder("-a", "-I", 200, path="disk/run.db", status=1) as recording:
            recording.next_interval()
            seen = recording.intervals()
            run("dd", "if=/dev/zero", "of=disk/filler", "bs=1M", check=False)
            wait_until(lambda: recording.process.poll() is not None, "the collector gives up")
        note(recording.stderr.strip())
        self.assertRegex(recording.stderr, "run.db.*(full|No space)")
        self.assertGreaterEqual(recording.report()["time"]["intervals"], seen)
        os.remove("disk/filler")
        self.assertEndedAbruptly(Recording("disk/run.db"))

    def test_report_while_it_records(self):
        with Recorder("-a", "-I", 200) as recording:
            run("pl-threads", 20, 4)
            recording.next_interval()
            early = Recording(recording.path).report()
        self.assertTrue(early["lost"]["still_writing"] and early["balance"]["exact"])
        self.assertFalse(early["lost"]["ended_abruptly"])
        self.assertEqual(len(select(early["rows"], comm="short")), 20)
        self.assertGreater(recording.report()["time"]["intervals"], early["time"]["intervals"])
        self.assertNothingLost(recording.report())

    def test_stopped_in_a_storm(self):
        burst, pause = 1000, 10 if LONG_FORM else 1
        Path("flood").write_text("mapped again and again")
        with Workload("tid wait exec name=survivor tid wait") as survivor, \
                Recorder("-a", "-I", 200, "--queue-size", 16384) as recording:
            pid = survivor.arrive()
            recording.next_interval()
            recording.process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, recording.process.pid, os.WSTOPPED)
            stopped, bursts = time.monotonic(), 0
            while time.monotonic() < stopped + pause:
                run("pl-map", *["flood"] * burst)
                bursts += 1
            # The queue is full, so the records of this program's mappings are lost.
            survivor.go_on()
            survivor.arrive()
            lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
            live = {int(line.split("-")[0], 16) for line in lines if "r-xp" in line}
            resumed = time.monotonic()
            recording.process.send_signal(signal.SIGCONT)
            wait_until(lambda: live <= {int(address, 16) for address, in recording.sql(
                "SELECT address FROM maps WHERE pid = ?", pid)}, "its mappings are dumped again")

        report = recording.report()
        lost = report["lost"]["mmap_records"]
        received = len(select(recording.maps(), path=str(self.directory / "flood")))
        note(f"{bursts * burst} mappings in {pause} s: {received} received, {lost} lost")
        self.assertTrue(report["balance"]["exact"])
        # A program also maps itself, the loader, the C library and the vDSO.
        self.assertEqual(received + lost - bursts * burst, (bursts + 1) * 4 - recording.sql(
            "SELECT count(*) FROM maps WHERE comm = 'pl-map' AND path NOT LIKE '%/flood'")[0][0])
        only(report["rows"], pid=pid, comm="survivor")

        (gap,), = recording.sql("SELECT max(end_s - start_s) FROM balance")
        self.assertGreaterEqual(gap, resumed - stopped)
        self.assertTrue(recording.sql("SELECT * FROM lost WHERE kind = 'mmap_records'"))
        strict = perfledger("report", "--strict", recording.path, check=False)
        self.assertEqual(strict.returncode, STRICT_STATUS)
        self.assertIn(f"records of mappings: {lost}", strict.stdout.replace(",", ""))
