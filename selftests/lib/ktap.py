# SPDX-License-Identifier: GPL-2.0
"""Runs a file of unittest cases and prints TAP.

    python3 -m ktap FILE [NAME...]

A NAME selects the cases whose "Class.method" contains it. A file that ends with ktap.main() can be
run directly too.
"""

import importlib.util
import sys
import time
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from ktap_kernels import belongs_here

T = TypeVar("T")


def kernels(*names: str) -> Callable[[T], T | None]:
    """Makes a case or a class exist only on these kernels. Elsewhere it is not listed as a skip."""
    return lambda test: test if belongs_here(names) else None


def case_name(case: unittest.TestCase) -> str:
    return case.id().split(".", 1)[-1]


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


class TapResult(unittest.TestResult):
    """Prints one line for each case, which covers its subtests and its class's fixtures."""

    def __init__(self, cases: list[unittest.TestCase]) -> None:
        super().__init__()
        self.pending = list(cases)
        self.number = 0
        self.failed = False
        self.started = 0.0

    def take_outcome(self) -> tuple[list[str], list[str]]:
        problems = [f"{case}\n{text}" for case, text in self.errors + self.failures]
        problems += [f"{case} was expected to fail" for case in self.unexpectedSuccesses]
        skips = [reason for _, reason in self.skipped]
        skips += ["expected failure"] * len(self.expectedFailures)
        self.errors, self.failures, self.unexpectedSuccesses = [], [], []
        self.skipped, self.expectedFailures = [], []
        return problems, skips

    def report(self, cases: list[unittest.TestCase]) -> None:
        problems, skips = self.take_outcome()
        self.failed |= bool(problems)
        for line in "".join(problems).splitlines():
            print("#", line)
        verdict = "not ok" if problems else "ok"
        skip = " # SKIP " + " ".join(skips[0].split()) if skips and not problems else ""
        for case in cases:
            self.number += 1
            self.pending.remove(case)
            print(f"{verdict} {self.number} {case_name(case)}{skip}", flush=True)

    def startTest(self, test: unittest.TestCase) -> None:
        # Cases that were passed over share the outcome of the fixture that stopped them.
        self.report(self.pending[:self.pending.index(test)])
        super().startTest(test)
        self.started = time.monotonic()

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        print(f"# {case_name(test)}: {time.monotonic() - self.started:.1f} s")
        self.report([test])


def run(module: ModuleType, names: list[str]) -> int:
    cases = [case for case in flatten(unittest.defaultTestLoader.loadTestsFromModule(module))
             if not names or any(name in case_name(case) for name in names)]
    print(f"TAP version 13\n1..{len(cases)}", flush=True)
    result = TapResult(cases)
    unittest.TestSuite(cases).run(result)
    result.report(list(result.pending))
    return int(result.failed or not cases)


def load(path: Path) -> ModuleType:
    # The prefix keeps a test named like a standard module from shadowing it.
    spec = importlib.util.spec_from_file_location(f"selftest_{path.stem}", path.resolve())
    if not spec or not spec.loader:
        sys.exit(f"{path} is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def main() -> None:
    sys.exit(run(sys.modules["__main__"], sys.argv[1:]))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(run(load(Path(sys.argv[1])), sys.argv[2:]))
