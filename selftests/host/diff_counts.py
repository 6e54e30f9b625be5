# SPDX-License-Identifier: GPL-2.0
"""diff of counters and metrics, its output and its command line."""

import re

from diff_case import HOT, DiffCase, rows, sample

AMOUNTS = ("old", "new", "change", "percent", "status")


class Pair(DiffCase):
    def setUp(self):
        super().setUp()
        self.pair = [self.counted("a.db", {"db": 1000, "sh": 200, "gone": 30}),
                     self.counted("b.db", {"fresh": 7, "sh": 150, "db": 2000})]

    def test_amounts_and_totals(self):
        diff = self.diff(*self.pair)
        self.assertEqual(list(rows(diff, *AMOUNTS, measure="page-faults").items()), [
            ("db", (1000, 2000, 1000, 100, "both")), ("sh", (200, 150, -50, -25, "both")),
            ("gone", (30, 0, -30, -100, "vanished")), ("fresh", (0, 7, 7, None, "new"))])
        total = diff["totals"][0]
        self.assertEqual([total[key] for key in ("measure", "old", "new", "change")],
                         ["page-faults", 1230, 2157, 927])
        self.assertEqual((diff["warnings"], diff["notes"]), ([], []))

    def test_one_pair_claims_no_significance(self):
        self.assertFalse({"verdict", "p", "change_low"} & set(self.diff(*self.pair)["rows"][0]))
        text = self.perfledger("diff", *self.pair).stdout
        self.assertIn("cannot tell a change from noise", text)
        self.assertNotIn("verdict", text)

    def test_table(self):
        text = self.perfledger("diff", *self.pair, "-e", "page-faults").stdout
        self.assertEqual([line.split() for line in text.splitlines()[:8]], [
            ["page-faults"], ["old", "new", "change", "percent", "note", "comm"],
            ["1,000", "2,000", "+1,000", "+100.0%", "db"], ["200", "150", "-50", "-25.0%", "sh"],
            ["30", "0", "-30", "-100.0%", "vanished", "gone"],
            ["0", "7", "+7", "-", "new", "fresh"],
            [], ["1,230", "2,157", "+927", "+75.4%", "[total]"]])

    def test_csv_and_a_limit_for_each_measure(self):
        found = self.csv("diff", *self.pair, "--limit", "1", "-e", "faults, CPUS_USED")
        self.assertEqual([(row["comm"], row["status"], row["old"], row["new"]) for row in found], [
            ("db", "both", "1000", "2000"), ("", "total", "1230", "2157"),
            ("db", "both", "1", "1"), ("", "total", "3", "3")])

    def test_itself(self):
        diff = self.diff("a.db", "a.db")
        self.assertEqual({(row["change"], row["percent"]) for row in diff["rows"] + diff["totals"]},
                         {(0, 0)})
        self.assertEqual(diff["warnings"], [])

    def test_sort(self):
        for key, order in [("percent", "fresh db gone sh"), ("name", "db fresh gone sh"),
                           ("new", "db sh fresh gone")]:
            diff = self.diff(*self.pair, "-e", "page-faults", "--sort", key)
            self.assertEqual(list(rows(diff)), order.split())

    def test_filter(self):
        diff = self.diff(*self.pair, "-e", "page-faults", "--comm", "sh")
        self.assertEqual((rows(diff, "new"), diff["totals"][0]["new"]), ({"sh": (150,)}, 150))

    def test_default_files(self):
        self.counted("perfledger.db", {"sh": 1})
        self.counted("perfledger.db", {"sh": 2})
        self.assertEqual(rows(self.diff(), "old", "new", measure="page-faults"), {"sh": (1, 2)})

    def test_mistakes(self):
        for args, pattern, status in [
                ("a.db", "two recordings", 2), ("a.db b.db a.db", "--old FILE", 2),
                ("--old a.db", "give both", 2), ("--old --new b.db", "needs a file", 2),
                ("a.db --old a.db --new b.db", "neither old nor new", 2),
                ("--old a.db a.db --new b.db", "a.db and a.db", 1), ("a.db c.db", "c.db", 1),
                ("a.db b.db -e cycles", "'cycles'.*a.db has page-faults", 1),
                ("a.db b.db --by symbol", "no samples.*-F", 1),
                ("a.db b.db --time 5,6", "nothing was recorded then; a.db runs", 1)]:
            with self.subTest(args):
                self.assertRefused(["diff", *args.split()], pattern, status)


class Events(DiffCase):
    def test_none_in_common(self):
        self.counted("a.db", {"sh": (1, 2)}, ("cycles", "instructions"))
        self.sampled("b.db", {HOT: 1})
        self.assertRefused(["diff", "a.db", "b.db"], "no events in common: a.db has cycles, "
                           "instructions.*b.db has page-faults, samples of cpu-clock")

    def test_paired_by_meaning_and_the_rest_named(self):
        diff = self.diff(self.counted("a.db", {"sh": (1, 2, 3)}, ("cs", "cycles", "page-faults")),
                         self.counted("b.db", {"sh": (30, 10)}, ("faults", "context-switches")))
        self.assertEqual([(row["measure"], row["old"], row["new"]) for row in diff["rows"]
                          if row["kind"] == "counter"], [("cs", 1, 10), ("page-faults", 3, 30)])
        self.assertEqual(diff["notes"], ["cycles is not compared: b.db did not count it"])

    def test_not_counted_is_not_zero(self):
        group = (("cycles", 0, 0), ("cpu-clock", 0, 1))
        pair = [self.counted("a.db", {"half": (50, 500), "never": (9, 1000)}, group, on_cpu=1000),
                self.counted("b.db", {"half": (120, 1000), "never": (0, 0)}, group, on_cpu=1000)]
        self.assertEqual(rows(self.diff(*pair), "old", "new", "change", "estimated",
                              measure="cycles"),
                         {"half": (100, 120, 20, True), "never": (9, None, None, False)})
        self.assertRegex(self.perfledger("diff", *pair).stdout, "9 +not counted .* never")

    def test_metrics_come_from_each_row_and_from_the_sums(self):
        events = ("cycles", "instructions")
        diff = self.diff(self.counted("a.db", {"db": (100, 200), "sh": (300, 300)}, events),
                         self.counted("b.db", {"db": (400, 200), "cc": (100, 800)}, events),
                         "--metric", "cpi=cycles / instructions")
        self.assertEqual(rows(diff, *AMOUNTS, measure="ipc"), {
            "db": (2, 0.5, -1.5, -75, "both"), "sh": (1, None, None, None, "vanished"),
            "cc": (None, 8, None, None, "new")})
        totals = {total["measure"]: (total["old"], total["new"]) for total in diff["totals"]}
        self.assertEqual((totals["ipc"], totals["cpi"]), ((1.25, 2), (0.8, 0.5)))

    def test_one_name_for_two_formulas(self):
        for path, factor in [("a.db", 2), ("b.db", 3)]:
            self.counted(path, {"sh": 5}, metrics='{"chosen": ["m"], "definitions": [{"MetricName":'
                         f' "m", "MetricExpr": "{factor} * faults"}}]}}')
        self.assertEqual(rows(self.diff("a.db", "a.db"), "new", measure="m"), {"sh": (10,)})
        diff = self.diff("a.db", "b.db")
        self.assertEqual(rows(diff, measure="m"), {})
        self.assertIn("m is not compared: b.db has another formula", diff["notes"][0])


class Runs(DiffCase):
    def test_cgroups_pair_by_path_with_their_subtrees(self):
        for path, cgroups in [("a.db", [(2, 1, "/pods", 1), (3, 2, "/pods/x", 10)]),
                              ("b.db", [(3, 1, "/pods", 2), (4, 3, "/pods/y", 20),
                                        (5, 3, "/pods/y", 200)])]:
            s = self.begin(path, scope="all", sample_event="page-faults")
            s.thread(1, "sh")
            for id, parent, name, faults in cgroups:
                s.cgroup(id, parent, name)
                s.counts(1, id, 1000, faults)
                sample(s, faults, HOT, cgroup=id, period=1)
            self.end(s)
        diff = self.diff("a.db", "b.db", "-e", "page-faults,samples")
        for measure in ("page-faults", "samples"):
            self.assertEqual(rows(diff, "old", "new", measure=measure), {
                "/": (11, 222), "/pods": (11, 222), "/pods/x": (10, 0), "/pods/y": (0, 220)})

    def test_rotated_files_are_one_run(self):
        parts = [self.counted(f"{part}.db", {"sh": 10 * part}, run_id="r", part=part)
                 for part in (1, 2)]
        diff = self.diff("--old", *parts, "--new", self.counted("b.db", {"sh": 5}))
        self.assertEqual(rows(diff, "old", "new", measure="page-faults"), {"sh": (30, 5)})
        self.assertEqual([run["side"] for run in diff["runs"]], ["old", "new"])

    def test_what_else_could_explain_it(self):
        self.counted("a.db", {"sh": 1}, kernel="6.1")
        s = self.begin("b.db", kernel="6.12", exit_status=139)
        s.thread(1, "sh")
        s.counts(1, 1, 1, 1)
        s.loss("samples", 12)
        self.end(s)
        diff = self.diff("a.db", "b.db")
        self.assertRegex("\n".join(diff["notes"]),
                         "^the kernel differs: 6.1 in a.db, 6.12 in b.db\n"
                         "b.db: lost: samples.*: 12\nb.db: +to avoid that, .*--sample-buffer.*\n"
                         "b.db: its command exited with 139$")
        self.assertEqual(diff["runs"][1]["lost"]["samples"], 12)
        self.assertIn("lost: samples", self.perfledger("diff", "a.db", "b.db", "--format",
                                                       "csv").stderr)
        self.perfledger("diff", "a.db", "b.db", "--strict", status=1)

    def test_unequal_lengths(self):
        for path, seconds in [("a.db", 1), ("b.db", 3)]:
            s = self.builder(path, ("page-faults",))
            s.cgroup(1, 0, "/")
            for _ in range(seconds):
                s.counts(1, 1, 1, 10)
                s.commit()
            s.close()
        self.assertIn("1.000 s and then 3.000 s", self.diff("a.db", "b.db")["notes"][0])
        diff = self.diff("a.db", "b.db", "--time", ",1")
        self.assertEqual((diff["notes"], diff["totals"][0]["change"]), ([], 0))

    def test_names_stay_text(self):
        name = b'=\x1b[2J"\n\xff'
        pair = [self.counted("a.db", {name: 100}), self.counted("b\x1b.db", {name: 200})]
        result = self.perfledger("diff", *pair, "--fail-above", "5%", status=1)
        self.assertIsNone(re.search("[\0-\t\v-\x1f]", result.stdout + result.stderr))
        self.assertEqual(self.diff(*pair)["rows"][0]["comm"], '=\x1b[2J"\n\\xff')
        self.assertEqual(self.csv("diff", *pair)[0]["comm"], '\'=\x1b[2J"\n\\xff')
