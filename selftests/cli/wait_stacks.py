# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""--waits -g: where threads waited, weighted by time."""

from guest_cli import Case, Recorder, Workload, only, perfledger, record

STATES = ["runnable", "sleeping", "io", "uninterruptible", "stopped", "unknown"]


def folded(recording, *options):
    text = perfledger("export", recording.path, "--waits", "--format", "folded", *options).stdout
    lines = [line.rsplit(" ", 1) for line in text.splitlines()]
    return [(stack, int(time)) for stack, time in lines]


def time_in(stacks, *functions):
    return sum(time for stack, time in stacks if all(name in stack for name in functions))


class WaitStacks(Case):
    def test_a_sleep_has_its_kernel_and_user_frames_and_its_length(self):
        recording = record("--waits", "-g", "--sample-buffer", "64M", "sleep", 0.5)
        stacks = folded(recording, "-c", "sleep")
        waits = only(recording.rows("comm"), comm="sleep")["waits"]
        slept = time_in(stacks, "clock_nanosleep;", "hrtimer_nanosleep")

        self.assertWithin(500 * 10**6, sum(waits[f"{state}_ns"] for state in STATES), slept)
        self.assertEqual(time_in(stacks, "__schedule"), 0)
        top = recording.listing("report", "--waits", "--by", "symbol", "-c", "sleep")
        self.assertIn("hrtimer_nanosleep", [row["symbol"] for row in top["rows"]])
        self.assertNothingLost(top)

    def test_a_wait_that_crosses_both_ends_has_its_stack(self):
        with Workload("tid wait") as workload:
            tid = workload.arrive()
            with Recorder("--waits", "-g", "-I", 100, "-p", tid) as recording:
                recording.next_interval()
        lifetime = only(recording.rows(), tid=tid)["waits"]["lifetime_ns"]
        self.assertWithin(lifetime / 2, lifetime, time_in(folded(recording), "read;", "pipe_read"))
