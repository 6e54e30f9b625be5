# SPDX-License-Identifier: GPL-2.0
"""What record --listen refuses before it needs the module."""

import subprocess
import unittest

from host_cli import PERFLEDGER


class Refusals(unittest.TestCase):
    def test_usage(self):
        for arguments, message in (
                ("--listen=", "not like 9464"),
                ("--listen 65536", "not like 9464"),
                ("--listen 127.0.0.1", "not like 9464"),
                ("--listen ::1:9464", r"\[::1\]:9464"),
                ("--listen http://localhost:9464", "not like 9464"),
                ("--listen :9464", "9464 for loopback, or 0.0.0.0:9464"),
                ("--listen 0 --rotate 1h", "add -o"),
                ("--listen 0 -F 99", "add -o"),
                ("--listen 0 -o x --repeat 2 true", "drop --repeat"),
                ("-a --max-series 5", "for --listen")):
            result = subprocess.run([PERFLEDGER, "record", *arguments.split()], text=True,
                                    capture_output=True, timeout=60)
            self.assertEqual(result.returncode, 2, arguments)
            self.assertRegex(result.stderr, message)
