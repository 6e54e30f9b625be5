# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""A recording is never lost by mistake, and the collector never says it wrote one that is gone."""

import os
import subprocess
from pathlib import Path

from guest_cli import PATIENCE, Case, Recorder, Recording, record, run, wait_until, words

ROTATE = ["--rotate", "1h", "--keep", 1]
REPEAT = ["--repeat", 2]


class SecondCollector(Case):
    def check(self, first_options):
        # Only the last run of a series waits for its input.
        script = "mkdir once || { echo; cat; }" if first_options == REPEAT else "echo; cat"
        command = ["perfledger", "record", "--no-maps", "-o", "run.db", *first_options, "--",
                   "sh", "-c", script]
        with subprocess.Popen(words(command), stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as first:
            first.stdout.readline()
            wait_until(lambda: list(Path().glob("run*.db-wal")), "it records")
            before = sorted(Path().glob("run*.db"))
            for path, options in ("run.db", []), ("./run", ROTATE), ("run.db", REPEAT):
                second = record("--no-maps", *options, "true", path=path, check=False).result
                self.assertEqual(second.returncode, 1, options)
                self.assertRegex(second.stderr, r"\A.*another perfledger is still writing.*\n\Z")
            self.assertEqual(sorted(Path().glob("run*.db")), before)
            record("--no-maps", *ROTATE, "true", path="other.db")
        self.assertEqual(first.returncode, 0)
        self.assertNothingLost(Recording(before[-1]).report())
        record("--no-maps", *ROTATE, "true")

    def test_beside_a_plain_run(self):
        self.check([])

    def test_beside_a_rotating_run(self):
        self.check(ROTATE)

    def test_beside_a_series(self):
        self.check(REPEAT)


class Interference(Case):
    def interfere(self, script, complaint):
        os.mkdir("out")
        with Recorder("-a", "--no-maps", "-I", 100, path="out/run.db", status=1) as recorder:
            recorder.next_interval()
            seen = recorder.intervals()
            run("sh", "-c", script)
            recorder.process.wait(PATIENCE)
        self.assertRegex(recorder.stderr, rf"\Aperfledger: out/run.db was {complaint}.*\n\Z")
        return seen

    def assertWhole(self, path, intervals):
        self.assertGreaterEqual(Recording(path).report()["time"]["intervals"], intervals)
        self.assertNothingLost(Recording(path).report())

    def test_removed(self):
        self.interfere("rm out/run.db", "removed")
        self.assertEqual(os.listdir("out"), [])

    def test_directory_removed(self):
        self.interfere("rm -r out", "removed")

    def test_replaced(self):
        content = record("--no-maps", "true", path="mine.db").path.read_bytes()
        self.interfere("mv mine.db out/run.db", "removed or replaced")
        self.assertEqual(os.listdir("out"), ["run.db"])
        self.assertEqual(Path("out/run.db").read_bytes(), content)

    def test_truncated(self):
        # Again and again, since a checkpoint that is under way would hide a single truncation.
        self.interfere("for _ in 1 2 3 4 5; do : >out/run.db; sleep 0.07; done", "truncated")

    def test_renamed(self):
        seen = self.interfere("mv out/run.db saved.db", "moved.*/saved.db")
        self.assertEqual(os.listdir("out"), [])
        self.assertWhole("saved.db", seen)

    def test_directory_renamed(self):
        seen = self.interfere("mv out saved; mkdir out", "moved.*/saved/run.db")
        self.assertEqual(os.listdir("saved"), ["run.db"])
        self.assertWhole("saved/run.db", seen)

    def test_live_part_removed_by_the_command(self):
        script = "until rm run-*.db 2>/dev/null; do sleep 0.1; done"
        result = record("--no-maps", *ROTATE, "sh", "-c", script, check=False).result
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"\A.*Z.db was removed.*\n\Z")


class Backup(Case):
    def test_a_mistyped_output_survives_any_number_of_runs(self):
        Path("notes").write_text("mine")
        Path("notes.old.1").write_text("mine too")
        for _ in range(3):
            record("--no-maps", "true", path="notes")
        self.assertCountEqual(os.listdir(), ["notes", "notes.old", "notes.old.1", "notes.old.2"])
        self.assertEqual([Path(f"notes.old.{n}").read_text() for n in (1, 2)], ["mine too", "mine"])
