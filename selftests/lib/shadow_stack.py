# SPDX-License-Identifier: GPL-2.0
"""Cases that compare the unwinder with a shadow stack at every instruction of a program."""

import json
import os
import subprocess
from pathlib import Path

BUILD = Path(os.environ.get("PERFLEDGER_BUILD", Path(__file__).resolve().parents[2] / "build"))


class ShadowStackCases:
    """Mixed into a TestCase, on the host and in the arm64 guest."""

    tool = BUILD / "tools/single_step"

    def step(self, *command, complete=0.999):
        # The dynamic linker would spend thousands of steps on each variable.
        environment = {"PATH": os.environ["PATH"]}
        result = subprocess.run([self.tool, *command], env=environment,
                                capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        totals = json.loads(result.stdout)
        print(f"# {Path(command[0]).name}: {totals}", flush=True)
        self.assertEqual(totals["wrong"], 0, result.stderr)
        self.assertGreaterEqual(totals["complete"], complete * totals["steps"], result.stderr)
        return totals

    def step_fixture(self, name, **options):
        totals = self.step(BUILD / f"unwind/frames-{name}", **options)
        self.assertEqual(totals["signals"], 1)
        return totals

    def test_a_static_program(self):
        self.step_fixture("static")

    # The frames of a function that never returns, and of a jump table, cannot be found. They are
    # 190 steps, of a total that depends on how long glibc takes to identify the CPU: from 15,000.
    def test_neither_frame_pointers_nor_tables(self):
        self.step_fixture("no-tables", complete=0.98)
