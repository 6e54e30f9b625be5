# SPDX-License-Identifier: GPL-2.0
"""The test runner takes nothing for a pass that was not one."""

import subprocess
import sys
import tempfile
import unittest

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


class Counting(unittest.TestCase):
    def test_bad_endings_fail(self):
        for output, status in [("1..1\nok 1 a\n", None), ("1..1\nok 1 a\n", -11),
                               ("1..1\nok 1 a\n", 1), ("1..2\nok 1 a\n", 0), ("ok 1 a\n", 0),
                               ("1..0\n", 0), ("1..1\nnot ok 1 a\n", 0)]:
            with self.subTest(output=output, status=status):
                self.assertEqual(len(parse(output, status).failed), 1)

    def test_unittest_outcomes(self):
        with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
            print(CASES, file=file, flush=True)
            result = subprocess.run([sys.executable, "-m", "ktap", file.name],
                                    capture_output=True, text=True)
        outcome = parse(result.stdout, result.returncode)
        self.assertEqual(outcome.passed, ["Plain.test_passes"])
        self.assertEqual(outcome.skipped, ["Plain.test_skips # SKIP the reason"])
        self.assertEqual(outcome.failed,
                         ["Broken.test_one", "Broken.test_two", "Plain.test_subtests"])
