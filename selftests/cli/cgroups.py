# SPDX-License-Identifier: GPL-2.0
"""Per-cgroup counts of workloads whose true counts are known."""

import contextlib
import os
import resource
import time
from pathlib import Path

import ktap
from guest_cli import (CGROUP_ROOT, CLOCK, FAULTS, STARTUP_FAULTS, Case, Recorder, Recording,
                       Workload, cgroup, needs_two_cpus, note, only, record, run, scratch_directory,
                       select, steps, total, wait_until)

LONG_NAME = "n" * 250


def descend(names):
    return " ".join(f"mkdir={name} cd={name}" for name in names)


@ktap.kernels("6.12")
class Many(Case):
    def test_1000_cgroups_made_after_the_start_under_64_descriptors(self):
        top = self.enterContext(cgroup("many"))
        work = [f"mkdir={i} join={i} touch=4" for i in range(1000)]
        leave = ["join=.."] + [f"rmdir={i}" for i in range(1000)]
        recording = record("-a", "--strict", "--", *steps(f"cd={top}", *work, *leave),
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
        rows = [row for row in recording.rows("cgroup") if row["cgroup"].startswith("/many/")]
        faults = [row["counts"][FAULTS] for row in rows]
        note(f"1,000 cgroups of 4 pages: {len(rows)} rows of {min(faults)} to {max(faults)} faults")
        self.assertEqual(sorted(row["cgroup"] for row in rows),
                         sorted(f"/many/{i}" for i in range(1000)))
        self.assertGreaterEqual(min(faults), 4)
        self.assertEqual(only(recording.rows("cgroup"), cgroup="/many")["subtree"][FAULTS],
                         sum(faults))


class Shapes(Case):
    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(scratch_directory())
        top = cls.enterClassContext(cgroup("shapes"))
        for name in "first", "second", "domain", "domain/threaded":
            (top / name).mkdir()
        (top / "domain/threaded/cgroup.type").write_text("threaded")
        run(*steps(f"cd={top}", descend(["early"] + [LONG_NAME] * 17)))
        cls.first_id = (top / "first").stat().st_ino

        work = [
            "name=mover join=first touch=900 join=second touch=2100",
            "mkdir=again join=again touch=300 join=. rmdir=again",
            "mkdir=again join=again touch=600 join=. rmdir=again",
            "join=domain thread join-thread=domain/threaded touch=500 end touch=200 join=.",
            f"cd={top}", descend(["deep"] + ["d"] * 99), "join=. touch=700",
            f"cd={top}", descend(["long"] + [LONG_NAME] * 5), "join=. touch=400",
            descend([LONG_NAME] * 12), "join=. touch=800",
            f"cd={top}/early", *[f"cd={LONG_NAME}"] * 17, "join=. touch=1100",
        ]
        cls.recording = record("--", *steps(f"cd={top}", *work))

    def rows(self, *names):
        return select(self.recording.rows("cgroup"), cgroup="/".join(["/shapes", *names]))

    def test_moved_thread_splits_at_the_move(self):
        rows = select(self.recording.rows(), comm="mover")
        first, second = (only(rows, cgroup=f"/shapes/{name}") for name in ("first", "second"))
        note(f"900 and 2,100 faults are reported as {total([first])} and {total([second])}")
        self.assertFaults(900, [first])
        self.assertFaults(2100, [second])
        self.assertEqual(first["cgroup_id"], self.first_id)
        self.assertEqual(only(self.rows("first"))["counts"], first["counts"])

    def test_remade_cgroup_is_two_rows(self):
        old, new = sorted(self.rows("again"), key=lambda row: row["cgroup_id"])
        self.assertFaults(300, [old])
        self.assertFaults(600, [new])

    def test_threaded_cgroup(self):
        self.assertFaults(500, self.rows("domain", "threaded"))
        self.assertFaults(200, self.rows("domain"), 50)

    def test_100_levels(self):
        self.assertFaults(700, self.rows("deep", *["d"] * 99))

    def test_paths_past_1024_and_4096_bytes(self):
        self.assertFaults(400, self.rows("long", *[LONG_NAME] * 5))
        self.assertFaults(800, self.rows("long", *[LONG_NAME] * 17))
        self.assertFaults(1100, self.rows("early", *[LONG_NAME] * 17))

    def test_subtree_is_own_counts_and_descendants(self):
        rows = self.recording.rows("cgroup")
        for path in "/shapes", "/shapes/deep", "/shapes/domain", "/shapes/first":
            below = [row for row in rows if f"{row['cgroup']}/".startswith(f"{path}/")]
            self.assertEqual(only(rows, cgroup=path)["subtree"][FAULTS], total(below), path)
        self.assertEqual(only(rows, cgroup="/")["subtree"][FAULTS], total(rows))


class Spinner(Case):
    @needs_two_cpus
    def test_moved_while_it_spins_on_another_cpu(self):
        top = self.enterContext(cgroup("spin"))
        self.addCleanup(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, {0})
        (top / "middle").mkdir()
        with Workload(f"join={top} thread cpu=1 name=spinner tid spin end") as spinner:
            os.setpriority(os.PRIO_PROCESS, spinner.arrive(), -20)
            with Recorder("-a", "--no-maps", "-I", 100000) as recording:
                times = []
                for target in top / "middle", top:
                    times.append(time.monotonic_ns())
                    (target / "cgroup.procs").write_text(str(spinner.pid))
                    times.append(time.monotonic_ns())
                    run(*steps("spin=100"))
        seen = total(select(recording.rows(), comm="spinner", cgroup="/spin/middle"), CLOCK)
        note(f"it was there for {times[2] - times[1]} to {times[3] - times[0]} ns, and ran {seen}")
        # Kernel threads may have used part of that time.
        self.assertWithin((times[2] - times[1]) / 2, times[3] - times[0], seen)


@contextlib.contextmanager
def v1_hierarchy(options, label):
    def is_gone():
        return label not in Path("/proc/self/cgroup").read_text()

    def end():
        # Unmounting destroys a hierarchy only if it has no cgroups, not even dying ones.
        run("umount", path)
        retry = time.monotonic() + 0.3
        wait_until(lambda: is_gone() or time.monotonic() > retry, "the time is up")
        if is_gone():
            return True
        run(*mount)

    path = Path("v1").absolute()
    path.mkdir()
    mount = ["mount", "-t", "cgroup", "-o", options, "cgroup", path]
    run(*mount)
    try:
        yield path
    finally:
        wait_until(end, "the hierarchy is gone")


class Version1(Case):
    def record_in_both(self, root, *options):
        with cgroup("in-v1", root) as v1, cgroup("in-v2") as v2:
            return record("--no-maps", *options, "--", *steps(
                f"cd={v1} mkdir=new join=new touch=300 join={v2} touch=600")).rows("cgroup")

    def test_perf_event_controller_on_v1(self):
        root = self.enterContext(v1_hierarchy("perf_event", ":perf_event:"))
        rows = self.record_in_both(root)
        self.assertFaults(900, select(rows, cgroup="/in-v1/new"))
        self.assertEqual(select(rows, cgroup="/in-v2"), [])

    def test_v1_alone_with_a_chosen_cgroup_that_is_renamed(self):
        root = self.enterContext(v1_hierarchy("perf_event", ":perf_event:"))
        top = self.enterContext(cgroup("chosen", root))
        work = " ".join(steps(f"cd={top} mkdir=old join=old touch=3000"))
        run("unshare", "--mount", "sh", "-ec", f"umount {CGROUP_ROOT}; perfledger record -G chosen "
            f"--no-maps -- sh -c '{work}; mv {top}/old {top}/new'")
        rows = Recording("perfledger.db").rows("cgroup")
        self.assertFaults(3000, select(rows, cgroup="/chosen/new"))
        self.assertFaults(3000, rows, STARTUP_FAULTS)

    def test_hybrid_follows_v2(self):
        root = self.enterContext(v1_hierarchy("none,name=legacy", ":name=legacy:"))
        rows = self.record_in_both(root)
        self.assertFaults(600, select(rows, cgroup="/in-v2"))
        self.assertEqual(select(rows, cgroup="/in-v1/new"), [])
