# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.1 6.12
"""A time namespace, around the collector or around its command, changes nothing in a recording."""

import time

from guest_cli import PATIENCE, Case, Recording, run

SAMPLING = ["--sample-event", "page-faults:u", "-c", 1, "-I", 100]
WORK = ["sh", "-c", "sleep 0.5; exec pl-burn faults 50 jit touch_jit 60"]


def unshare(monotonic, boottime=0, fork=True):
    return ["unshare", "--time", f"--monotonic={monotonic}", f"--boottime={boottime}",
            *["--kill-child"] * fork]


class TimeNamespace(Case):
    def check(self, around_collector=(), around_command=()):
        before = time.monotonic_ns(), time.time_ns()
        run(*around_collector, "perfledger", "record", "--strict", "--duration", 900, *SAMPLING,
            "--", *around_command, *WORK, timeout=PATIENCE)
        after = time.monotonic_ns(), time.time_ns()

        recording = Recording("perfledger.db")
        meta = dict(recording.sql("SELECT key, value FROM meta"))
        self.assertEqual(meta.get("exit_status"), "0")
        self.assertWithin(before[0], after[0], int(meta["start_monotonic_ns"]))
        self.assertWithin(before[1], after[1], int(meta["start_realtime_ns"]))
        self.assertEqual(recording.sql("SELECT symbol, sum(samples) FROM profile "
                                       "WHERE symbol GLOB 'touch_*' GROUP BY 1 ORDER BY 1"),
                         [("touch_jit", 60), ("touch_pages", 50)])
        return recording

    def test_clock_ahead(self):
        self.check(unshare(100000, boottime=5000))

    def test_clock_behind(self):
        # The kernel refuses an offset that would make the clock negative.
        behind = int(time.monotonic())
        recording = self.check(unshare(-behind, boottime=-behind))
        [(first_end,)] = recording.sql("SELECT min(end_s) FROM balance")
        self.assertGreater(recording.intervals(), 1)
        self.assertLess(first_end, behind)

    def test_entered_by_exec(self):
        self.check(unshare(100000, fork=False))

    def test_only_the_command(self):
        self.check(around_command=unshare(100000, boottime=5000))
