# SPDX-License-Identifier: GPL-2.0
"""A guest dies with no chance to sync, and the next one reads what reached its disk."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

VM = Path(__file__).resolve().parents[2] / "scripts/vm"
GUEST_FAILED = 125

PREPARE = "mkdir -p /media; modprobe loop"
# The image and "seen" are the host's files. "unsynced" shows that the page cache really was lost.
RECORD = """
truncate -s 64M image
mkfs.ext4 -q image
mount -o loop image /media
perfledger record -aq -I 20 -o /media/run.db &
count() { sqlite3 -readonly /media/run.db 'SELECT max(interval) + 0 FROM balance' 2>/dev/null; }
until count >seen && [ "0$(cat seen)" -ge 10 ]; do kill -0 $!; sleep 0.1; done
echo data >/media/unsynced
echo b >/proc/sysrq-trigger
"""
REPORT = """
mount -o loop image /media
test ! -s /media/unsynced
perfledger report --format json /media/run.db
test "$(sqlite3 /media/run.db 'PRAGMA integrity_check')" = ok
"""


class PowerCut(unittest.TestCase):
    def test_committed_intervals_survive(self):
        directory = self.enterContext(tempfile.TemporaryDirectory())
        cut, after = (subprocess.run([VM, "--", "sh", "-ec", PREPARE + script],
                                     cwd=directory, capture_output=True, text=True)
                      for script in (RECORD, REPORT))
        self.assertEqual(cut.returncode, GUEST_FAILED, cut.stderr)
        self.assertIn("without reporting a status", cut.stderr)
        self.assertEqual(after.returncode, 0, after.stderr)

        report, seen = json.loads(after.stdout), int(Path(directory, "seen").read_text())
        print(f"# {seen} intervals seen before the cut, {report['time']['intervals']} after it")
        self.assertGreaterEqual(report["time"]["intervals"], seen)
        self.assertTrue(report["lost"]["ended_abruptly"])
        self.assertTrue(report["balance"]["exact"])
