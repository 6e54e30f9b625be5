# SPDX-License-Identifier: GPL-2.0
"""What the benchmarks stand on: a clock of busy time, cgroups, and tables."""

import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CGROUP_MOUNT = Path("/sys/fs/cgroup")


def busy_ns() -> int:
    """Time that all CPUs together were not idle. Under --icount, instructions."""
    cpus = os.sched_getaffinity(0)
    # An idle CPU brings its idle time up to date only when it wakes.
    for cpu in cpus:
        os.sched_setaffinity(0, {cpu})
    os.sched_setaffinity(0, cpus)
    idle = re.findall(r"\.(?:idle|iowait)_sleeptime *: (\d+)", Path("/proc/timer_list").read_text())
    if not idle:
        raise SystemExit("/proc/timer_list has no idle times: this needs CONFIG_NO_HZ_COMMON")
    return len(idle) // 2 * time.monotonic_ns() - sum(map(int, idle))


class ToolFailed(Exception):
    pass


def run(argv: Sequence[str]) -> str:
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ToolFailed(f"{argv[0]}: {(done.stderr.strip().splitlines() or ['no message'])[-1]}")
    return done.stdout


@dataclass(frozen=True)
class Rig:
    directory: Path
    runs: int
    scale: float

    def clean(self) -> None:
        for file in self.directory.glob("out*"):
            file.unlink()

    def output(self) -> str:
        return str(self.directory / "out")

    def busy(self, argv: Sequence[str], clean: bool = True) -> int:
        """From before the tool starts until all that it wrote is on disk."""
        if clean:
            self.clean()
        os.sync()
        start = busy_ns()
        run(argv)
        os.sync()
        return busy_ns() - start

    def median_busy(self, argv: Sequence[str]) -> float:
        return statistics.median(self.busy(argv) for _ in range(self.runs))

    def start_and_stop(self, tool: Sequence[str]) -> float:
        """The first run warms the caches."""
        self.busy([*tool, "pl-repeat", "exec", "1"])
        return self.median_busy([*tool, "pl-repeat", "exec", "0"])

    def per_operation(self, tool: Sequence[str], name: str, count: int,
                      cgroups: Sequence[Path] = (), fixed: float | None = None) -> float:
        """What one more operation costs. A run of none takes out starting and stopping."""
        count = int(count * self.scale)

        def busy(times: int) -> float:
            return self.median_busy([*tool, "pl-repeat", name, str(times), *map(str, cgroups)])

        if fixed is None:
            self.busy([*tool, "true"])
            fixed = busy(0)
        return (busy(count) - fixed) / count


@contextmanager
def cgroup_tree(count: int) -> Iterator[list[Path]]:
    """Makes that many cgroups, at most three levels deep. The last are leaves."""
    width = round(count ** (1 / 3)) + 1
    made: list[Path] = []
    try:
        for i in range(count):
            parent = made[i // width - 1] if i >= width else CGROUP_MOUNT
            path = parent / f"bench{i}"
            path.mkdir()
            made.append(path)
        yield made
    finally:
        for path in reversed(made):
            path.rmdir()


@contextmanager
def sleepers(count: int) -> Iterator[None]:
    with subprocess.Popen(["pl-repeat", "sleepers", str(count)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.read()
        yield


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
