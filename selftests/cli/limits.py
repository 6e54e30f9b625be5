# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""A collector that meets a ulimit or a closed descriptor gives one line, or the right result."""

import os
import signal
import subprocess
from pathlib import Path

from guest_cli import PATIENCE, Case, Recording, only, record, run


def limited(limit, *arguments):
    return run("prlimit", limit, "perfledger", *arguments, check=False)


class Limits(Case):
    def test_file_size_spares_the_earlier_recording_and_leaves_no_draft(self):
        earlier = record("--no-maps", "true").path.read_bytes()
        for size in 0, 40000, 100000:
            with self.subTest(size):
                result = limited(f"--fsize={size}", "record", "-o", "run.db", "true")
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, r"\A.*run.db: File too large.*ulimit -f.*\n\Z")
                self.assertEqual(os.listdir(), ["run.db"])
                self.assertEqual(Path("run.db").read_bytes(), earlier)

    def test_the_command_gets_the_signals_that_it_would_get_alone(self):
        result = limited("--fsize=4000000", "stat", "truncate", "-s", "5M", "big")
        self.assertEqual(result.returncode, 128 + signal.SIGXFSZ)
        show = "grep", "-E", "Sig(Ign|Blk)", "/proc/self/status"
        self.assertEqual(record("--no-maps", *show).result.stdout, run(*show).stdout)

    def test_too_few_descriptors(self):
        for count in range(4, 12):
            with self.subTest(count):
                result = limited(f"--nofile={count}", "record", "true")
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, r"\Aperfledger: .*open files.*\n\Z")
                self.assertEqual(os.listdir(), [])

    def test_nobody_reads_its_messages(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for arguments, status in (["--repeat", "2", "true"], 0), (["sh", "-c", "exit 3"], 3):
            result = subprocess.run(["perfledger", "record", "--no-maps", *arguments],
                                    stdout=writer, stderr=writer, timeout=PATIENCE)
            self.assertEqual(result.returncode, status)
        self.assertEqual(only(Recording("perfledger-2.db").rows())["comm"], "true")

    def test_closed_descriptors_stay_closed_for_the_command(self):
        run("sh", "-c", "perfledger record -- test ! -e /proc/self/fd/2 <&- >&- 2>&-")
        self.assertEqual(only(Recording("perfledger.db").rows())["comm"], "test")

    def test_units_in_upper_case(self):
        record("-a", "--no-maps", "--rotate", "1H", "--duration", "100MS", "--queue-size", "1m")
        self.assertEqual(len(list(Path().glob("run-*Z.db"))), 1)
