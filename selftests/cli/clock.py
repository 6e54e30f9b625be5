# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""A spike is found by the wall clock, after a restart of the collector and a step of the clock."""

import contextlib
import datetime
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from guest_cli import PATIENCE, Case, perfledger, run, select, steps, wait_until

DAY = 86400


def wait_for_parts(count):
    wanted = len(list(Path("logs").glob("*.db"))) + count
    wait_until(lambda: len(list(Path("logs").glob("*.db"))) >= wanted, "parts are written")


@contextlib.contextmanager
def service():
    command = "perfledger record -aq --no-maps -I 100 --rotate 300ms -o logs/run.db"
    with subprocess.Popen(command.split()) as process:
        try:
            wait_for_parts(2)
            yield
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(PATIENCE)


def step_clock(seconds):
    time.clock_settime(time.CLOCK_REALTIME, time.time() + seconds)


def spike(name, pages):
    """Returns the range of clock time in which it ran."""
    start = datetime.datetime.now().astimezone()
    run(*steps(f"name={name} touch={pages}"))
    end = datetime.datetime.now().astimezone()
    wait_for_parts(2)
    return f"{start.isoformat()},{end.isoformat()}"


def report(*options):
    return json.loads(perfledger("report", "logs", "--by=thread", "--format=json", *options).stdout)


class Clock(Case):
    def test_spikes_across_a_restart_and_a_step(self):
        os.mkdir("logs")
        with service():
            first = spike("first", 2000)
        with service():
            step_clock(DAY)
            self.addCleanup(step_clock, -DAY)
            wait_for_parts(2)
            second = spike("second", 5000)

        for when, name, other, pages in ((first, "first", "second", 2000),
                                         (second, "second", "first", 5000)):
            rows = report("--time", when)["rows"]
            self.assertFaults(pages, select(rows, comm=name), slack=300)
            self.assertEqual(select(rows, comm=other), [])
        lost = report()["lost"]
        self.assertEqual([gap["restart"] for gap in lost["unrecorded"]], [True])
        self.assertEqual([round(step["seconds"] / DAY, 2) for step in lost["clock_steps"]], [1])
