# SPDX-License-Identifier: GPL-2.0
"""top and record's status line, live in a real terminal."""

import os
import signal
from pathlib import Path

import ktap
from guest_cli import STARTUP_FAULTS, Case, Recording, cgroup, run, steps, wait_until
from terminal import Terminal

PAGES = 3000


class Watching(Case):
    def top(self, *arguments):
        return self.enterContext(
            Terminal("env", f"TMPDIR={self.directory}", "perfledger", "top", *arguments))

    def test_top_counts_a_process_that_has_gone(self):
        with cgroup("watched") as path:
            top = self.top("-I", 200, "-e", "page-faults", "-G", "/watched")
            top.expect(r"interval \d+ of \d+, live")
            run(*steps(f"join={path} touch={PAGES}"))
        top.expect(r"watched \(removed\) +[\d.,]+ +3,\d{3}", "a")
        row = top.expect(r"in /watched\n[\s\S]*^ *\d+ +pl-steps +[\d.,]+ +([\d,]+)",
                         "Down", "Enter")
        self.assertWithin(PAGES, PAGES + STARTUP_FAULTS, int(row[1].replace(",", "")))
        top.expect("lost: nothing; balance: exact")
        top.expect(r"\Aexit 0 echo$", "q")
        self.assertEqual(os.listdir(), [])

    @ktap.kernels("6.12")
    def test_top_shows_functions(self):
        top = self.top("-F", 49, "--by", "comm,symbol", "-c", "dd")
        top.expect(r"interval \d+ of \d+, live")
        run("timeout", 3, "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", check=False)
        top.expect(r"^dd +\[kernel\] +\w*(zero|clear|stos)\w* +[\d.]+%", "a")
        top.expect(r"\Aexit 0 echo$", "q")

    def test_a_killed_top_leaves_nothing(self):
        top = self.top("-I", 200)
        top.expect("live")
        shell = top.tmux("display-message", "-p", "#{pane_pid}").strip()
        os.kill(int(Path(f"/proc/{shell}/task/{shell}/children").read_text()), signal.SIGKILL)
        wait_until(lambda: not os.listdir(), "the collector has removed its files")

    def test_top_gives_the_collectors_error(self):
        self.top("-e", "page-fautls").expect(r"\Aperfledger: .*page-fautls[\s\S]*exit [12] echo")
        self.assertEqual(os.listdir(), [])

    def test_the_status_line_holds_nothing_up(self):
        terminal = self.enterContext(Terminal("perfledger", "record", "-a", "--no-maps", "-I", 100))
        terminal.expect(r"\Arecording: [\d.]+ s, \d+ threads, .* MiB; Ctrl-C stops\n\n")
        recording = Recording("perfledger.db")
        terminal.tmux("send-keys", "C-s")
        wanted = recording.intervals() + 5
        wait_until(lambda: recording.intervals() >= wanted, "it records on a stopped terminal")
        terminal.expect(r"\Aperfledger: wrote perfledger.db: .* mappings\nexit 0", "C-q", "C-c")
