# SPDX-License-Identifier: GPL-2.0
"""Data loss is reported, and neither the collector nor the module gets stuck."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import ktap
from elf_file import build_id_note, readelf_id, write_elf
from guest_cli import (FAULTS, STRICT_STATUS, Case, Recorder, note, only, perfledger, run, select,
                       steps, total, wait_until)


@ktap.kernels("6.12")
class Losses(Case):
    def test_overflow_is_counted_and_fails_strict(self):
        with Recorder("-a", "--strict", "--queue-size", 16384, "--table-size", 16,
                      status=STRICT_STATUS) as recording:
            recording.process.send_signal(signal.SIGSTOP)
            run("pl-threads", 300, 16)
            recording.process.send_signal(signal.SIGCONT)

        report = recording.report()
        whole, idle, unattributed = (report["balance"][part][FAULTS]
                                     for part in ("total", "idle", "unattributed"))
        note(f"{unattributed} of {whole} faults unattributed")
        self.assertGreater(report["lost"]["task_records"], 0)
        self.assertGreater(report["lost"]["unattributed_slices"], 0)
        self.assertGreater(unattributed, 0)
        self.assertGreaterEqual(unattributed + total(select(report["rows"], comm="short")), 4800)
        self.assertEqual(total(report["rows"]) + idle + unattributed, whole)
        self.assertIn("lost", recording.stderr)

    def test_stat_fails_on_a_loss_only_if_strict(self):
        for strict, status in ([], 0), (["--strict"], STRICT_STATUS):
            result = perfledger("stat", *strict, "--table-size", 16, "--", "sh", "-c",
                                "kill -STOP $PPID; pl-threads 60 1; kill -CONT $PPID", check=False)
            self.assertEqual(result.returncode, status, result.stderr)
            self.assertRegex(result.stdout, "(?s)lost: .*table")

    def test_full_disk_keeps_what_was_committed(self):
        os.mkdir("small")
        run("mount", "-t", "tmpfs", "-o", "size=4M", "none", "small")
        self.addCleanup(run, "umount", "small")
        with Recorder("-a", "--no-maps", "-I", 50, path="small/run.db", status=1) as recording:
            run(*steps("thread name=early touch=300 end"))
            recording.next_interval()
            with open("small/ballast", "wb", buffering=0) as ballast:
                while recording.process.poll() is None:
                    with contextlib.suppress(OSError):
                        ballast.write(bytes(1 << 20))
                    run("pl-threads", 20, 1)
        self.assertRegex(recording.stderr, r"\A.*small/run.db.*(full|space).*\n\Z")
        self.assertFaults(300, select(recording.rows(), comm="early"))
        self.assertTrue(recording.report()["lost"]["ended_abruptly"])


class Unloading(Case):
    """selftests/run fails a program during which the kernel logged a warning."""

    def unload(self):
        wait_until(lambda: Path("/sys/module/perfledger/refcnt").read_text() == "0\n",
                   "the module is unused")
        run("rmmod", "perfledger")
        self.addCleanup(run, "insmod", os.environ["PERFLEDGER_KO"])
        self.assertFalse(Path("/sys/module/perfledger").exists())

    def mount_hung_files(self):
        os.mkdir("hung")
        server = self.enterContext(subprocess.Popen(["pl-hungfs", "hung"], stdout=subprocess.PIPE))
        self.addCleanup(server.kill)
        self.assertEqual(server.stdout.readline(), b"mounted\n")
        self.addCleanup(run, "umount", "--lazy", "hung")
        return server

    def test_after_the_collector_is_killed(self):
        with Recorder("-a", "-I", 100, status=-signal.SIGKILL) as recording:
            run(*steps("thread name=early touch=300 end"))
            recording.next_interval()
            self.assertNotEqual(run("rmmod", "perfledger", check=False).returncode, 0)
            recording.process.kill()
            recording.process.wait()
        self.unload()
        note("rmmod succeeded after kill -9")
        self.assertFaults(300, select(recording.rows(), comm="early"))
        self.assertTrue(recording.report()["lost"]["ended_abruptly"])

    def test_file_whose_reads_hang(self):
        server = self.mount_hung_files()
        later = write_elf("later", build_id_note(b"read by the collector"), in_segment=False)
        with Recorder("-a", "-I", 100) as recording:
            run("pl-map", "hung/file")
            self.assertEqual(server.stdout.readline(), b"read\n")
            run("pl-map", later)
            recording.next_interval()
        self.unload()

        hung = only(recording.maps(), path=str(self.directory / "hung/file"))
        self.assertEqual((hung["build_id"], hung["status"]), (None, "timed-out"))
        self.assertEqual(only(recording.maps(), path=str(later))["build_id"], readelf_id(later))
        self.assertEqual(recording.report()["lost"]["files"], 1)

    def test_collector_killed_while_a_read_hangs(self):
        server = self.mount_hung_files()
        with Recorder("-a", status=-signal.SIGKILL) as recording:
            run("pl-map", "hung/file")
            self.assertEqual(server.stdout.readline(), b"read\n")
            recording.process.kill()
            self.unload()
            server.kill()
            recording.process.wait()
