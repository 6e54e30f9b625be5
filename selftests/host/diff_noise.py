# SPDX-License-Identifier: GPL-2.0
"""diff's intervals and verdicts, and --fail-above."""

import math
import random
import statistics

from diff_case import APP, COLD, HOT, DiffCase, Function, rows

FAULTS = ("-e", "page-faults")


def tails(t, freedom, steps=4000):
    """Student's, by Simpson's rule over the angle atan(t / sqrt(freedom))."""
    width = math.atan(abs(t) / math.sqrt(freedom)) / steps
    area = sum((1 if i in (0, steps) else 4 if i % 2 else 2) * math.cos(i * width) ** (freedom - 1)
               for i in range(steps + 1)) * width / 3
    return 1 - 2 * area * math.gamma((freedom + 1) / 2) / math.gamma(freedom / 2) / math.pi ** 0.5


def welch(old, new):
    a, b = (statistics.variance(side) / len(side) for side in (old, new))
    return math.sqrt(a + b), (a + b) ** 2 / (a * a / (len(old) - 1) + b * b / (len(new) - 1))


class Case(DiffCase):
    def runs(self, **by_comm):
        """Each comm has a list of old counts and a list of new ones."""
        return [*self.series(self.counted, *(
            [dict(zip(by_comm, run)) for run in zip(*(both[side] for both in by_comm.values()))]
            for side in (0, 1))), *FAULTS]


class Statistics(Case):
    def test_against_numerical_integration(self):
        rng = random.Random(1)
        for sizes in [(2, 2), (3, 7)]:
            counts = {f"c{i}": [[round(rng.gauss(mean, rng.choice([300, 3000]))) for _ in range(n)]
                                for n, mean in zip(sizes, (10**5, 10**5 + 500 * i))]
                      for i in range(12)}
            diff = self.diff(*self.runs(**counts))
            for comm, (change, low, high, p) in rows(diff, "change", "change_low", "change_high",
                                                     "p").items():
                old, new = counts[comm]
                error, freedom = welch(old, new)
                self.assertAlmostEqual(change, statistics.mean(new) - statistics.mean(old), 5)
                self.assertAlmostEqual(p, tails(change / error, freedom), 5)
                self.assertAlmostEqual(tails((high - change) / error, freedom), 0.05, 5)
                self.assertAlmostEqual(change - low, high - change, 4)

    def test_one_new_run_against_a_baseline(self):
        # The prediction interval: 4.3027, from a table of t, times 10 * sqrt(1 + 1/3).
        diff = self.diff(*self.runs(db=([990, 1000, 1010], [1100])))
        [(high, verdict)] = rows(diff, "change_high", "verdict").values()
        self.assertAlmostEqual(high, 100 + 49.683, 2)
        self.assertEqual(verdict, "more")

    def test_verdicts(self):
        args = self.runs(up=([100, 102, 98], [200, 203, 199]), down=([100, 102, 98], [50, 51, 49]),
                         noisy=([395, 958, 600], [900, 500, 950]), still=([7, 7, 7], [7, 7, 7]))
        self.assertEqual(rows(self.diff(*args), "verdict"), {
            "up": ("more",), "down": ("less",), "noisy": ("unclear",), "still": ("same",)})
        self.assertRegex(self.perfledger("diff", *args).stdout,
                         r"\+100\.7% +\+9\d\.\d% +\+10\d\.\d% +more +up\n")

    def test_noise_in_many_rows_gets_no_verdict(self):
        rng = random.Random(2)
        diff = self.diff(*self.runs(**{
            f"c{i}": [[round(rng.gauss(10**4, 500)) for _ in range(5)] for _ in range(2)]
            for i in range(1000)}))
        missed = sum(not row["change_low"] <= 0 <= row["change_high"] for row in diff["rows"])
        self.assertTrue(25 <= missed <= 70, missed)
        self.assertEqual({row["verdict"] for row in diff["rows"]}, {"unclear"})

    def test_a_run_without_the_row_counted_nothing_and_has_no_rate(self):
        diff = self.diff(*self.series(self.counted, [{"sh": 1, "cc": 30}, {"sh": 1}],
                                      [{"cc": 30}, {"cc": 30}]))
        for measure, expected in [("page-faults", (15, 2)), ("page_faults_per_sec", (30, 1))]:
            self.assertEqual(rows(diff, "old", "old_runs", measure=measure)["cc"], expected)

    def test_a_few_samples_that_agree_by_luck(self):
        rare = Function(APP, "rare", 0x3000)
        diff = self.diff(*self.series(self.sampled, [{HOT: 500, COLD: 500, rare: 2}] * 3,
                                      [{HOT: 1000, COLD: 500, rare: 4}] * 3))
        self.assertEqual(rows(diff, "verdict"),
                         {"hot": ("more",), "cold": ("same",), "rare": ("unclear",)})


class Limit(Case):
    def failed(self, *args, limit="5%", status=1):
        diff = self.diff(*args, "--fail-above", limit, status=status)
        return [row.get(diff["by"], "total") for row in diff["totals"] + diff["rows"]
                if row["failed"]]

    def pair(self, old, new):
        return self.counted("a.db", old), self.counted("b.db", new)

    def test_the_limit_itself_and_gains_pass(self):
        self.failed(*self.pair({"db": 1000}, {"db": 1050}), status=0)
        self.failed(*self.pair({"db": 1000}, {"db": 100}), status=0)
        self.failed("a.db", "a.db", limit="0", status=0)
        self.assertEqual(self.failed(*self.pair({"db": 1000}, {"db": 1051})), ["total", "db"])

    def test_a_row_fails_though_another_makes_up_for_it(self):
        pair = self.pair({"db": 1000, "cc": 2000}, {"db": 1500, "cc": 1000})
        result = self.perfledger("diff", *pair, "--fail-above=5", "--limit", "1", status=1)
        self.assertIn("failed: page-faults of db, +50.0%", result.stderr)

    def test_small_rows_and_small_counts_pass(self):
        self.failed(*self.pair({"db": 10**6, "sh": 100}, {"db": 10**6, "sh": 900}), status=0)
        self.failed(*self.pair({"db": 1}, {"db": 3}), status=0)

    def test_a_new_row_counts_through_the_total(self):
        self.failed(*self.pair({"db": 1000}, {"renamed": 1000}), status=0)
        self.assertEqual(self.failed(*self.pair({"db": 1000}, {"db": 1000, "cc": 100})), ["total"])

    def test_growth_from_zero(self):
        self.assertEqual(self.failed(*self.pair({"db": 0}, {"db": 500})), ["total", "db"])

    def test_a_metric_only_if_named(self):
        events = ("cycles", "instructions")
        pair = [self.counted("a.db", {"db": (900, 900)}, events),
                self.counted("b.db", {"db": (300, 900)}, events)]
        self.failed(*pair, status=0)
        self.assertEqual(self.failed(*pair, "-e", "ipc"), ["total", "db"])

    def test_sampling_error_passes_and_is_mentioned(self):
        old = self.sampled("a.db", {HOT: 950, COLD: 50})
        diff = self.diff(old, self.sampled("b.db", {HOT: 940, COLD: 60}), "--fail-above", "5%")
        self.assertIn("within noise, so not failed: 1 (the first: samples of cold",
                      diff["notes"][0])
        self.assertEqual(self.failed(old, self.sampled("b.db", {HOT: 900, COLD: 100})), ["cold"])
        self.assertIn("total", self.failed(old, self.sampled("b.db", {HOT: 1020, COLD: 50})))

    def test_repeats_fail_only_what_is_large_and_significant(self):
        self.failed(*self.runs(db=([395, 958, 600], [900, 500, 950])), status=0)
        self.failed(*self.runs(db=([1000, 1001, 999], [1030, 1031, 1029])), status=0)
        self.assertEqual(self.failed(*self.runs(db=([1000, 1010, 990], [1100, 1110, 1090]))),
                         ["total", "db"])

    def test_nothing_to_check_does_not_pass(self):
        pair = self.pair({"db": 1000}, {"cc": 1000})
        self.assertRefused(["diff", *pair, "--comm", "db", "--fail-above", "5%"],
                           "nothing matches the filters on the new side")

    def test_bad_limits(self):
        for text, pattern in [("0.05", "write 0.05% or 5%"), ("-5%", "not a percentage"),
                              ("nan", "not a"), ("5x", "not a"), ("", "not a"), ("%", "not a")]:
            self.assertRefused(["diff", "a.db", "b.db", "--fail-above", text], pattern, status=2)
