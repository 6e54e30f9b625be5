# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""--by cpu, --per-cpu, -C, --irqs, user and system time, and throttling."""

import json
import os

from guest_cli import (CGROUP_ROOT, FAULTS, STARTUP_FAULTS, Case, cgroup, needs_two_cpus, only,
                       perfledger, record)

TOUCH = "import mmap, os\n" \
        "for cpu, pages in (0, 3000), (1, 20000):\n" \
        "    os.sched_setaffinity(0, {cpu})\n" \
        "    memory = mmap.mmap(-1, pages * 4096)\n" \
        "    memory[::4096] = bytes(pages)\n"
SPIN = "import os\nwhile os.times().user < 0.6: sum(range(100000))\nprint(*os.times()[:2])"


class Cpus(Case):
    @needs_two_cpus
    def test_faults_are_on_the_cpu_that_took_them(self):
        recording = record("--per-cpu", "taskset", "-c", 0, "python3", "-S", "-c", TOUCH)
        for rows in recording.rows("cpu"), recording.rows("comm,cpu"):
            second = max((row for row in rows if row["cpu"] == 1), key=lambda row: row["on_cpu_ns"])
            self.assertWithin(20000, 20000 + STARTUP_FAULTS, second["counts"][FAULTS])
        self.assertTrue(recording.report("cpu")["balance"]["exact"])

    @needs_two_cpus
    def test_only_the_listed_cpus_are_counted(self):
        report = json.loads(perfledger("stat", "-C", 1, "-A", "--format", "json",
                                       "taskset", "-c", 0,
                                       "python3", "-S", "-c", TOUCH).stdout)
        self.assertEqual([row["cpu"] for row in report["rows"]], [1])
        self.assertWithin(20000, 22999, report["balance"]["total"][FAULTS])

    def test_user_and_system_time_are_close_to_what_the_process_is_told(self):
        recording = record("python3", "-S", "-c", SPIN)
        user, system = map(float, recording.result.stdout.split())
        row = only(recording.rows("comm"), comm="python3")
        ticks = row["tick_estimate"]
        # The kernel scales its ticks to the time on a CPU before it tells a process.
        share = ticks["user_ns"] / (ticks["user_ns"] + ticks["system_ns"])
        self.assertAlmostEqual(share, user / (user + system), delta=0.2)

    def test_interrupts_have_rows_and_both_balances_hold(self):
        recording = record("-a", "--irqs", "--waits", "--no-maps", "python3", "-S", "-c", SPIN)
        report = recording.report("comm")
        timer = "timer]" if os.uname().machine == "x86_64" else "arch_timer]"
        self.assertTrue(any(row["comm"].startswith("[irq ") and row["comm"].endswith(timer) and
                            row["on_cpu_ns"] for row in report["rows"]))
        self.assertGreater(only(report["rows"], comm="python3")["irqs"]["interrupted_ns"], 0)
        self.assertTrue(report["balance"]["exact"])
        self.assertTrue(report["balance"]["waits"]["exact"])

    def test_throttled_time_is_what_cpu_stat_gained(self):
        (CGROUP_ROOT / "cgroup.subtree_control").write_text("+cpu")
        self.addCleanup((CGROUP_ROOT / "cgroup.subtree_control").write_text, "-cpu")
        limited = self.enterContext(cgroup("limited"))
        (limited / "leaf").mkdir()
        (limited / "cpu.max").write_text("10000 20000")
        script = f"echo 0 > {limited}/leaf/cgroup.procs; python3 -S -c 'sum(range(1000000))'"

        def throttled():
            stat = (limited / "cpu.stat").read_text()
            return 1000 * int(stat.split("throttled_usec")[1].split()[0])

        for path in "first.db", "second.db":
            before = throttled()
            recording = record("--waits", "-I", 100, "sh", "-c", f"sh -c \"{script}\"; sleep 0.2",
                               path=path)
            row = only(recording.rows("cgroup"), cgroup="/limited")
            self.assertGreater(row["waits"]["throttled_ns"], 0)
            self.assertWithin(0, 40 * 10**6, throttled() - before - row["waits"]["throttled_ns"])
        self.assertNotIn(None, [row["comm"] for row in recording.rows()])
