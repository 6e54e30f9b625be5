# SPDX-License-Identifier: GPL-2.0
"""Runs perfledger in a guest, and reads its recordings as a user would."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

CGROUP_ROOT = Path("/sys/fs/cgroup")
FAULTS, SWITCHES, CLOCK = "page-faults", "context-switches", "cpu-clock"
# A timeout in seconds, long enough that only a failing test reaches it.
PATIENCE = 300
# The most faults that a process takes to start a small program, and to end.
STARTUP_FAULTS = 200
# What --strict exits with when something was lost.
STRICT_STATUS = 1

needs_two_cpus = unittest.skipIf(os.sysconf("SC_NPROCESSORS_CONF") < 2, "needs two CPUs")


def note(text):
    print(f"# {text}", flush=True)


def words(arguments):
    return [str(argument) for argument in arguments]


def run(*command, check=True, timeout=5 * PATIENCE, **options):
    result = subprocess.run(words(command), capture_output=True, text=True, timeout=timeout,
                            errors="backslashreplace", **options)
    if check and result.returncode:
        raise AssertionError(f"{command[:12]} exited with {result.returncode}: {result.stderr}")
    return result


def perfledger(*arguments, **options):
    return run("perfledger", *arguments, **options)


def steps(*arguments):
    """The command line of pl-steps; a string may hold several steps."""
    return ["pl-steps"] + " ".join(words(arguments)).split()


def wait_until(condition, what):
    """Leaves its CPU idle half of the time, as the collector looks up symbols in idle time."""
    asked = time.monotonic()
    deadline = asked + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(min(max(time.monotonic() - asked, 0.02), 1))
        asked = time.monotonic()


def select(rows, **wanted):
    return [row for row in rows if all(row.get(key) == value for key, value in wanted.items())]


def only(rows, **wanted):
    found = select(rows, **wanted)
    if len(found) != 1:
        raise AssertionError(f"{len(found)} rows, not one, match {wanted}: {found[:5]}")
    return found[0]


def total(rows, event=FAULTS):
    return sum(row["counts"][event] for row in rows)


class Recording:
    def __init__(self, path):
        self.path = Path(path).absolute()
        self.listings = {}
        self.result = None

    def listing(self, verb, *options):
        key = (verb, *options)
        if key not in self.listings:
            output = perfledger(verb, self.path, "--format", "json", *options).stdout
            self.listings[key] = json.loads(output)
        return self.listings[key]

    def report(self, by="thread"):
        return self.listing("report", "--by", by)

    def rows(self, by="thread"):
        return self.report(by)["rows"]

    def maps(self):
        return self.listing("maps")["rows"]

    def sql(self, query, *parameters):
        with contextlib.closing(sqlite3.connect(f"file:{self.path}?mode=ro", uri=True,
                                                timeout=PATIENCE)) as database:
            return database.execute(query, parameters).fetchall()

    def intervals(self):
        return self.sql("SELECT count(DISTINCT interval) FROM balance")[0][0]


def record(*arguments, path="run.db", **options):
    recording = Recording(path)
    recording.result = perfledger("record", "-o", path, *arguments, **options)
    return recording


class Recorder(Recording):
    """Records while the body of a "with" runs, and is then interrupted."""

    def __init__(self, *arguments, path="run.db", status=0):
        super().__init__(path)
        self.command = words(["perfledger", "record", "-o", path, *arguments])
        self.status = status

    def __enter__(self):
        self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, process_group=0,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        wait_until(lambda: self.path.exists() or self.process.poll() is not None, "it records")
        if not self.path.exists():
            raise AssertionError(f"{self.command} failed: {self.process.stderr.read()}")
        return self

    def next_interval(self):
        """Waits for the commit of an interval that began after this call."""
        wanted = self.intervals() + 3
        wait_until(lambda: self.intervals() >= wanted, "intervals were committed")

    def __exit__(self, error, *_):
        if self.process.poll() is None:
            # Signal the whole process group, as a terminal does for Ctrl-C.
            os.killpg(self.process.pid, signal.SIGKILL if error else signal.SIGINT)
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        self.stdout, self.stderr = self.process.communicate()
        if not error and self.process.returncode != self.status:
            raise AssertionError(f"record exited with {self.process.returncode}: {self.stderr}")


class Workload(subprocess.Popen):
    """Runs pl-steps in the background. It pauses at each "tid wait" until go_on() is called."""

    def __init__(self, *arguments):
        super().__init__(steps(*arguments), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                         bufsize=0)

    def arrive(self):
        return int(self.stdout.readline())

    def go_on(self):
        self.stdin.write(b"\n")

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)


def remove_cgroups(name, parent=None):
    """Uses directory descriptors, since a path may be longer than PATH_MAX."""
    directory = os.open(name, os.O_RDONLY, dir_fd=parent)
    if os.fstat(directory).st_nlink > 2:
        for child in [entry.name for entry in os.scandir(directory) if entry.is_dir()]:
            remove_cgroups(child, directory)
    os.close(directory)

    def removed():
        with contextlib.suppress(OSError):
            os.rmdir(name, dir_fd=parent)
            return True

    wait_until(removed, f"cgroup {name} is empty")


@contextlib.contextmanager
def cgroup(name, root=CGROUP_ROOT):
    path = root / name
    path.mkdir()
    try:
        yield path
    finally:
        remove_cgroups(path)


@contextlib.contextmanager
def scratch_directory(parent=None):
    path = tempfile.mkdtemp(dir=parent)
    try:
        os.chmod(path, 0o755)
        with contextlib.chdir(path):
            yield Path(path)
    finally:
        shutil.rmtree(path)


class Case(unittest.TestCase):
    """Gives each test an empty working directory."""

    def setUp(self):
        self.directory = self.enterContext(scratch_directory())

    def assertWithin(self, low, high, value):
        self.assertTrue(low <= value <= high, f"{value} is not within {low} and {high}")

    def assertFaults(self, pages, rows, slack=20):
        self.assertWithin(pages, pages + slack, total(rows))

    def assertNothingLost(self, listing):
        self.assertEqual({kind: amount for kind, amount in listing["lost"].items() if amount}, {})
