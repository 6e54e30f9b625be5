# SPDX-License-Identifier: GPL-2.0
"""Counts the cases in a test program's TAP."""

import re
from typing import NamedTuple

PLAN = re.compile(r"^1\.\.(\d+)", re.MULTILINE)
RESULT = re.compile(r"^(ok|not ok) \d+ ?(.*)$", re.MULTILINE)
NOT_RUN = re.compile(r"# (SKIP|XFAIL|TODO)\b", re.IGNORECASE)


class Outcome(NamedTuple):
    passed: list[str]
    failed: list[str]
    skipped: list[str]

    def __str__(self) -> str:
        return f"{len(self.passed)} passed, {len(self.failed)} failed, {len(self.skipped)} skipped"


def parse(output: str, status: int | None) -> Outcome:
    """A status of None means a timeout. A program that ended badly counts as one more failure."""
    outcome = Outcome([], [], [])
    results = RESULT.findall(output)
    for verdict, name in results:
        if verdict == "not ok":
            outcome.failed.append(name)
        elif NOT_RUN.search(name):
            outcome.skipped.append(name)
        else:
            outcome.passed.append(name)

    plan = PLAN.search(output)
    if status is None:
        outcome.failed.append("timed out")
    elif status < 0:
        outcome.failed.append(f"killed by signal {-status}")
    elif not plan:
        outcome.failed.append(f"printed no plan, and exited with {status}")
    elif int(plan[1]) != len(results) or not results:
        outcome.failed.append(f"ran {len(results)} of {plan[1]} cases")
    elif status and not outcome.failed:
        outcome.failed.append(f"exited with {status}")
    return outcome
