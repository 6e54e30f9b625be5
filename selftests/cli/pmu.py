# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.1 6.12 debug
"""Hardware events on a PMU whose true counts are known, and that is as awkward as real ones."""

import json
from pathlib import Path

import test_pmu
from guest_cli import (Case, Recorder, Workload, needs_two_cpus, note, only, perfledger, record,
                       steps)
from test_pmu import BIG, LITTLE, group, plain, setting

# Two threads that each work on both CPUs, and their units on CPU 0 and CPU 1.
TWO_THREADS = """
    thread name=one cpu=0 times=50 work=1001 yield end cpu=1 work=70003 end
    thread name=two cpu=1 times=30 work=7 yield end cpu=0 work=900001 end"""
UNITS = {"one": (50 * 1001, 70003), "two": (900001, 30 * 7)}
CPU_1 = Path("/sys/devices/system/cpu/cpu1/online")


def stat(*options, work=TWO_THREADS):
    result = perfledger("stat", "--format=json", "--by=thread", *options, "--", *steps(work))
    return json.loads(result.stdout)


def plan(*options):
    return json.loads(perfledger("plan", "--format=json", *options).stdout)


def sum_of(name, rates):
    return f"--metric={name}={'+'.join(map(plain, rates))}"


@needs_two_cpus
class PmuCase(Case):
    parameters, little = (), BIG

    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(test_pmu.loaded(*cls.parameters))

    def assertExact(self, report, *events):
        for name, (on_big, on_little) in UNITS.items():
            counts = only(report["rows"], comm=name)["counts"]
            self.assertEqual({event: counts[event] for event in events},
                             {event: on_big * BIG[event] + on_little * self.little.get(event, 0)
                              for event in events})

    def assertViewsAgree(self, recording):
        in_sql = recording.sql("SELECT thread_id, event, count FROM thread_totals")
        self.assertEqual({(thread, event): count for thread, event, count in in_sql},
                         {(row["thread_id"], event): count for row in recording.rows()
                          for event, count in row["counts"].items()})


class OneType(PmuCase):
    # Counters wrap at 65,536.
    parameters = ("width=16",)

    def test_defaults_are_exact_across_wraps(self):
        report = stat()
        self.assertExact(report, "cycles", "instructions")
        self.assertEqual(report["warnings"], [])
        self.assertNothingLost(report)

    def test_running_time_is_the_runtime_if_nothing_rotates(self):
        with setting("slow_read_ns", 3000):
            recording = record("-a", "--no-maps", "-e", "{cycles,instructions}", "--",
                               *steps(TWO_THREADS))
        self.assertExact(recording.report(), "cycles", "instructions")
        self.assertEqual(recording.sql("SELECT DISTINCT running_ns - on_cpu_ns FROM event_counts"),
                         [(0,)])

    def test_rotating_groups_are_scaled(self):
        recording = record("-e", f"{group([1, 2, 3, 4])},{group([1, 5, 6, 7])},{group([8, 9, 10])}",
                           "--", *steps("name=steady cpu=1 times=4000 work=1000 loop=20000 end"))
        row, units = only(recording.rows(), comm="steady"), 4000 * 1000
        raw, coverage = row["raw"], row["coverage"]
        note(f"scaled to {row['counts'][plain(2)] / (2 * units):.3f} of the true count, "
             f"from a coverage of {coverage[plain(2)]:.3f}")
        # Exactly one of the groups is on at any time.
        self.assertEqual(raw[plain(2)] // 2 + raw[plain(5)] // 5 + raw[plain(8)] // 8, units)
        self.assertWithin(0.95, 1.0001, sum(coverage[plain(rate)] for rate in (2, 5, 8)))
        for rate in 1, 2, 5, 8:
            self.assertAlmostEqual(row["counts"][plain(rate)] * coverage[plain(rate)],
                                   raw[plain(rate)], delta=raw[plain(rate)] / 1000)
            self.assertWithin(0.4 * rate * units, 2.5 * rate * units, row["counts"][plain(rate)])
        self.assertViewsAgree(recording)

    def test_plans_respect_constraints_and_the_watchdog(self):
        metrics = sum_of("a", [1, 2, 3]), sum_of("b", [4, 5, 6])
        self.assertEqual([len(events) for events in plan(*metrics)["groups"]], [6])
        self.assertEqual(plan("--metric=a=r48+r11", "--metric=b=r49+r12")["groups"],
                         [["r11", "r48"], ["r12", "r49"]])
        with setting("watchdog"):
            self.assertEqual([len(events) for events in plan(*metrics)["groups"]], [3, 3])

    def test_a_group_that_the_watchdog_shuts_out_is_explained(self):
        six = group(range(1, 7))
        with setting("watchdog"):
            recording = record("-e", f"{six},instructions", "--", *steps(TWO_THREADS))
            planned = plan("-e", six, sum_of("a", [1, 2]))
            measured = stat("-e", six, sum_of("a", [1, 2]))

        for text in (recording.result.stderr, recording.report()["warnings"][0],
                     planned["warnings"][0]):
            self.assertIn("nmi_watchdog", text)
        self.assertIn(f"{six} is not counted", perfledger("report", recording.path).stdout)
        self.assertEqual({row["counts"][plain(1)] for row in recording.rows()}, {None})
        self.assertExact(recording.report(), "instructions")
        self.assertViewsAgree(recording)
        self.assertEqual(planned["groups"][only(planned["rows"])["group"]], [plain(1), plain(2)])
        self.assertEqual(only(measured["rows"], comm="one")["metrics"]["a"], 3 * sum(UNITS["one"]))

    def test_a_group_that_a_pinned_event_of_the_same_run_shuts_out_is_explained(self):
        report = stat("-e", f"{group(range(1, 7))},cycles:D")
        self.assertIn("never gets a counter", report["warnings"][0])
        self.assertEqual(only(report["rows"], comm="one")["counts"]["cycles:D"],
                         BIG["cycles"] * sum(UNITS["one"]))

    def test_a_group_that_is_never_scheduled_is_not_counted_as_zero(self):
        with Workload("name=late cpu=1 tid wait times=200 work=9 loop=200000 end tid wait") as late:
            late.arrive()
            with Recorder("-p", late.pid, "-I", 100, "-e", group(range(1, 7))) as recording:
                with setting("watchdog"):
                    recording.next_interval()
                    late.go_on()
                    late.arrive()
        self.assertIsNone(only(recording.rows(), comm="late")["counts"][plain(1)])

    def test_topdown_shares_are_each_threads_own(self):
        shares = {"one": (61, 3, 12, 24), "two": (9, 33, 51, 7)}
        events = [f"topdown-{kind}".replace("-", "\\-")
                  for kind in ("retiring", "bad-spec", "fe-bound", "be-bound")]
        # They take turns on one CPU, so the shares change at each switch.
        script = " & ".join(
            " ".join(steps(f"name={name} cpu=1 times=200 work=999,{a},{b},{c} yield end"))
            for name, (a, b, c, _) in shares.items())
        metrics = [f"--metric=m{i}=100 * {event} / slots" for i, event in enumerate(events)]
        report = json.loads(perfledger("stat", "--format=json", "--by=thread", *metrics, "--",
                                       "sh", "-c", script + "; wait").stdout)
        for name, true in shares.items():
            row = only(report["rows"], comm=name)
            note(f"{name}: {[round(row['metrics'][f'm{i}'], 2) for i in range(4)]}; truly {true}")
            self.assertEqual(row["counts"]["slots"], 200 * 999 * BIG["slots"])
            for i, share in enumerate(true):
                self.assertAlmostEqual(row["metrics"][f"m{i}"], share, delta=1)

    def test_a_pmu_that_cannot_count_guests(self):
        with setting("host_only"):
            report = stat()
            sampled = record("-F", 99, "--", "true")
        self.assertExact(report, "cycles", "instructions")
        self.assertIn("virtual machines", report["warnings"][0])
        self.assertEqual(sampled.sql("SELECT value FROM meta WHERE key = 'sample_event'"),
                         [("cycles",)])

    def test_defaults_that_cannot_be_counted_say_why(self):
        with setting("refuse_all"):
            report = stat()
            asked_for = perfledger("stat", "-e", "cycles", "--", "true", check=False)
        self.assertIsNone(report["rows"][0]["counts"]["cycles"])
        self.assertIn("another program has the PMU", report["warnings"][0])
        self.assertEqual(asked_for.returncode, 1)
        self.assertIn("another program has the PMU", asked_for.stderr)


class Hybrid(PmuCase):
    parameters, little = ("hybrid=1", "width=16"), LITTLE

    def test_defaults_are_exact_on_both_types(self):
        report = stat()
        self.assertExact(report, "cycles", "instructions")
        self.assertEqual(report["warnings"], [])
        self.assertAlmostEqual(only(report["rows"], comm="one")["metrics"]["ipc"],
                               2 * (50050 + 70003) / (3 * 50050 + 5 * 70003), places=3)

    def test_an_event_of_big_cores_is_counted_there_and_not_extrapolated(self):
        recording = record("-a", "--no-maps", "-e", "cache-misses,instructions,topdown-be-bound",
                           "--metric=twice=2 * cache-misses", "--", *steps(TWO_THREADS))
        report = recording.report()
        self.assertExact(report, "cache-misses", "instructions", "topdown-be-bound")
        self.assertIn("cache-misses is counted only on CPU 0", report["warnings"][0])
        self.assertIn("cache-misses is counted only on CPU 0", recording.result.stderr)
        row = only(report["rows"], comm="one")
        self.assertEqual(row["metrics"]["twice"], 2 * row["counts"]["cache-misses"])
        self.assertLess(row["coverage"]["cache-misses"], 1)
        self.assertIsNone(only(report["rows"], comm="migration/1")["counts"]["cache-misses"])
        self.assertViewsAgree(recording)

    def test_a_group_that_fits_only_big_cores_leaves_the_rest_measured(self):
        report = stat("-e", f"{group(range(1, 6))},cs", "-M", "ipc", work="name=x cpu=1 work=1000")
        self.assertIn("counted only on CPU 0", report["warnings"][0])
        self.assertNothingLost(report)
        self.assertLessEqual(2 * 1000, only(report["rows"], comm="x")["counts"]["instructions"])

    def test_plans_fit_the_smaller_type(self):
        groups = plan(sum_of("a", [1, 2, 3]), sum_of("b", [4, 5, 6]))["groups"]
        self.assertEqual([len(events) for events in groups], [3, 3])

    def test_a_cpu_that_was_offline_at_the_start_counts(self):
        self.addCleanup(CPU_1.write_text, "1")
        CPU_1.write_text("0")
        with Recorder("-a", "--no-maps", "-I", 100, "-e", "cycles,cache-misses") as recording:
            CPU_1.write_text("1")
            recording.next_interval()
            with Workload(TWO_THREADS) as workload:
                workload.wait()
        self.assertExact(recording.report(), "cycles", "cache-misses")

    def test_cpus_without_samples_are_named(self):
        recording = record("--sample-event", "cache-misses", "--", "true")
        self.assertIn("no samples of CPU 1", recording.report()["warnings"][0])

    def test_cycles_can_be_sampled(self):
        self.assertEqual(record("-F", 99, "--", "true").sql(
            "SELECT value FROM meta WHERE key = 'sample_event'"), [("cycles",)])


class WithoutExtendedTypes(Hybrid):
    """big.LITTLE before Linux 6.6."""
    parameters = (*Hybrid.parameters, "extended=0")
