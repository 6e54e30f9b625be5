# SPDX-License-Identifier: GPL-2.0
# Kernels: arm64
"""Plans and multiplexing on an emulated Cortex-A57: six counters, and one for cycles."""

import json

from guest_cli import Case, Recorder, note, only, perfledger, record

NOBODY = 65534


def idle_events(first, count):
    """The sum of events that take a counter each, and that the emulator leaves at 0."""
    return "+".join(f"r{0x100 + first + i:x}" for i in range(count))


def plan(*arguments, **options):
    return json.loads(perfledger("plan", "--format=json", *arguments, **options).stdout)


class Multiplexing(Case):
    def test_three_groups_scale_to_the_true_count(self):
        recording = record(f"--metric=a=instructions:u / cycles:u + {idle_events(0, 3)}",
                           f"--metric=b={idle_events(10, 4)}", f"--metric=c={idle_events(20, 4)}",
                           "-e", "cs", "--", "pl-loop", 60 * 10**6)
        row, true = only(recording.rows(), comm="pl-loop"), int(recording.result.stdout)
        scaled, coverage = row["counts"]["instructions:u"], row["coverage"]["instructions:u"]
        note(f"{scaled} instructions from a coverage of {coverage:.3f}; truly {true}")
        self.assertEqual(recording.sql("SELECT count(*) FROM counters WHERE is_clock"), [(3,)])
        self.assertWithin(0.2, 0.5, coverage)
        self.assertWithin(0.97 * true, 1.03 * true, scaled)
        self.assertLess(row["raw"]["instructions:u"], 0.5 * true)
        # The emulator takes one cycle for each instruction.
        self.assertWithin(0.999, 1.001, row["metrics"]["a"])
        self.assertNotIn("a", row.get("estimates", []))

    def test_a_metric_too_big_for_a_group_is_an_estimate(self):
        report = perfledger("stat", "--format=json", f"--metric=x=1+{idle_events(0, 8)}", "--",
                            "pl-steps", "spin=30")
        row = only(json.loads(report.stdout)["rows"], comm="pl-steps")
        self.assertEqual((row["metrics"]["x"], row["estimates"]), (1, ["x"]))

    def test_a_counter_that_is_held_is_not_planned(self):
        metrics = [f"--metric=m{i}={idle_events(10 * i, 3)}" for i in range(2)]
        self.assertEqual([len(group) for group in plan(*metrics)["groups"]], [6])

        # The kernel lets a group of six open beside a pinned event, and then never runs it.
        six = idle_events(0, 6).replace("+", ",")
        with Recorder("-a", "--no-maps", "-e", f"instructions:D,{{{six}}}") as holder:
            held = plan(*metrics)
        self.assertEqual(([len(group) for group in held["groups"]], held["proved"]), ([3, 3], True))
        counts = holder.rows("cgroup")[0]["subtree"]
        self.assertGreater(counts["instructions:D"], 0)
        self.assertIsNone(counts["r100"])

    def test_planning_needs_no_root(self):
        self.assertEqual(plan("-M", "ipc", user=NOBODY)["groups"], [["cycles", "instructions"]])
