# SPDX-License-Identifier: GPL-2.0
"""scripts/vm passes on what a command did, and fails when the guest does."""

import subprocess
import tempfile
import unittest
from pathlib import Path

VM = Path(__file__).resolve().parents[2] / "scripts/vm"
GUEST_FAILED = 125


def vm(*args, cwd=None):
    return subprocess.run([VM, "--no-module", *args], cwd=cwd, capture_output=True)


class Vm(unittest.TestCase):
    def test_arguments_output_status_and_directory(self):
        arguments = [b"", b"a b", b"'\"$HOME`x`\\", b"two\nlines\r\n", b"*", b"--cpus", b"\xff\x01"]
        script = r'printf "%s\0" "$@"; echo oh >&2; pwd >where; sleep 999 & exit 42'
        with tempfile.TemporaryDirectory(prefix="a b,c'") as directory:
            result = vm("--", "sh", "-c", script, "sh", *arguments, cwd=directory)
            self.assertEqual(result.returncode, 42, result.stderr)
            self.assertEqual(Path(directory, "where").read_text(),
                             f"{Path(directory).resolve()}\n")
        self.assertEqual(result.stdout, b"".join(argument + b"\0" for argument in arguments))
        self.assertTrue(result.stderr.endswith(b"oh\n"), result.stderr)

    def test_hang_fails(self):
        result = vm("--timeout", "2", "--", "sleep", "999")
        self.assertEqual(result.returncode, GUEST_FAILED)
        self.assertIn(b"hung", result.stderr)

    def test_warning_fails_even_with_a_quiet_console(self):
        result = vm("--", "sh", "-c", "dmesg -n1; echo '<4>WARNING: from a test' >/dev/kmsg")
        self.assertEqual(result.returncode, GUEST_FAILED)
        self.assertIn(b"WARNING: from a test", result.stderr)

    def test_guest_that_stops_early_fails(self):
        result = vm("--", "busybox", "reboot", "-f")
        self.assertEqual(result.returncode, GUEST_FAILED)
        self.assertIn(b"without reporting a status", result.stderr)

    def test_bad_options_are_named(self):
        for option, value in ("--kernel", "2.6"), ("--cpus", "0"), ("--memory", "lots"):
            result = vm(option, value, "--", "true")
            self.assertEqual(result.returncode, GUEST_FAILED)
            self.assertIn(f"'{value}'".encode(), result.stderr)
