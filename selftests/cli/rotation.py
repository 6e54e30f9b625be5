# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""--rotate and --keep: each part stands alone, and together they hold the whole run."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tarfile
import time
from pathlib import Path

from guest_cli import (PATIENCE, Case, Recording, Workload, cgroup, only, perfledger, record, run,
                       select, wait_until, words)

RELEASED = Path(__file__).resolve().parents[1] / "host/data/release-1.tar.xz"


def parts():
    return sorted(Path().glob("run-2*Z.db"))


def wait_for_parts(count):
    """Waits until `count` more parts have been started, even if --keep removes them."""
    seen = set(parts())
    wanted = len(seen) + count
    wait_until(lambda: seen.update(parts()) or len(seen) >= wanted, "parts are written")


@contextlib.contextmanager
def rotating(*options, ending=signal.SIGINT):
    command = words(["perfledger", "record", "-aq", "-I", 100, "-o", "run.db", *options])
    with subprocess.Popen(command) as process:
        try:
            wait_for_parts(1)
            yield
            process.send_signal(ending)
            assert process.wait(PATIENCE) == (0 if ending == signal.SIGINT else -ending)
        finally:
            process.kill()


def number(part):
    return int(Recording(part).sql("SELECT value FROM meta WHERE key = 'part'")[0][0])


def step_clock(seconds):
    time.clock_settime(time.CLOCK_REALTIME, time.time() + seconds)


def one_part(*options):
    """Records a run of a single part, and returns that part."""
    before = set(parts())
    record("--no-maps", "-I", 10**6, "--rotate", "1h", *options, "true")
    [part] = set(parts()) - before
    return part


class Rotation(Case):
    def test_by_time(self):
        with cgroup("rotated") as group, \
                Workload(f"join={group} name=steady tid wait touch=500 tid wait touch=700 tid spin"
                         ) as steady:
            pid = steady.arrive()
            with rotating("--rotate", "500ms"):
                for _ in range(2):
                    steady.go_on()
                    steady.arrive()
                    wait_for_parts(1)
                wait_for_parts(1)

        whole = json.loads(perfledger("report", "--by", "thread", "--format", "json",
                                      *reversed(parts())).stdout)
        self.assertFaults(1200, [only(whole["rows"], pid=pid)])
        self.assertTrue(whole["balance"]["exact"])
        self.assertNothingLost(whole)
        self.assertEqual([number(part) for part in parts()], list(range(1, len(parts()) + 1)))
        spans = [Recording(part).sql("SELECT min(start_s), max(end_s) FROM balance")[0]
                 for part in parts()]
        self.assertEqual([start for start, _ in spans[1:]], [end for _, end in spans[:-1]])

        for part in parts()[-2:]:
            alone = Recording(part)
            row = only(alone.rows(), pid=pid)
            self.assertEqual((row["comm"], row["cgroup"]), ("steady", "/rotated"))
            self.assertTrue(alone.report()["balance"]["exact"])
            program = [row for row in select(alone.maps(), pid=pid)
                       if row["path"].endswith("/pl-steps")]
            self.assertEqual(only(program)["status"], "build-id")
            self.assertTrue(select(alone.maps(), pid=0))

    def test_by_size(self):
        Path("file").write_text("no build id")
        limit = 200 << 10
        with rotating("--rotate", "200K"):
            while len(parts()) < 3:
                run("pl-map", *["file"] * 500)
        for part in parts()[:-1]:
            self.assertGreaterEqual(part.stat().st_size, limit)
        for part in parts():
            statuses = Recording(part).sql("SELECT status FROM maps WHERE path LIKE '%/file'")
            self.assertLessEqual(set(statuses), {("not-elf",), ("pending",)})

    def test_keep_counts_a_killed_run_and_spares_other_files(self):
        others = ["run.db", "run-notes.db", "run-2-20200101T000000.000000Z.db.txt", "other.db"]
        for name in others:
            Path(name).write_text("mine")
        with rotating("--rotate", "1h", ending=signal.SIGKILL):
            pass
        with rotating("--rotate", "100ms", "--keep", 2):
            wait_for_parts(3)

        self.assertEqual(sorted(os.listdir()), sorted(others + [part.name for part in parts()]))
        older, newer = map(number, parts())
        self.assertEqual(newer, older + 1)
        self.assertGreater(older, 1)
        perfledger("report", "--strict", *parts())

    def set_clock_back(self):
        step_clock(-3600)
        self.addCleanup(step_clock, 3600)

    def test_keep_when_the_clock_is_set_back(self):
        with rotating("--no-maps", "--rotate", "100ms", "--keep", 3):
            wait_for_parts(3)
            self.set_clock_back()
            wait_for_parts(5)
        first, *rest = sorted(map(number, parts()))
        self.assertEqual(rest, [first + 1, first + 2])
        self.assertGreater(first, 5)

    def test_keep_across_restarts_when_the_clock_is_set_back(self):
        written = [one_part("--keep", 2), one_part("--keep", 2)]
        self.set_clock_back()
        written += [one_part(), one_part("--keep", 3)]
        self.assertCountEqual(parts(), written[-3:])
        written.append(one_part("--keep", 2))
        self.assertCountEqual(parts(), written[-2:])

    def test_keep_spares_what_is_only_named_like_a_part(self):
        text, link, directory, unrotated = (Path(f"run-2020010{day}T000000.000000Z.db")
                                            for day in range(1, 5))
        text.write_text("mine")
        link.symlink_to(shutil.move(one_part(), "saved.db"))
        directory.mkdir()
        record("--no-maps", "true", path=unrotated)
        one_part()
        result = record("--no-maps", "--rotate", "1h", "--keep", 1, "true").result
        self.assertEqual(parts()[:-1], [text, link, directory, unrotated])
        self.assertEqual(result.stderr.count("--keep leaves"), 4)

    def test_keep_orders_parts_of_format_1_by_their_numbers(self):
        # As if the clock had been set back after each: the later the part, the earlier its name.
        names = {index: Path(f"run-2020010{5 - index}T000000.000000Z.db") for index in (1, 2, 3)}
        with tarfile.open(RELEASED) as archive:
            for index, name in names.items():
                name.write_bytes(archive.extractfile(f"part-{index}.db").read())
        new = one_part("--keep", 2)
        self.assertCountEqual(parts(), [names[3], new])
