# SPDX-License-Identifier: GPL-2.0
"""What sampling takes from a busy machine, and how its cost grows with a program's size."""

import os
import signal
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from rig import Rig, ToolFailed, heading, row, run

WINDOW_S = 5
BUSY = "for (;;) JSON.parse(JSON.stringify(Array.from({length: 1000}, (_, i) => ({i}))))"
SIZES = {"map": ("lines in a perf map", 40_000), "mappings": ("executable mappings", 5_000)}


def cpu_ns(pids: Sequence[int]) -> int:
    return sum(int(path.read_text().split()[0])
               for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def wait_until_busy(pids: Sequence[int]) -> None:
    """A program that is still being read from disk leaves the CPU idle."""
    for _ in range(1000):
        before = cpu_ns(pids)
        time.sleep(1)
        if cpu_ns(pids) - before > 0.99e9 * len(pids):
            return
    raise ToolFailed("the workload does not fill the CPUs; is something else running?")


def shares(rig: Rig, tool: Sequence[str], pids: Sequence[int]) -> list[float]:
    """The workload's share in two windows from the tool's exec, and the seconds to stop."""
    rig.clean()
    marks = [(time.monotonic_ns(), cpu_ns(pids))]
    with subprocess.Popen(tool, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        for _ in range(2):
            time.sleep(WINDOW_S)
            marks.append((time.monotonic_ns(), cpu_ns(pids)))
        if process.poll() is not None:
            raise ToolFailed(f"{tool[0]} ended early")
        process.send_signal(signal.SIGINT)
    stopping = (time.monotonic_ns() - marks[-1][0]) / 1e9
    return [(used - used_before) / (now - before) / len(pids)
            for (before, used_before), (now, used) in zip(marks, marks[1:])] + [stopping]


def bench_disturbance(rig: Rig) -> None:
    options = ["record", "-a", "-F", "99", "-o", rig.output()]
    tools = {
        "nothing running": ["sleep", "1000"],
        "perfledger, -g": ["perfledger", *options, "-g"],
        "perfledger, --call-graph fp": ["perfledger", *options, "--call-graph", "fp"],
        "perf, -g": ["perf", *options, "-g"],
        "perf, --call-graph dwarf": ["perf", *options, "--call-graph", "dwarf"],
    }
    heading("What a busy node on each CPU keeps under -a -F 99", "", f"first {WINDOW_S} s",
            f"next {WINDOW_S} s", "time to stop, s")
    nodes = [subprocess.Popen(["node", "-e", BUSY], start_new_session=True)
             for _ in os.sched_getaffinity(0)]
    try:
        wait_until_busy([node.pid for node in nodes])
        for name, tool in tools.items():
            if tool[0] != "sleep":
                run([*tool, "--", "sleep", "0.1"])  # warms the caches
            runs = [shares(rig, tool, [node.pid for node in nodes]) for _ in range(rig.runs)]
            first, second, stopping = map(statistics.median, zip(*runs))
            row(name, f"{first:.1%}", f"{second:.1%}", f"{stopping:.1f}")
    finally:
        for node in nodes:
            node.kill()
            node.wait()


def bench_growth(rig: Rig) -> None:
    heading("Millions added by record -F 99, as a program grows tenfold", "", "count", "cost",
            "at ten times that", "ratio")
    tool = ["perfledger", "record", "--strict", "-F", "99", "-o", rig.output(), "--"]
    for mode, (label, count) in SIZES.items():
        def cost(times: int) -> float:
            command = ["pl-jit", mode, "200", str(times)]
            return rig.median_busy([*tool, *command]) - rig.median_busy(command)

        cost(0)  # warms the caches
        fixed = cost(0)
        small, large = cost(count) - fixed, cost(10 * count) - fixed
        row(label, f"{count:,}", f"{small / 1e6:,.0f}", f"{large / 1e6:,.0f}",
            f"{large / small:.1f}")
