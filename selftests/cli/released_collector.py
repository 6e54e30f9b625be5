# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""The first release's collector records with today's module, and today's reads what it wrote."""

import json
import os
from pathlib import Path

from elf_file import build_id_note, readelf_id, write_elf
from guest_cli import FAULTS, Case, Recording, Workload, cgroup, only, run, select, steps

DIRECTORY = Path(os.environ["PERFLEDGER_BUILD"]).parent / "release"
RELEASED = DIRECTORY / "perfledger"


class ReleasedCollector(Case):
    def setUp(self):
        if not RELEASED.exists():
            missing = DIRECTORY / "missing"
            self.skipTest(missing.read_text() if missing.exists() else
                          "it is not built: run 'scripts/setup release' on the host")
        super().setUp()

    def record(self, *arguments):
        run(RELEASED, "record", "--strict", "-o", "run.db", *arguments)
        return Recording("run.db")

    def test_threads_renames_and_cgroups(self):
        with cgroup("released") as group:
            recording = self.record("-a", "-I", 100, "--", *steps(
                f"join={group} thread name=first name=second touch=700 end"))
        own = json.loads(run(RELEASED, "report", "run.db", "--by=thread", "--format=json").stdout)
        for report in own, recording.report():
            self.assertFaults(700, [only(report["rows"], comm="second", cgroup="/released")])
            self.assertTrue(report["balance"]["exact"])
        self.assertIn(("first", "second"),
                      recording.sql("SELECT old_comm, new_comm FROM name_changes"))

    def test_cgroups_only(self):
        with cgroup("released") as group:
            recording = self.record("-G", "released", "--cgroups-only", "--",
                                    *steps(f"join={group} touch=900"))
        row = only(recording.rows("cgroup"), cgroup="/released")
        self.assertWithin(900, 950, row["counts"][FAULTS])

    def test_mappings_of_a_running_process(self):
        with Workload("tid wait") as workload:
            pid = workload.arrive()
            program = os.readlink(f"/proc/{pid}/exe")
            recording = self.record("-p", pid, "--duration", 0.2)
        self.assertEqual(only(recording.maps(), pid=pid, path=program)["build_id"],
                         readelf_id(program))

    def test_a_file_that_the_module_hands_over(self):
        path = write_elf("gone", build_id_note(b"read by the collector"), in_segment=False)
        build_id = readelf_id(path)
        recording = self.record("--", "pl-map", "--unlink", path)
        self.assertEqual(len(select(recording.maps(), build_id=build_id)), 1)

    def test_samples(self):
        recording = self.record("-e", FAULTS, "-c", 1, "-g", "--", "pl-burn", "faults", 300)
        row = only(recording.rows("symbol"), symbol="touch_pages")
        self.assertWithin(300, 305, row["samples"])
        self.assertEqual(row["callers"][0]["symbol"], "via_faults")
