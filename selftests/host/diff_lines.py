# SPDX-License-Identifier: GPL-2.0
"""diff of source lines and inlined functions, and of samples that mislead."""

import random

from diff_case import APP, COLD, HOT, PERIOD, DiffCase, Function, rows, sample

REBUILT = APP._replace(build_id="a2" * 20)
OLD, NEW = HOT, HOT._replace(binary=REBUILT, code_hash=12)


class Lines(DiffCase):
    def run_of(self, path, function, declared, lines):
        """Each line has its samples, or those and the name of a function that it calls."""
        s = self.sampling(path, sample_callers=1)
        binary, source = s.binary(*function.binary), f"/{path}/hot.c"
        for offset, (line, count) in enumerate(lines.items()):
            count, callee = count if isinstance(count, tuple) else (count, None)
            place = s.location(binary, "hot", function.addr, offset, source, line,
                               function.code_hash, declared=(declared and source, declared))
            s.samples(1, 1, [place], count)
            if callee:
                s.samples(1, 1, [place, s.location(binary, callee, 0x9000)], 1)
        return self.end(s)

    def pairs(self, old, new):
        diff = self.diff(self.run_of("a", *old), self.run_of("b", *new), "--by", "line")
        return {(row["old_line"], row["new_line"]): row["change"] // PERIOD
                if not row["guessed"] else "guess" for row in diff["rows"] if row["line"]}

    def test_an_edit_above_the_function(self):
        self.assertEqual(self.pairs((OLD, 10, {11: 100, 12: 10, 13: 100}),
                                    (NEW, 11, {12: 100, 13: 100, 14: 100})),
                         {(11, 12): 0, (12, 13): 90, (13, 14): 0})
        self.assertRegex(self.perfledger("diff", "a", "b", "--by", "line").stdout,
                         r"\+900.0% .* was line 12 .*hot.c:13 \(hot\)")

    def test_an_edit_of_comments_is_followed_by_the_instructions(self):
        same_code = OLD._replace(binary=REBUILT)
        self.assertEqual(self.pairs((OLD, 0, {11: 1, 12: 2, 13: 300}),
                                    (same_code, 0, {12: 2, 13: 300, 20: 1})),
                         {(11, 12): 1, (12, 13): 298, (13, 20): -299})

    def test_an_insertion_is_followed_by_the_calls(self):
        self.assertEqual(self.pairs((OLD, 10, {11: 50, 12: (3, "send"), 13: 20}),
                                    (NEW, 10, {11: 50, 12: 400, 14: (3, "send"), 15: 25})),
                         {(11, 11): 0, (None, 12): 400, (12, 14): 0, (13, 15): 5})

    def test_without_a_clue_a_pairing_is_called_a_guess(self):
        self.assertEqual(self.pairs((OLD, 10, {11: 50, 12: 200, 14: 90, 17: 30}),
                                    (NEW, 10, {11: 50, 15: 210, 17: 85, 20: 30})),
                         {(11, 11): 0, (12, 15): "guess", (14, 17): "guess", (17, 20): "guess"})

    def test_lines_that_did_not_move_stay_paired_whatever_their_weights(self):
        lines = {11: 100, 12: 20, 13: 1}, {11: 20, 12: 100, 14: 1}
        expected = {(11, 11): -80, (12, 12): 80, (13, None): -1, (None, 14): 1}
        self.assertEqual(self.pairs((OLD, 10, lines[0]), (NEW, 10, lines[1])), expected)

    def test_one_build_is_never_shifted(self):
        s = self.sampling("a"), self.sampling("b")
        for builder, line in zip(s, (11, 15)):
            sample(builder, 500, HOT, offset=line, source="/hot.c", line=line)
        diff = self.diff(*map(self.end, s), "--by", "line")
        self.assertEqual(rows(diff, "status"), {11: ("vanished",), 15: ("new",)})


class Inlined(DiffCase):
    def test_a_function_pairs_with_its_inlined_self(self):
        old, new = self.sampling("a"), self.sampling("b")
        sample(old, 10, OLD, source="/x/hot.c", line=11, declared=("/x/hot.c", 10))
        sample(old, 40, Function(APP, "helper", 0x2000), source="/x/h.h", line=3,
               declared=("/x/h.h", 2))
        sample(new, 10, NEW, source="/y/hot.c", line=11, declared=("/y/hot.c", 10))
        sample(new, 60, NEW, offset=4, source="/y/h.h", line=8, declared=("/y/hot.c", 10),
               inlined=[("helper", "/y/hot.c", 12, "/y/h.h", 7)])
        pair = self.end(old), self.end(new)
        self.assertEqual(rows(self.diff(*pair), "percent"), {"hot": (600,), "helper": (-100,)})
        self.assertEqual(rows(self.diff(*pair, "--inline"), "percent"),
                         {"hot": (0,), "helper": (50,)})
        self.assertEqual(rows(self.diff(*pair, "--inline", "--by", "line"), "old_line", "percent"),
                         {11: (11, 0), 8: (3, 50)})
        self.assertIn("helper",
                      self.perfledger("diff", *pair, "--inline", "--format", "html").stdout)
        self.assertRefused(["diff", *pair, "--inline", "--by", "comm"], "by symbol", status=2)


class Misleading(DiffCase):
    def test_a_shortfall_of_samples_is_no_gain(self):
        new = self.sampling("b")
        sample(new, 890, HOT)
        new.counts(1, 1, 520 * PERIOD, 0)
        pair = self.sampled("a", {HOT: 1000}), self.end(new)
        diff = self.diff(*pair)
        self.assertEqual([(total["measure"], round(total["percent"]))
                          for total in [*diff["totals"], diff["counted"]]],
                         [("samples", -11), ("cpu-clock", 41)])
        self.assertRegex("\n".join(diff["notes"]),
                         r"b: the samples cover only 63%.*\n.*by \+41.0%.* by -11.0%")
        self.assertIn("cpu-clock of the total, +41.0%",
                      self.perfledger("diff", *pair, "--fail-above", "5%", status=1).stderr)
        self.assertIsNone(self.diff("a", "a")["counted"])

    def test_rare_rows_do_not_hide_a_culprit(self):
        rng = random.Random(1)

        def run(hot):
            return {HOT: hot, COLD: rng.randint(95, 105),
                    **{Function(APP, f"rare{i}", 0x3000 + i): rng.randint(1, 3)
                       for i in range(200)}}

        series = self.series(self.sampled, map(run, (380, 400, 420, 390, 410)),
                             map(run, (540, 1400, 700, 1100, 900)))
        result = self.perfledger("diff", *series, "--fail-above", "5%", status=1)
        self.assertRegex(result.stderr, r"the total, \+\d+\.\d%; \d+% of that growth is in hot\n")
        verdicts = rows(self.diff(*series), "verdict")
        self.assertEqual([name for name in verdicts if verdicts[name][0] in ("more", "less")],
                         ["hot"])
