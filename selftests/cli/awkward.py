# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""Kernels and workloads that make recording hard. netlink/awkward.c has the module's side."""

import os
from pathlib import Path

from guest_cli import FAULTS, Case, perfledger, record, run, select, wait_until


def reload(path):
    wait_until(lambda: not run("rmmod", "perfledger", check=False).returncode, "it is unloaded")
    run("insmod", path)


class Awkward(Case):
    def test_ten_thousand_threads_wake_together(self):
        recording = record("--strict", "--", "pl-herd", 10000)
        self.assertNothingLost(recording.report("process"))
        herd = select(recording.rows(), comm="herd")
        self.assertEqual(len(herd), 10000)
        self.assertGreaterEqual(min(row["counts"][FAULTS] for row in herd), 1)

    def test_a_full_table_names_its_cure(self):
        recording = record("--table-size", 16, "--", "pl-herd", 300)
        self.assertIn("raise --table-size", recording.result.stderr)
        self.assertIn("raise --table-size", perfledger("report", recording.path).stdout)

    def test_a_kernel_that_has_inlined_copy_vma(self):
        if "PERFLEDGER_KO" not in os.environ:
            self.skipTest("the module's file is not known")
        original = Path(os.environ["PERFLEDGER_KO"])
        # The module then looks for a function that the kernel lacks.
        Path("renamed.ko").write_bytes(original.read_bytes().replace(b"copy_vma\0", b"copy_vmQ\0"))
        self.addCleanup(reload, original)
        reload("renamed.ko")

        recording = record("--", "true")
        self.assertTrue(select(recording.maps(), path="/usr/bin/true"))
        for text in recording.result.stderr, recording.listing("maps")["warnings"][0]:
            self.assertIn("mappings that mremap() moves are not recorded", text)
