# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""A run ends even if its command does not, and says what became of the command."""

import os
import pty
import select
import signal
import subprocess
from pathlib import Path

from guest_cli import PATIENCE, Case, Recorder, Recording, record, wait_until

DEAF = 'trap "" TERM INT; sleep infinity & echo $!; wait'


def is_alive(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


class Commands(Case):
    def test_one_that_ignores_the_signal_is_killed_with_its_children(self):
        with Recorder("--no-maps", "--", "sh", "-c", DEAF, status=128 + signal.SIGKILL) as recorder:
            child = int(recorder.process.stdout.readline())
            recorder.process.terminate()
            recorder.process.wait(PATIENCE)
        self.assertRegex(recorder.stderr, "sh did not exit within 5 s of SIGTERM.* killed")
        wait_until(lambda: not is_alive(child), "the command's child is gone")
        self.assertNothingLost(recorder.report())

    def test_duration_ends_one_that_ignores_sigterm(self):
        recording = record("--no-maps", "--duration", 0.3, "--", "sleep", "infinity",
                           timeout=PATIENCE,
                           preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN))
        self.assertRegex(recording.result.stderr, "sleep did not exit.* killed")

    def test_one_that_stops_is_reported_and_then_resumed(self):
        with Recorder("--no-maps", "--", "sh", "-c", 'trap "exit 7" TERM; kill -STOP $$',
                      status=7) as recorder:
            self.assertTrue(select.select([recorder.process.stderr], [], [], PATIENCE)[0])
            self.assertRegex(recorder.process.stderr.readline(), "sh was stopped.*kill -CONT")
            recorder.process.terminate()
            recorder.process.wait(PATIENCE)
        self.assertIn("sh was resumed, and ended with status 7", recorder.stderr)

    def test_one_that_outlives_ctrl_c_is_left_running(self):
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, its_end)
        # The hangup that follows the collector's exit must not end the command either.
        script = 'trap "" INT HUP; echo $$; exec sleep infinity >&- 2>&-'
        process = self.enterContext(subprocess.Popen(
            ["setsid", "--ctty", "perfledger", "record", "--no-maps", "sh", "-c", script],
            stdin=its_end, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        pid = int(process.stdout.readline())
        self.addCleanup(os.kill, pid, signal.SIGKILL)
        os.write(terminal, b"\x03")
        self.assertIn(f"left running as process {pid}", process.communicate(timeout=PATIENCE)[1])
        self.assertEqual(process.returncode, 128 + signal.SIGINT)
        self.assertTrue(is_alive(pid))
        self.assertNothingLost(Recording("perfledger.db").report())
