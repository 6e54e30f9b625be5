#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Measures what perfledger and perf cost, on the machine that this runs on: docs/performance.md.

It needs root, the module loaded, cgroup v2, and perfledger, perf and pl-repeat on PATH.
"""

import argparse
import itertools
import os
import re
import resource
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from profiling import bench_disturbance, bench_growth
from rig import CGROUP_MOUNT, Rig, ToolFailed, cgroup_tree, heading, row, run, sleepers
from stacks import bench_stacks

EVENTS = "cpu-clock,page-faults,context-switches,cpu-migrations"
OPERATIONS = {"switch": 40_000, "exec": 600, "thread": 10_000, "mmap": 20_000}
HARDWARE = {
    1: "instructions",
    4: "{cycles,instructions,cycles:u,instructions:u}",
    8: "{cycles,instructions,cycles:u,instructions:u},{cycles:k,instructions:k,r11,r08}",
}


def perfledger(rig: Rig, *options: str, events: str = EVENTS) -> list[str]:
    return ["perfledger", "record", "-a", "--strict", "-e", events, "-o", rig.output(), *options,
            "--"]


def perf_whole_job(rig: Rig) -> list[str]:
    return ["perf", "record", "-a", "-o", rig.output(), "--all-cgroups", "--buildid-mmap", "-e",
            "{context-switches/period=1/,cpu-clock,page-faults,cpu-migrations}:S", "--"]


def tools(rig: Rig, cgroups: Sequence[Path]) -> dict[str, list[str]]:
    names = ",".join(str(path.relative_to(CGROUP_MOUNT)) for path in cgroups)
    stat = ["stat", "-a", "-o", rig.output(), "-e", EVENTS, "--for-each-cgroup", names]
    return {
        "perfledger record": perfledger(rig),
        "perfledger record --cgroups-only": perfledger(rig, "--cgroups-only"),
        "perf doing the whole job": perf_whole_job(rig),
        "perf record, mappings only": ["perf", "record", "-a", "-o", rig.output(), "-e", "dummy",
                                       "--buildid-mmap", "--"],
        "perf stat --for-each-cgroup": ["perf", *stat, "--"],
        "the same with --bpf-counters": [os.environ.get("BPF_PERF", "perf"), *stat,
                                         "--bpf-counters", "--"],
    }


def descriptors(rig: Rig, tool: Sequence[str]) -> str:
    listing = rig.directory / "descriptors"
    run([*tool, "sh", "-c", 'sleep 0.2; ls /proc/$PPID/fd > "$0"', str(listing)])
    return f"{len(listing.read_text().split()):,}"


def costs(rig: Rig, tool: Sequence[str], cgroups: Sequence[Path]) -> list[float]:
    """Of each operation, and then of starting and stopping, in millions."""
    fixed = rig.start_and_stop(tool)
    return [rig.per_operation(tool, name, count, cgroups[-2:]) if name == "switch" else
            rig.per_operation(tool, name, count, fixed=fixed)
            for name, count in OPERATIONS.items()] + [fixed / 1e6]


def added(cost: Sequence[float], base: Sequence[float]) -> list[str]:
    return [f"{round(a - b):+,}" for a, b in zip(cost, base)]


def bench_cost(rig: Rig) -> None:
    heading("Added for each operation, with 1,000 cgroups", "", *OPERATIONS,
            "start and stop, millions", "descriptors")
    with cgroup_tree(1000) as cgroups:
        # Only a guest, which says where the module is, has it taken out.
        module = os.environ.get("PERFLEDGER_KO")
        if module:
            run(["rmmod", "perfledger"])
        base = costs(rig, [], cgroups)
        row("nothing running (absolute)", *(f"{cost:,.0f}" for cost in base), "")
        if module:
            run(["insmod", module])
            row("module loaded, no session", *added(costs(rig, [], cgroups), base), "")

        for name, tool in tools(rig, cgroups).items():
            if not re.search(os.environ.get("BENCH_TOOLS", ""), name):
                continue
            try:
                row(name, *added(costs(rig, tool, cgroups), base), descriptors(rig, tool))
            except ToolFailed as error:
                row(name, f"not measured: {error}")


def scaling_row(rig: Rig, label: str, running: Sequence[Path]) -> None:
    def cost(tool: Sequence[str], name: str, count: int, cgroups: Sequence[Path] = ()) -> str:
        return added([rig.per_operation(tool, name, count, cgroups)],
                     [rig.per_operation([], name, count, cgroups)])[0]

    row(label, cost(perfledger(rig), "switch", 3 * OPERATIONS["switch"], running),
        cost(perfledger(rig, "--no-maps", "-I", "10"), "nap", 300),
        descriptors(rig, perfledger(rig)))


def bench_scaling(rig: Rig) -> None:
    heading("Added as the machine fills", "", "switch", "snapshot and commit", "descriptors")
    with cgroup_tree(2) as cgroups:
        scaling_row(rig, "2 cgroups, 2 threads", cgroups)
        with sleepers(10_000):
            scaling_row(rig, "10,000 threads", cgroups)
    with cgroup_tree(10_000) as cgroups:
        scaling_row(rig, "10,000 cgroups", cgroups[-2:])
        scaling_row(rig, "10,000 cgroups, 200 taking turns", cgroups[-200:])


def bench_hardware(rig: Rig) -> None:
    heading("Added for each switch, with hardware events", "events", "threads",
            "--cgroups-only, between cgroups", "--cgroups-only, within one")
    with cgroup_tree(2) as cgroups:
        cases = [((), cgroups), (("--cgroups-only",), cgroups),
                 (("--cgroups-only",), cgroups[:1] * 2)]
        count = OPERATIONS["switch"]
        base = [rig.per_operation([], "switch", count, where) for _, where in cases]
        for number, events in HARDWARE.items():
            try:
                row(str(number), *added([rig.per_operation(perfledger(rig, *options, events=events),
                                                           "switch", count, where)
                                         for options, where in cases], base))
            except ToolFailed as error:
                row(str(number), f"not measured: {error}")


def bench_waits(rig: Rig) -> None:
    heading("Added for each switch with its wake-up", "", "instructions")
    with cgroup_tree(2) as cgroups:
        def switch(tool: Sequence[str]) -> list[float]:
            return [rig.per_operation(tool, "switch", OPERATIONS["switch"], cgroups)]

        counting = switch(perfledger(rig, "--no-maps"))
        row("--waits, to perfledger record",
            *added(switch(perfledger(rig, "--no-maps", "--waits")), counting))
        base = switch([])
        row("perfledger record, to nothing", *added(counting, base))
        perf = ["perf", "sched", "record", "-a", "-o", rig.output(), "--"]
        row("perf sched record, to nothing", *added(switch(perf), base))

    def snapshot(*options: str) -> list[float]:
        return [rig.per_operation(perfledger(rig, "--no-maps", "-I", "10", *options), "nap", 100)]

    heading("Added by --waits for each snapshot and commit", "", "instructions")
    row("an idle machine", *added(snapshot("--waits"), snapshot()))
    with sleepers(1000):
        row("1,000 more threads, asleep", *added(snapshot("--waits"), snapshot()))


def bench_cpus(rig: Rig) -> None:
    """With --icount, all CPUs share one clock. So this keeps to CPU 0, and uses that clock."""
    def cost(tool: Sequence[str]) -> list[float]:
        def elapsed(times: int) -> int:
            rig.clean()
            start = time.monotonic_ns()
            run(["taskset", "-c", "0", *tool, "pl-repeat", "thread", str(times)])
            return time.monotonic_ns() - start

        count = int(OPERATIONS["thread"] * rig.scale)
        elapsed(0)
        return [statistics.median(elapsed(count) - elapsed(0) for _ in range(rig.runs)) / count]

    heading(f"Added for each short thread, with {os.cpu_count()} CPUs", "", "instructions")
    base = cost([])
    for options in (), ("-F", "99"):
        row(" ".join(["perfledger record", *options]),
            *added(cost(perfledger(rig, *options)), base))


def bench_counters(rig: Rig) -> None:
    """Groups of three events and their clock take turns on the PMU for tests."""
    heading("Added for each switch, with multiplexed counters", "counters planned", "switch")
    run(["insmod", f"{os.environ['PERFLEDGER_TEST_MODULES']}/test_pmu.ko"])
    groups = [f"{{r{a:x},r{b:x},r{c:x}}}" for a, b, c in itertools.combinations(range(17, 32), 3)]
    with cgroup_tree(2) as cgroups:
        def switch(tool: Sequence[str]) -> list[float]:
            return [rig.per_operation(tool, "switch", OPERATIONS["switch"], cgroups)]

        base = switch([])
        for counters in 8, 300:
            tool = perfledger(rig, events=",".join(groups[:counters // 4]))
            row(str(counters), *added(switch(tool), base))


def kibibytes(text: str, *fields: str) -> int:
    return sum(int(size) for size in re.findall(rf"^(?:{'|'.join(fields)}):\s+(\d+)", text, re.M))


def bench_memory(rig: Rig) -> None:
    heading("Memory", "", "KiB")
    # Slab is left out, as the collector's own use would drown the module's few kilobytes.
    before = Path("/proc/meminfo").read_text()
    during = run([*perfledger(rig), "cat", "/proc/meminfo", "/proc/vmallocinfo"])
    pages = sum(int(n) for n in re.findall(r"\[perfledger\] pages=(\d+)", during))
    size = pages * resource.getpagesize() // 1024
    size += kibibytes(during, "Percpu") - kibibytes(before, "Percpu")
    row(f"a session, for each of {os.cpu_count()} CPUs", f"{size / (os.cpu_count() or 1):,.0f}")

    step = int(25_000 * rig.scale)
    script = (f"for i in 1 2 3 4; do taskset -c 0 pl-repeat process {step}; "
              "grep VmHWM /proc/$PPID/status; done")
    for i, line in enumerate(run([*perfledger(rig), "sh", "-c", script]).splitlines(), 1):
        row(f"the collector's peak after {i * step:,} processes", f"{kibibytes(line, 'VmHWM'):,}")


def bench_compile(rig: Rig) -> None:
    """Takes turns, so that drift in the machine's speed hits all alike."""
    top = Path(__file__).resolve().parents[2]
    build = rig.directory / "build"
    sources = sorted(top.glob("user/*/*.c"))[:int(8 * rig.scale)]
    make = ["make", "-s", f"-j{os.cpu_count()}", "-C", str(top / "user"), f"BUILD={build}",
            *(str(build / source.relative_to(top).with_suffix(".o")) for source in sources)]
    cases: dict[str, list[str]] = {
        "nothing running": [], "perfledger record": perfledger(rig),
        "perf doing the whole job": perf_whole_job(rig),
    }
    times: dict[str, list[float]] = {name: [] for name in cases}

    for _ in range(1 + rig.runs):
        for name, tool in cases.items():
            rig.clean()
            shutil.rmtree(build, ignore_errors=True)
            start = time.monotonic()
            run([*tool, *make])
            times[name].append(time.monotonic() - start)

    heading(f"Wall-clock time to compile {len(sources)} files", "", "median, s", "range", "ratio")
    base = statistics.median(times["nothing running"][1:])
    for name, (_, *seconds) in times.items():
        median = statistics.median(seconds)
        row(name, f"{median:.2f}", f"{min(seconds):.2f} to {max(seconds):.2f}",
            f"{median / base:.3f}")


BENCHMARKS: dict[str, Callable[[Rig], None]] = {
    "cost": bench_cost, "scaling": bench_scaling, "hardware": bench_hardware,
    "cpus": bench_cpus, "counters": bench_counters,
    "waits": bench_waits, "memory": bench_memory, "compile": bench_compile,
    "stacks": bench_stacks,
    "disturbance": bench_disturbance, "growth": bench_growth,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=BENCHMARKS)
    parser.add_argument("--runs", type=int, default=3, help="to take the median of")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the work of a run")
    parser.add_argument("--dir", default="/var/tmp", help="where the tools write")
    args = parser.parse_args()
    if os.geteuid() or not Path("/sys/module/perfledger").exists():
        raise SystemExit("the benchmarks need root and the module; or run 'make bench' for guests")

    # perf stat takes a descriptor for each event, cgroup and CPU.
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    with tempfile.TemporaryDirectory(dir=args.dir) as directory:
        for name in args.names:
            try:
                BENCHMARKS[name](Rig(Path(directory), args.runs, args.scale))
            except ToolFailed as error:
                raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
