# SPDX-License-Identifier: GPL-2.0
"""Inlined functions, callees, incomplete stacks and waits, in reports and exports."""

import sqlite3

from host_cli import SAMPLED, STRIPPED, WAITS, RecordingCase

MS = 10**6
MIDDLE, INNER = ("middle", "/s/app.c", 31, "/s/app.c", 20), ("inner", "/s/app.c", 22, "/s/in.h", 5)


def weights(report, *keys):
    return [(*(row[key] for key in keys), row["samples"]) for row in report["rows"]]


def tree(row, direction):
    return [(each["symbol"] + "*" * each["inlined"], each["samples"], *tree(each, direction))
            for each in row.get(direction, [])]


class Case(RecordingCase):
    def begin(self, *args, **meta):
        s = self.builder("perfledger.db", *args, **{**SAMPLED, **meta})
        s.cgroup(1, 0, "/")
        s.thread(1, "app")
        return s

    def end(self, s):
        s.commit()
        s.close()

    def folded(self, *options):
        lines = self.perfledger("export", "--format", "folded", *options).stdout.splitlines()
        return {stack: int(weight) // MS for stack, weight in
                (line.rsplit(" ", 1) for line in lines) if int(weight)}

    def table(self, *options):
        return self.perfledger("report", "--by", "symbol", *options).stdout


class Inlined(Case):
    """main calls outer, into which middle and inner are inlined. main also calls inner's copy."""

    def setUp(self):
        super().setUp()
        s = self.begin()
        app = s.binary("/bin/app", "aa")
        main = s.location(app, "main", 0x1000, 4, "/s/app.c", 42, declared=("/s/app.c", 40))

        def outer(offset, source, line, *inlined):
            return s.location(app, "outer", 0x2000, offset, source, line, inlined=inlined,
                              declared=("/s/app.c", 30))

        s.samples(1, 1, [main, outer(0, "/s/app.c", 30)], 5)
        s.samples(1, 1, [main, outer(4, "/s/app.c", 21, MIDDLE)], 10)
        s.samples(1, 1, [main, outer(8, "/s/in.h", 6, MIDDLE, INNER)], 40)
        s.samples(1, 1, [main, outer(12, "/s/in.h", 7, MIDDLE, INNER),
                         s.location(app, "leaf", 0x3000)], 20)
        s.samples(1, 1, [main, s.location(app, "inner", 0x4000, 0, "/s/../s/in.h", 6,
                                          declared=("/s/../s/in.h", 5))], 25)
        self.end(s)

    def test_rows_are_compiled_functions_unless_split(self):
        self.assertEqual(weights(self.json("report", "--by", "symbol"), "symbol", "total_samples"),
                         [("outer", 75, 55), ("inner", 25, 25), ("leaf", 20, 20)])
        self.assertEqual(weights(self.json("report", "--inline"), "symbol", "inlined",
                                 "total_samples"),
                         [("inner", False, 85, 65), ("leaf", False, 20, 20),
                          ("middle", True, 70, 10), ("outer", False, 75, 5)])
        self.assertEqual(weights(self.json("report", "--by", "line", "--inline", "--sort", "total",
                                           "--symbol", "middle"), "line", "total_samples"),
                         [(22, 60, 0), (21, 10, 10)])
        self.assertRegex(self.table("--inline"), r"middle \(inlined\) +app.c:21 +outer\n")

    def test_callers(self):
        [leaf] = self.json("report", "--callers", "9", "--symbol", "leaf")["rows"]
        self.assertEqual(tree(leaf, "callers"),
                         [("inner*", 20, ("middle*", 20, ("outer", 20, ("main", 20))))])
        self.assertEqual([leaf["callers"][0]["line"], leaf["callers"][0]["callers"][0]["line"]],
                         [7, 22])
        [inner] = self.json("report", "--inline", "--callers", "2", "--symbol", "inner")["rows"]
        self.assertEqual(tree(inner, "callers"), [("middle*", 40, ("outer", 40)), ("main", 25)])

    def test_callees(self):
        [main] = self.json("report", "--callees", "9", "--symbol", "main")["rows"]
        self.assertEqual(tree(main, "callees"),
                         [("outer", 75, ("middle*", 70, ("inner*", 60, ("leaf", 20)))),
                          ("inner", 25)])
        rows = self.json("report", "--callees", "1", "--inline")["rows"]
        self.assertEqual([(row["symbol"], tree(row, "callees")) for row in rows[:2]],
                         [("main", [("outer", 75), ("inner", 25)]), ("inner", [("leaf", 20)])])
        self.assertRegex(self.table("--callees", "2", "--limit", "1"),
                         r"0\.0% +100\.0% .* main .*\n +75\.0% +75 .*├─outer.*\n +70\.0% .*"
                         r"└─middle \(inlined\).*\n +25\.0% .*└─inner ")

    def test_a_filter_matches_inlined_names(self):
        self.assertEqual(weights(self.json("report", "--symbol", "middle"), "symbol"),
                         [("outer", 50)])
        self.assertIn("--inline gives", self.table("--symbol", "middle"))
        self.assertNotIn("--inline gives", self.table("--symbol", "outer"))
        self.assertEqual(sum(self.folded("--symbol", "mid*").values()), 50)

    def test_folded(self):
        self.assertEqual(self.folded(), {
            "app;main;outer": 5, "app;main;outer;middle": 10, "app;main;outer;middle;inner": 40,
            "app;main;outer;middle;inner;leaf": 20, "app;main;inner": 25})

    def test_sql(self):
        database = sqlite3.connect("perfledger.db")
        self.addCleanup(database.close)
        self.assertEqual(database.execute(
            "SELECT i.symbol, call_line, sum(samples) FROM profile JOIN inlined i"
            " USING (location_id) GROUP BY 1, 2").fetchall(),
            [("inner", 22, 40), ("middle", 31, 50)])

    def test_refusals(self):
        for options, message in (("--by symoff --inline", "by symbol or by line"),
                                 ("--by comm --inline", "use --by symbol"),
                                 ("--callers 1 --callees 1", "one tree")):
            self.assertRefused(["report", *options.split()], message, status=2)
        for verb in ("report",), ("export",), ("diff", "perfledger.db", "perfledger.db"):
            self.assertRefused([*verb, "--waits"], "record them with --waits -g")


class Stacks(Case):
    def test_callees_count_recursion_once(self):
        s = self.begin()
        s.samples(1, 1, ["main", *["walk"] * 1000, "leaf"], 7)
        self.end(s)
        [walk] = self.json("report", "--callees", "2", "--symbol", "walk")["rows"]
        self.assertEqual(tree(walk, "callees"), [("walk", 7, ("walk", 7))])

    def test_incomplete_stacks_are_counted_and_marked(self):
        s = self.begin()
        s.samples(1, 1, ["main", "f"], 900, end="complete")
        s.samples(1, 1, ["main", "f"], 65, end="cut-size")
        s.samples(1, 1, ["g"], 30, end="no-rules")
        s.samples(1, 1, ["g"], 5, end="busy")
        self.end(s)
        self.assertRegex(self.table(),
                         r"stacks: 90.0% complete, 6.5% cut, 3.5% failed\n"
                         r"  6.5% cut-size: .*--call-graph dwarf,SIZE\n  3.0% no-rules: .*\n"
                         r"  under 1% each: busy\n")
        self.assertIn("stacks: 100.0% failed", self.table("--symbol", "g"))
        ends = self.json("report", "--by", "symbol")["profile"]["stacks"]
        self.assertEqual({end: count for end, count in ends.items() if count},
                         {"complete": 900, "cut-size": 65, "no-rules": 30, "busy": 5})
        self.assertEqual(self.folded(), {
            "app;main;f": 900, "app;[incomplete: cut-size];main;f": 65,
            "app;[incomplete: no-rules];g": 30, "app;[incomplete: busy];g": 5})
        self.assertIn("90.0% complete", self.perfledger("export", "--format", "folded").stderr)
        self.assertIn("[incomplete: cut-size]",
                      self.perfledger("report", "--format", "html").stdout)

    def test_frame_pointers_are_not_called_complete(self):
        s = self.begin()
        s.samples(1, 1, ["main"], 3, end="unverified")
        self.end(s)
        self.assertRegex(self.table(), r"stacks: 100.0% unverified\n.*callers may be missing")

    def test_waits_are_a_profile_of_their_own(self):
        s = self.begin(wait_stacks=1)
        s.samples(1, 1, ["main", "spin"], 10)
        s.samples(1, 1, ["main", "fsync"], 2, period=400 * MS, profile=WAITS)
        self.end(s)
        self.assertEqual(weights(self.json("report", "--by", "symbol"), "symbol"), [("spin", 10)])
        self.assertEqual(weights(self.json("report", "--waits"), "symbol", "period"),
                         [("fsync", 800 * MS, 2)])
        self.assertEqual(self.folded(), {"app;main;spin": 10})
        self.assertEqual(self.folded("--waits"), {"app;main;fsync": 800})
        diff = self.json("diff", "perfledger.db", "perfledger.db", "--waits")
        self.assertEqual([(row["symbol"], row["new"], row["unit"]) for row in diff["rows"]],
                         [("fsync", 800 * MS, "ns")])
        database = sqlite3.connect("perfledger.db")
        self.addCleanup(database.close)
        self.assertEqual(database.execute("SELECT (SELECT sum(samples) FROM profile), sum(wait_ns)"
                                          " FROM wait_profile").fetchall(), [(10, 800 * MS)])

    def test_missing_symbols_follow_the_filter_and_take_few_lines(self):
        s = self.begin()
        s.samples(1, 1, ["main"], 1000)
        for i in range(12):
            s.samples(1, 1, [s.location(s.binary(f"/lib{i}.so", status=STRIPPED), None)],
                      1 if i else 100)
        self.end(s)
        self.assertRegex(self.table(), r"no symbol for 100 in lib0.so: .*\n"
                                       r"no symbol for 11 in 11 more binaries")
        self.assertEqual(self.table().count("no symbol"), 2)
        self.assertNotIn("no symbol", self.table("--symbol", "main"))
        self.assertIn("no symbol for 1 in lib5.so", self.table("--binary", "lib5.so"))


class Shortfall(Case):
    def profile(self, threads, **meta):
        """Each thread has the milliseconds and the page faults counted, and its samples."""
        s = self.begin(**meta)
        for id, (comm, (ms, faults, samples)) in enumerate(threads.items(), 2):
            s.thread(id, comm)
            s.counts(id, 1, ms * MS, ms * MS, faults)
            if samples:
                s.samples(id, 1, ["main"], samples, period=meta.get("sample_period", MS))
        self.end(s)
        return self.json("report", "--by", "symbol")["profile"]

    def test_samples_that_cover_too_little(self):
        profile = self.profile({"db": (1000, 0, 560)})
        self.assertEqual((profile["period"], profile["counted"]), (560 * MS, 1000 * MS))
        for text in (profile["shortfall"], self.table(),
                     self.perfledger("export", "--format", "folded").stderr,
                     self.perfledger("report", "--format", "html").stdout):
            self.assertIn("cover only 56% of the cpu-clock counted (560.0 of 1000.0 ms)", text)

    def test_one_thread_that_escapes_the_clock(self):
        profile = self.profile({"db": (5000, 0, 5000), "tick": (200, 0, 0)})
        self.assertIn("the samples of tick cover only 0%", profile["shortfall"])
        self.assertNotIn("cover only", self.table("--comm", "db"))

    def test_chance_is_no_shortfall(self):
        for counted, sampled in (10, 3), (5000, 4700):
            self.assertIsNone(self.profile({"db": (counted, 0, sampled)})["shortfall"])

    def test_an_event_is_checked_against_its_own_count(self):
        threads = {"db": (1000, 9000, 300)}
        self.assertIn("33% of the page-faults counted (3000 of 9000)", self.profile(
            threads, sample_event="page-faults:pp", sample_period=10)["shortfall"])
        for event in "cpu-clock:u", "cycles":
            self.assertIsNone(self.profile(threads, sample_event=event)["counted"])
