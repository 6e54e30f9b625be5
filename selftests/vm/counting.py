# SPDX-License-Identifier: GPL-2.0
"""The test runner takes nothing for a pass that was not one."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from ktap_kernels import declared_in
from ktap_parse import parse

CASES = """
import unittest

class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no fixture")
    def test_one(self): pass
    def test_two(self): pass

class Plain(unittest.TestCase):
    def test_passes(self): pass
    def test_skips(self): self.skipTest("the reason")
    def test_subtests(self):
        for i in range(3):
            with self.subTest(i): self.assertEqual(i, 0)
"""

CHOOSY = """
import unittest
import ktap

# Kernels: 6.1 rt

@ktap.kernels("6.1")
class Old(unittest.TestCase):
    def test_class(self): pass

class Any(unittest.TestCase):
    def test_all(self): pass
    @ktap.kernels("6.12", "rt")
    def test_some(self): pass
"""


def run_cases(text, kernel="6.12"):
    with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
        print(text, file=file, flush=True)
        result = subprocess.run([sys.executable, "-m", "ktap", file.name], capture_output=True,
                                text=True, env=os.environ | {"PERFLEDGER_KERNEL": kernel})
    return parse(result.stdout, result.returncode)


class Kernels(unittest.TestCase):
    def test_cases_for_other_kernels_are_not_counted(self):
        self.assertEqual(run_cases(CHOOSY, "rt"), (["Any.test_all", "Any.test_some"], [], []))
        self.assertEqual(run_cases(CHOOSY, "6.1"), (["Any.test_all", "Old.test_class"], [], []))

    def test_misspelt_kernel_fails(self):
        self.assertTrue(run_cases(CHOOSY.replace('"rt"', '"RT"')).failed)

    def test_declarations(self):
        for text, names in [(CHOOSY, ["6.1", "rt"]), ("/* Kernels: arm64 */\n", ["arm64"]),
                            ("# kernels: 6.12, debug\n", ["6.12", "debug"]), (CASES, [])]:
            with tempfile.NamedTemporaryFile("w") as file:
                print(text, file=file, flush=True)
                self.assertEqual(declared_in(Path(file.name)), names)


class Counting(unittest.TestCase):
    def test_bad_endings_fail(self):
        for output, status in [("1..1\nok 1 a\n", None), ("1..1\nok 1 a\n", -11),
                               ("1..1\nok 1 a\n", 1), ("1..2\nok 1 a\n", 0), ("ok 1 a\n", 0),
                               ("1..0\n", 0), ("1..1\nnot ok 1 a\n", 0)]:
            with self.subTest(output=output, status=status):
                self.assertEqual(len(parse(output, status).failed), 1)

    def test_halves_leave_nothing_out(self):
        run = Path(__file__).resolve().parents[1] / "run"
        cases = ["test_bad_endings_fail", "test_declarations", "test_misspelt_kernel_fails"]
        for half, expected in ("1", cases[::2]), ("2", cases[1::2]):
            output = subprocess.check_output(
                [run, "-v", "--half", half] + [f"vm/counting:{case}" for case in cases], text=True)
            self.assertEqual([case for case in cases if case in output], expected)

    def test_unittest_outcomes(self):
        outcome = run_cases(CASES)
        self.assertEqual(outcome.passed, ["Plain.test_passes"])
        self.assertEqual(outcome.skipped, ["Plain.test_skips # SKIP the reason"])
        self.assertEqual(outcome.failed,
                         ["Broken.test_one", "Broken.test_two", "Plain.test_subtests"])
