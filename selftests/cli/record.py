# SPDX-License-Identifier: GPL-2.0
"""What record and stat follow, when they stop, and what they leave."""

import contextlib
import csv
import io
import json
import os
import signal
import stat
import subprocess
from pathlib import Path

import ktap
from guest_cli import (CLOCK, FAULTS, STARTUP_FAULTS, SWITCHES, Case, Recorder, Recording, Workload,
                       cgroup, only, perfledger, record, scratch_directory, select, steps, total,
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

    def test_forks_execs_and_renames_are_recorded(self):
        self.assertEqual(self.recording.sql("""
            SELECT a.origin, b.comm, b.origin, c.comm, c.origin, c.tid = b.tid FROM tasks a
            JOIN tasks b ON b.thread_id = a.parent_id JOIN tasks c ON c.thread_id = b.parent_id
            WHERE a.comm = 'grandchild'"""), [("forked", "child", "execed", "sh", "forked", 1)])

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


@ktap.kernels("6.12")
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
                # The collector exits by itself once those processes have.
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

    def test_cgroup_that_is_remade_under_its_name(self):
        top = self.enterContext(cgroup("service"))
        recording = record("-a", "-G", top, "--no-maps", "--", *steps(
            "cd=/sys/fs/cgroup join=service touch=1000 join=. rmdir=service",
            "mkdir=service join=service touch=5000 join=."))
        rows = recording.listing("report", "--sort", FAULTS)["rows"]
        new, old = select(rows, cgroup="/service")
        self.assertFaults(5000, [new])
        self.assertFaults(1000, [old])

    def test_chosen_events_and_data_mappings(self):
        Path("data").write_text("data")
        recording = record("-e", "minor-faults,syscalls:sys_enter_mremap", "-d", "--", "pl-map",
                           "--data", "data", "--mremap", *["/usr/bin/true"] * 7)
        counts = only(recording.rows())["counts"]
        self.assertEqual(list(counts), ["minor-faults", "syscalls:sys_enter_mremap"])
        self.assertEqual(counts["syscalls:sys_enter_mremap"], 7)
        self.assertEqual(only(recording.maps(), path=str(self.directory / "data"))["prot"], "r--p")


@ktap.kernels("6.12")
class Intervals(Case):
    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(scratch_directory())
        with Workload("name=phased tid wait touch=400 tid wait touch=1200 tid wait") as workload:
            workload.arrive()
            with Recorder("-p", workload.pid, "--no-maps", "-I", 100) as cls.recording:
                workload.go_on()
                workload.arrive()
                cls.recording.next_interval()
                cls.live = Recording(cls.recording.path).report()
                workload.go_on()
                workload.arrive()
        # This time is inside the last interval of the live report.
        cls.pause = f"{cls.live['time']['end'] - 1e-6:.6f}"

    def rows(self, *options):
        return self.recording.listing("report", "--by", "thread", *options)["rows"]

    def test_committed_intervals_can_be_read_meanwhile(self):
        self.assertFaults(400, self.live["rows"])
        self.assertTrue(self.live["lost"]["still_writing"])
        self.assertNothingLost(self.recording.report())

    def test_intervals_keep_to_the_clock(self):
        spans = self.recording.sql("SELECT DISTINCT start_s, end_s FROM balance ORDER BY 1")
        self.assertEqual([start for start, _ in spans], [0] + [end for _, end in spans[:-1]])
        # A busy host can only delay the end of an interval.
        for number, (_, end) in enumerate(spans[:-1], 1):
            self.assertGreaterEqual(end, number / 10)

    def test_each_interval(self):
        rows = self.rows("--intervals")
        self.assertFaults(400, [row for row in rows if row["end"] <= self.live["time"]["end"]])
        self.assertFaults(1600, rows)
        self.assertEqual(total(rows), total(self.recording.rows()))

    def test_part_of_the_time(self):
        self.assertFaults(400, self.rows("--time", f",{self.pause}"))
        self.assertFaults(1200, self.rows("--time", f"{self.pause},"))

    def test_idle_is_apart(self):
        self.assertGreater(self.recording.report()["balance"]["idle"][CLOCK], 0)
        self.assertEqual([row["comm"] for row in self.recording.rows()], ["phased"])


@ktap.kernels("6.12")
class Sessions(Case):
    def test_eight_at_once_agree_and_a_ninth_is_refused(self):
        with contextlib.ExitStack() as stack:
            workload = stack.enter_context(Workload("tid wait touch=500 tid wait"))
            workload.arrive()
            options = "-p", workload.pid, "-e", FAULTS, "--no-maps", "-I", 100000
            recordings = [stack.enter_context(Recorder(*options, path=f"{i}.db")) for i in range(8)]
            ninth = record(*options, "--duration", 1, check=False)
            workload.go_on()
            workload.arrive()
        self.assertEqual(ninth.result.returncode, 1)
        self.assertRegex(ninth.result.stderr, r"\A.*\b8\b.*\n\Z")
        self.assertFalse(ninth.path.exists())
        counts = {each.sql("SELECT sum(raw) FROM thread_totals")[0][0] for each in recordings}
        self.assertEqual(len(counts), 1, counts)
        self.assertWithin(500, 520, counts.pop())


@ktap.kernels("6.12")
class Endings(Case):
    def test_duration_ends_a_command_that_would_not(self):
        recording = record("--no-maps", "--duration", 0.3, "--", "sleep", "infinity")
        self.assertGreaterEqual(recording.report()["time"]["duration_ns"], 0.3e9)
        self.assertNothingLost(recording.report())

    def test_sigterm_is_passed_on(self):
        recording = record("--no-maps", "--", "sh", "-c", "kill $PPID; exec sleep infinity",
                           check=False)
        self.assertEqual(recording.result.returncode, 128 + signal.SIGTERM)
        self.assertNothingLost(recording.report())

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


@ktap.kernels("6.12")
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

    def test_prints_intervals_until_its_process_ends(self):
        with Workload("name=watched tid wait touch=800") as workload:
            workload.arrive()
            with subprocess.Popen(["perfledger", "stat", "-p", str(workload.pid), "-I", "100",
                                   "--format", "csv"], stdout=subprocess.PIPE, text=True) as child:
                header = child.stdout.readline()
                workload.go_on()
                rows = list(csv.DictReader([header, *child.stdout]))
        self.assertEqual(child.returncode, 0)
        rows = select(rows, comm="watched")
        self.assertWithin(800, 860, sum(int(row[FAULTS]) for row in rows))
        self.assertGreater(int(rows[0]["interval"]), 1)

    def test_table_ends_with_the_balance(self):
        output = perfledger("stat", "-a", "true").stdout
        self.assertRegex(output, r"(?s)page-faults.*\[idle].*\[unattributed].*\[total].*lost")


@ktap.kernels("6.12")
class OddNames(Case):
    def test_names_stay_text_in_every_format(self):
        comm, name = b'a,"b"\n\x1b[2J\xff', "web\\x2dapp, \"caf\u00e9\".scope"
        top = self.enterContext(cgroup(name))
        recording = record("--", "pl-steps", f"join={top}", os.fsdecode(b"name=" + comm),
                           "touch=300")
        wanted = {"comm": comm.decode(errors="backslashreplace"), "cgroup": f"/{name}"}
        self.assertFaults(300, [only(recording.rows(), **wanted)], STARTUP_FAULTS)
        report = "report", recording.path, "--by", "thread"
        only(csv.DictReader(io.StringIO(perfledger(*report, "--format", "csv").stdout)), **wanted)
        table = perfledger(*report).stdout
        self.assertIn("caf\u00e9", table)
        self.assertNotIn("\x1b", table)
