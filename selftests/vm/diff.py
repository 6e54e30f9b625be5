# SPDX-License-Identifier: GPL-2.0
"""diff of real builds, recorded in a guest whose clock counts instructions, and read outside it."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

from diff_case import DiffCase, rows

TOP = Path(__file__).resolve().parents[2]
BUILDS = {"progA": ["-DTURNS=40000"], "progB": [], "progC": ["-DTURNS=44000"],
          "progB.next": ["-DDOUBLED"]}
SCRIPT = """
sample() { perfledger record -q -F 10000 -g --sample-event cpu-clock:u "$@"; }
sample -o ab --repeat 2 -- sh -c './progA; ./progB'
mv progB renamed
sample -o bc.db -- sh -c './renamed; ./progC'
mv progB.next progB
sample -o rebuilt.db --repeat 2 -- sh -c './progB; ./progC'
rm prog? renamed

touch series-3.db
ulimit -Sn 500
nice -n 3 perfledger record -o series.db --no-maps --repeat 4 -- \\
    sh -c 'test -e limits; first=$?; echo $(nice) $(ulimit -n) >>limits; exit $((first ? 0 : 7))' \\
    2>series.log || echo $? >series.status
"""
OLD, NEW = ["ab-1.db", "ab-2.db"], ["rebuilt-1.db", "rebuilt-2.db"]


class RealBuilds(DiffCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = cls.enterClassContext(tempfile.TemporaryDirectory())
        for name, flags in BUILDS.items():
            subprocess.run(["cc", "-O0", "-g", "-Wl,--build-id", *flags, "-o", name,
                            TOP / "selftests/fixtures/busy.c"], cwd=cls.directory, check=True)
        subprocess.run([TOP / "scripts/vm", "--icount", "--", "sh", "-ec", SCRIPT],
                       cwd=cls.directory, check=True)

    def setUp(self):
        self.enterContext(contextlib.chdir(self.directory))

    def of_b(self, *args, **kwargs):
        diff = self.diff(*args, **kwargs)
        return {**diff, "rows": [row for row in diff["rows"] if row["binary"] == "progB"]}

    def test_doubling_one_function(self):
        percents = rows(self.of_b(OLD[0], NEW[0]), "percent")
        print("#", percents)
        for symbol, expected in [("hot", 100), ("warm", 0), ("cold", 0)]:
            self.assertAlmostEqual(percents[symbol][0], expected, delta=5)

    def test_repeats_blame_that_function_alone(self):
        diff = self.of_b("--old", *OLD, "--new", *NEW, "--fail-above", "5%", status=1)
        self.assertEqual([(row["symbol"], row["verdict"]) for row in diff["rows"]
                          if row["failed"] or row["verdict"] in ("more", "less")],
                         [("hot", "more")])

    def test_another_run_of_the_same_passes(self):
        self.diff(*OLD, "--fail-above", "5%")

    def test_itself(self):
        for by in ("cgroup", "comm", "binary", "symbol", "symoff"):
            diff = self.diff(OLD[0], OLD[0], "--by", by)
            self.assertEqual(({row["change"] for row in diff["rows"]}, diff["warnings"]), ({0}, []))

    def test_b_unchanged_pairs_under_any_name(self):
        status = rows(self.diff(OLD[0], "bc.db", "--by", "binary"), "status")
        self.assertEqual([status[name] for name in ("progA", "renamed", "progC")],
                         [("vanished",), ("both",), ("new",)])
        self.assertEqual(self.diff(OLD[0], "bc.db", "--by", "symoff")["warnings"], [])

    def test_b_rebuilt(self):
        diff = self.of_b(OLD[0], NEW[0], "--by", "symoff")
        [warning] = diff["warnings"]
        self.assertRegex(warning, "^progB has different build ids")
        self.assertEqual(rows(diff, "code", "offset")["hot"], ("changed", None))
        self.assertEqual({row["code"] for row in diff["rows"] if row["symbol"] == "warm"},
                         {"moved"})
        self.assertIn(("warm", "both"), rows(diff, "symbol", "status").values())

    def test_a_series_starts_each_run_alike_and_ends_at_a_failure(self):
        self.assertEqual(Path("limits").read_text(), "3 500\n" * 2)
        self.assertEqual(Path("series.status").read_text(), "7\n")
        self.assertRegex(Path("series.log").read_text(),
                         "(?s)series-1.db.*series-2.db.*run 2 of 4 failed.*"
                         "series-3.db is from an earlier")
        self.assertFalse(Path("series-4.db").exists())
