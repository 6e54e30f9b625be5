# SPDX-License-Identifier: GPL-2.0
"""Progress on a terminal, while a long recording is read."""

import pty
import re
import subprocess

from host_cli import PERFLEDGER, RecordingCase

CGROUPS, INTERVALS = 10000, 50


class Progress(RecordingCase):
    def on_terminal(self, *args):
        """What the command writes to stderr."""
        ours, theirs = pty.openpty()
        with open(ours, "rb") as terminal, open(theirs, "wb", buffering=0) as stderr:
            subprocess.run([PERFLEDGER, *args], stdout=subprocess.DEVNULL, stderr=stderr,
                           check=True)
            stderr.write(b"\n")
            return terminal.readline().decode().removesuffix("\r\n")

    def test_each_long_pass_counts_up_and_is_erased(self):
        s = self.builder(counters=["page-faults"], mode="cgroups")
        s.cgroup(1, 0, "/")
        for id in range(2, CGROUPS + 1):
            s.cgroup(id, 1, f"/{id}")
        rows = "".join(f"counts\t0\t{id}\t1\t1\n" for id in range(1, CGROUPS + 1))
        for _ in range(INTERVALS):
            s.lines.append(rows)
            s.total = [CGROUPS, CGROUPS]
            s.commit()
        s.close()

        self.assertEqual(self.on_terminal("report", "--time", ",10"), "")
        # It reads the whole, and then each interval.
        *passes, rest = re.split(r"\r {12,}\r", self.on_terminal("export", "--format", "trace"))
        self.assertEqual(len(passes), 2)
        self.assertRegex(rest, r"\Aperfledger: cgroups left out")
        for text in passes:
            self.assertRegex(text, r"\A(\rreading: \d+%){3,}\Z")
            shown = [int(percent) for percent in re.findall(r"\d+", text)]
            self.assertEqual(shown, sorted(set(shown)))
