# SPDX-License-Identifier: GPL-2.0
"""What record and stat follow, when they stop, and what they leave."""

import csv
import json
import os
import signal
import stat
from pathlib import Path

from guest_cli import (CLOCK, FAULTS, STARTUP_FAULTS, SWITCHES, Case, Recorder, Recording, Workload,
                       cgroup, only, perfledger, record, run, scratch_directory, select, steps,
                       wait_until)


class Command(Case):
    SCRIPT = """echo out; echo err >&2; read line
        pl-steps name=child touch=300 fork name=grandchild touch=600 end
        (pl-steps name=orphan spin=20 touch=900 &) | read line
        exit 42"""

    @classmethod
    def setUpClass(cls):
        cls.top = cls.enterClassContext(scratch_directory())
        Path("perfledger.db").write_text("earlier")
        cls.addClassCleanup(os.umask, os.umask(0))
        with Workload("name=bystander tid spin") as bystander:
            bystander.arrive()
            cls.result = perfledger("record", "sh", "-c", cls.SCRIPT, input="\n", check=False)
        cls.recording = Recording("perfledger.db")

    def test_only_the_command_and_its_descendants_have_rows(self):
        rows = self.recording.rows()
        self.assertEqual({row["comm"] for row in rows}, {"child", "grandchild", "orphan", "sh"})
        self.assertFaults(300, select(rows, comm="child"), STARTUP_FAULTS)
        self.assertFaults(600, select(rows, comm="grandchild"), STARTUP_FAULTS)
        self.assertFaults(900, select(rows, comm="orphan"), STARTUP_FAULTS)
        self.assertLessEqual({row["pid"] for row in self.recording.maps()},
                             {0} | {row["pid"] for row in rows})

    def test_exit_status_and_output_are_the_commands(self):
        self.assertEqual((self.result.returncode, self.result.stdout), (42, "out\n"))
        self.assertIn("err", self.result.stderr.splitlines())

    def test_default_events(self):
        hardware = {"cycles", "instructions"} if os.uname().machine == "aarch64" else set()
        events = set(self.recording.rows()[0]["counts"])
        self.assertLessEqual({CLOCK, FAULTS, SWITCHES, "cpu-migrations"} | hardware, events)
        self.assertLessEqual(events, {CLOCK, FAULTS, SWITCHES, "cpu-migrations", "cycles",
                                      "instructions"})

    def test_recording_is_one_private_file_and_the_earlier_one_is_kept(self):
        self.assertEqual(sorted(os.listdir(self.top)), ["perfledger.db", "perfledger.db.old"])
        self.assertEqual(stat.S_IMODE(self.recording.path.stat().st_mode), 0o600)
        self.assertEqual((self.top / "perfledger.db.old").read_text(), "earlier")

    def test_csv_has_the_rows_of_json(self):
        output = perfledger("report", self.recording.path, "--by", "thread", "--format", "csv")
        rows = [row for row in csv.DictReader(output.stdout.splitlines()) if row["tid"]]
        self.assertEqual([(int(row["tid"]), int(row[FAULTS])) for row in rows],
                         [(row["tid"], row["counts"][FAULTS]) for row in self.recording.rows()])


class Targets(Case):
    def test_processes_with_their_threads_and_later_children(self):
        with (Workload("name=first touch=5000 thread name=old-thread tid wait touch=300 end",
                       "fork name=new-child touch=600 end") as first,
              Workload("name=second tid wait touch=900") as second,
              Workload("name=bystander tid spin") as bystander):
            for workload in first, second, bystander:
                workload.arrive()
            with Recorder("-p", f"{first.pid},{second.pid}", "--no-maps") as recording:
                first.go_on()
                second.go_on()
                # It ends by itself when they have.
                wait_until(lambda: recording.process.poll() is not None, "record has ended")

        rows = recording.rows()
        self.assertEqual(sorted(row["comm"] for row in rows),
                         ["first", "new-child", "old-thread", "second"])
        for comm, pages in ("first", 0), ("old-thread", 300), ("new-child", 600), ("second", 900):
            self.assertFaults(pages, select(rows, comm=comm), 60)
        self.assertEqual(recording.sql("SELECT * FROM maps"), [])

    def test_cgroups_with_their_descendants(self):
        for name in "one", "two", "other":
            self.enterContext(cgroup(name))
        recording = record("-G", "one,/two", "--cgroups-only", "--no-maps", "--", *steps(
            "cd=/sys/fs/cgroup join=one touch=300 mkdir=one/below join=one/below touch=600",
            "join=two touch=900 join=other touch=5000"))
        rows = recording.rows("cgroup")
        for path, pages in ("/one", 300), ("/one/below", 600), ("/two", 900):
            self.assertFaults(pages, select(rows, cgroup=path))
        self.assertFaults(1800, rows, 60)
        self.assertEqual(recording.sql("SELECT * FROM thread_totals WHERE tid"), [])

    def test_chosen_events_and_data_mappings(self):
        Path("data").write_text("data")
        recording = record("-e", "minor-faults,syscalls:sys_enter_mremap", "-d", "--", "pl-map",
                           "--data", "data", "--mremap", *["/usr/bin/true"] * 7)
        counts = only(recording.rows())["counts"]
        self.assertEqual(list(counts), ["minor-faults", "syscalls:sys_enter_mremap"])
        self.assertEqual(counts["syscalls:sys_enter_mremap"], 7)
        self.assertEqual(only(recording.maps(), path=str(self.directory / "data"))["prot"], "r--p")


class Endings(Case):
    def test_duration_and_interval(self):
        recording = record("-a", "--no-maps", "-I", 200, "--duration", 1)
        ends = [end for end, in recording.sql("SELECT DISTINCT end_s FROM balance ORDER BY 1")]
        # A busy host can only make intervals fewer and later.
        self.assertWithin(2, 6, len(ends))
        self.assertGreaterEqual(ends[0], 0.19)
        self.assertGreaterEqual(ends[-1], 0.99)
        self.assertGreater(recording.report()["balance"]["idle"][CLOCK], 0)

    def test_ctrl_c_keeps_the_unfinished_interval(self):
        command = steps("name=victim touch=500 tid wait")
        with Recorder("--no-maps", "-I", 100000, "--", *command,
                      status=128 + signal.SIGINT) as recording:
            recording.process.stdout.readline()
        self.assertFaults(500, [only(recording.rows(), comm="victim")], STARTUP_FAULTS)
        self.assertEqual(os.listdir(), ["run.db"])

    def test_command_killed_by_a_signal(self):
        recording = record("--no-maps", "--", "sh", "-c", "kill -TERM $$", check=False)
        self.assertEqual(recording.result.returncode, 128 + signal.SIGTERM)
        self.assertEqual(only(recording.rows())["comm"], "sh")


class Stat(Case):
    def test_reports_and_leaves_no_file(self):
        result = perfledger("stat", "--by", "comm", "--format", "json", "--", "sh", "-c",
                            "pl-steps name=counted touch=700; exit 3", check=False,
                            env=os.environ | {"TMPDIR": str(self.directory)})
        self.assertEqual(result.returncode, 3)
        listing = json.loads(result.stdout)
        self.assertFaults(700, [only(listing["rows"], comm="counted")], STARTUP_FAULTS)
        self.assertNothingLost(listing)
        self.assertEqual(os.listdir(), [])

    def test_table_ends_with_the_balance(self):
        output = run("perfledger", "stat", "-a", "true").stdout
        self.assertRegex(output, r"(?s)page-faults.*\[idle].*\[unattributed].*\[total].*lost")
