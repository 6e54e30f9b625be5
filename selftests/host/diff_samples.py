# SPDX-License-Identifier: GPL-2.0
"""diff of samples: how binaries, functions and instructions pair."""

from diff_case import APP, COLD, HOT, PERIOD, Binary, DiffCase, Function, rows, sample
from host_cli import JIT, KERNEL, STRIPPED

REBUILT = APP._replace(build_id="a2" * 20)
COUNTS = ("old_samples", "new_samples")


def program(name, build, directory="/bin"):
    return Function(Binary(f"{directory}/{name}", build * 20), f"in_{name}", code_hash=1)


class Case(DiffCase):
    def compare(self, old, new, by):
        return self.diff(self.sampled("a.db", old), self.sampled("b.db", new), "--by", by)


class Amounts(Case):
    def test_doubling_one_function_leaves_the_other(self):
        diff = self.diff(self.sampled("a.db", {HOT: 900, COLD: 100}),
                         self.sampled("b.db", {HOT: 1800, COLD: 100}))
        self.assertEqual(rows(diff, "old", "new", "percent"), {
            "hot": (900 * PERIOD, 1800 * PERIOD, 100), "cold": (100 * PERIOD, 100 * PERIOD, 0)})
        self.assertEqual([(total["unit"], total["percent"]) for total in diff["totals"]],
                         [("ns", 90)])

    def test_frequency_does_not_matter(self):
        s = self.sampling("b.db")
        sample(s, 400, HOT, period=PERIOD // 4)
        diff = self.diff(self.sampled("a.db", {HOT: 100}), self.end(s))
        self.assertEqual(rows(diff, "change", *COUNTS), {"hot": (0, 100, 400)})

    def test_itself(self):
        jit = Function(Binary("[jit]", kind=JIT), "compiled")
        self.sampled("a.db", {(HOT, 4): 5, (HOT, 8): 6, jit: 7, Function(APP): 8})
        for by in ("cgroup", "comm", "binary", "symbol", "symoff"):
            diff = self.diff("a.db", "a.db", "--by", by)
            self.assertEqual({(row["change"], row["status"]) for row in diff["rows"]},
                             {(0, "both")})
            self.assertEqual(diff["warnings"], [])

    def test_other_events_are_not_compared(self):
        pair = [self.sampled("a.db", {HOT: 1}), self.sampled("b.db", {HOT: 1}, event="cycles")]
        self.assertRefused(["diff", *pair, "--by", "symbol"],
                           "a.db has .*samples of cpu-clock; b.db has .*samples of cycles")
        diff = self.diff(*pair)
        self.assertEqual(rows(diff, measure="samples"), {})
        self.assertIn("samples are not compared", diff["notes"][0])

    def test_filter(self):
        s = self.sampling("a.db")
        s.thread(2, "other")
        sample(s, 3, HOT)
        sample(s, 40, HOT, thread=2)
        self.end(s)
        self.assertEqual(rows(self.diff("a.db", "a.db", "--comm", "other"), *COUNTS),
                         {"hot": (40, 40)})


class Binaries(Case):
    def test_only_b_rebuilt_is_warned_of(self):
        a, b, c = program("progA", "aa"), program("progB", "bb"), program("progC", "cc")
        expected = {"in_progA+0x0": ("vanished",), "in_progB+0x0": ("both",),
                    "in_progC+0x0": ("new",)}
        diff = self.compare({a: 1, b: 2}, {b: 3, c: 4}, "symoff")
        self.assertEqual((rows(diff, "status"), diff["warnings"]), (expected, []))

        diff = self.compare({a: 1, b: 2}, {program("progB", "b2"): 3, c: 4}, "symoff")
        self.assertEqual(rows(diff, "status"), expected)
        [warning] = diff["warnings"]
        self.assertRegex(warning, f"^progB has different build ids, {'bb' * 20}.*{'b2' * 20}")
        self.assertIn(f"warning: {warning}",
                      self.perfledger("diff", "a.db", "b.db", "--by", "symoff").stdout)
        for by in ("comm", "binary", "symbol"):
            self.assertEqual(self.diff("a.db", "b.db", "--by", by)["warnings"], [])

    def test_renamed(self):
        renamed = HOT._replace(binary=APP._replace(path="/opt/other (deleted)"))
        diff = self.compare({HOT: 1}, {renamed: 2}, "binary")
        self.assertEqual(rows(diff, "old_path", *COUNTS), {"other": ("/bin/app", 1, 2)})
        self.assertIn("was app", self.perfledger("diff", "a.db", "b.db", "--by", "binary").stdout)

    def test_build_id_wins_over_name(self):
        diff = self.compare({program("x", "11"): 1, program("y", "22"): 2},
                            {program("y", "11"): 10, program("x", "22"): 20}, "binary")
        self.assertEqual(rows(diff, *COUNTS), {"y": (1, 10), "x": (2, 20)})

    def test_path_wins_over_name(self):
        diff = self.compare({program("x", "11", "/a"): 1, program("x", "22", "/b"): 2},
                            {program("x", "33", "/b"): 20, program("x", "44", "/a"): 10}, "binary")
        self.assertEqual([(row["new_path"], row["old_samples"]) for row in diff["rows"]],
                         [("/b/x", 2), ("/a/x", 1)])
        self.assertIn("/a/x", self.perfledger("diff", "a.db", "b.db").stdout)

    def test_another_directory_or_version(self):
        diff = self.compare({program("x", "11", "/old"): 1, program("libz.so.1.2", "22"): 2},
                            {program("x", "33", "/new"): 10, program("libz.so.1.3", "44"): 20},
                            "binary")
        self.assertEqual(rows(diff, *COUNTS), {"x": (1, 10), "libz.so.1.3": (2, 20)})

    def test_contents_stand_in_for_a_build_id(self):
        one, two = (HOT._replace(binary=Binary("/bin/app", content_id=byte * 32))
                    for byte in ("01", "02"))
        self.assertEqual(self.compare({one: 1}, {one: 1}, "symoff")["warnings"], [])
        self.assertIn("different contents",
                      self.compare({one: 1}, {two: 1}, "symoff")["warnings"][0])


class Functions(Case):
    def test_moved_and_changed(self):
        moved = HOT._replace(binary=REBUILT, addr=0x5000)
        changed = COLD._replace(binary=REBUILT, code_hash=23)
        diff = self.compare({(HOT, 4): 1, (HOT, 16): 2, (COLD, 4): 3, (COLD, 8): 4},
                            {(moved, 4): 10, (moved, 16): 20, (changed, 4): 30, (changed, 9): 40},
                            "symoff")
        self.assertEqual(rows(diff, "symbol", "offset", "code", *COUNTS), {
            "hot+0x4": ("hot", 4, "moved", 1, 10), "hot+0x10": ("hot", 16, "moved", 2, 20),
            "cold": ("cold", None, "changed", 7, 70)})
        self.assertRegex(self.perfledger("diff", "a.db", "b.db", "--by", "symoff").stdout,
                         "code changed: compared as a whole +app +cold\n")
        self.assertEqual(rows(self.diff("a.db", "b.db"), "code"),
                         {"hot": ("moved",), "cold": ("changed",)})

    def test_code_that_was_not_hashed_is_compared_whole(self):
        old = HOT._replace(code_hash=0)
        diff = self.compare({(old, 4): 1}, {(old._replace(binary=REBUILT), 4): 2}, "symoff")
        self.assertEqual(rows(diff, "code", *COUNTS), {"hot": ("unknown", 1, 2)})

    def test_static_functions_of_one_name(self):
        twin = COLD._replace(name="hot")
        diff = self.compare({HOT: 1, twin: 2}, {HOT._replace(binary=REBUILT, addr=twin.addr): 10,
                                                twin._replace(binary=REBUILT, addr=HOT.addr): 20},
                            "symoff")
        self.assertEqual([(row["old_samples"], row["new_samples"]) for row in diff["rows"]],
                         [(2, 20), (1, 10)])

    def test_one_kernel_at_two_addresses(self):
        old = Function(Binary("[kernel]", "cd" * 20, KERNEL), "schedule", 0xffffffff81000000)
        diff = self.compare({(old, 4): 1}, {(old._replace(addr=0xffffffff9a000000), 4): 2},
                            "symoff")
        self.assertEqual(rows(diff, "code", *COUNTS), {"schedule+0x4": ("same", 1, 2)})

    def test_stripped(self):
        old = Function(APP._replace(status=STRIPPED))
        new = Function(REBUILT._replace(status=STRIPPED))
        diff = self.compare({(old, 4): 1}, {(old, 4): 2}, "symoff")
        self.assertEqual(rows(diff, *COUNTS), {"[unknown]+0x1004": (1, 2)})
        self.assertIn("100.0% of the old samples are [unknown] in app: stripped", diff["notes"][0])
        diff = self.compare({(old, 4): 1}, {(new, 4): 2}, "symoff")
        self.assertEqual(rows(diff, *COUNTS), {"[unknown]": (1, 2)})

    def test_source_is_the_new_build(self):
        for path, function, line in [("a.db", HOT, 10), ("b.db", HOT._replace(binary=REBUILT), 12)]:
            s = self.sampling(path)
            sample(s, 1, function, source="/src/app.c", line=line)
            self.end(s)
        self.assertEqual(rows(self.diff("a.db", "b.db", "--by", "symoff"), "source", "line"),
                         {"hot+0x0": ("/src/app.c", 12)})
