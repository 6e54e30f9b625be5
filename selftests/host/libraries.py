# SPDX-License-Identifier: GPL-2.0
"""The program starts without its optional libraries, and each feature says what it is missing."""

import json
import os
import re
import subprocess
from pathlib import Path

from host_cli import BUILD, RecordingCase

TOP = Path(__file__).resolve().parents[2]
PROGRAM = str(BUILD / "perfledger")
OPTIONAL = ["libpfm.so.4", "libncursesw.so.6", "libprotobuf-c.so.1", "libZydis.so.4.0",
            "libZydis.so.4.1", "libmicrohttpd.so.12", "libdebuginfod.so.1"]


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


class Libraries(RecordingCase):
    def setUp(self):
        super().setUp()
        s = self.builder()
        s.cgroup(1, 0, "/")
        s.thread(1, "one")
        s.counts(1, 1, 1000, 1000, 10)
        s.commit()
        s.close()

    def without_optional(self, *arguments, status=0, **environment):
        """The loader finds an empty file first, and gives up."""
        Path("hidden").mkdir(exist_ok=True)
        for name in OPTIONAL:
            Path("hidden", name).touch()
        result = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True,
                                env={"LD_LIBRARY_PATH": os.path.abspath("hidden"), **environment})
        self.assertIn(result.returncode, [0, 1] if status is None else [status], result.stderr)
        return result

    def test_what_it_needs_to_start(self):
        needed = re.findall(r"NEEDED.*\[lib(.*)\.so", output("readelf", "-d", PROGRAM))
        self.assertLessEqual(set(needed), {"c", "dw", "elf", "glib-2.0", "json-c", "m", "nl-3",
                                           "nl-genl-3", "sqlite3", "z"})

    def test_reports_need_none_of_them(self):
        for form in "table", "csv", "json", "html":
            self.assertEqual(self.without_optional("report", "--format", form).stdout,
                             output(PROGRAM, "report", "--format", form, env={}))

    def test_each_feature_names_its_library(self):
        for arguments, message in [
                (["export"], "export to pprof needs .*libprotobuf-c.so.1.*; install libprotobuf"),
                (["top", "-i", "perfledger.db"], "top needs .*; install libncursesw6"),
                (["stat", "-e", "L2_RQSTS.MISS", "true"], "unknown event .*; install libpfm4"),
                (["record", "--listen", "127.0.0.1:0"], "--listen: .*; install libmicrohttpd")]:
            self.assertRegex(self.without_optional(*arguments, status=1).stderr,
                             rf"\Aperfledger: {message}.*\n\Z")
        self.assertIn("install libpfm4", self.without_optional("list", "sw").stdout)
        # The unknown metric ends it before it would record.
        self.assertRegex(self.without_optional("record", "-g", "-M", "none", "true", status=2,
                                               DEBUGINFOD_URLS="file:///nonexistent").stderr,
                         "warning: telling moved .*; install libzydis\n"
                         ".*warning: DEBUGINFOD_URLS needs .*; install libdebuginfod1")

    def test_doctor_lists_them(self):
        rows = json.loads(self.without_optional("doctor", "--format=json", status=None).stdout)
        row, = (row for row in rows["rows"] if row["check"] == "libraries")
        self.assertEqual((row["status"], len(re.findall(r"lib\S+, for ", row["finding"]))),
                         ("warn", 6))

    def test_this_build_runs_on_debian_13(self):
        root = output(TOP / "scripts/setup", "root", "amd64").strip()
        there = output("bwrap", "--ro-bind", f"{root}/tree/usr", "/usr", "--symlink", "usr/lib",
                       "/lib", "--symlink", "usr/lib64", "/lib64", "--ro-bind", PROGRAM, "/program",
                       "--bind", ".", "/mnt", "--chdir", "/mnt", "/program", "report",
                       "--format=json")
        self.assertEqual(json.loads(there), self.json("report"))

    def test_the_demo_installs_no_browser(self):
        commands = output("make", "-n", "-C", TOP, "demo", env=os.environ | {"MAKEFLAGS": ""})
        self.assertEqual(re.findall("scripts/setup (.*)", commands), ["vm"])
        # With these in their place, nothing seems installed, and nothing really is.
        Path("bin").mkdir()
        for name, script in (("dpkg-query", "echo installed dpkg"), ("apt-get", ":"),
                             ("sudo", 'exec "$@"')):
            Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
            Path("bin", name).chmod(0o755)
        said = output(TOP / "scripts/setup", "vm", stderr=subprocess.STDOUT,
                      env=os.environ | {"PATH": f"{os.path.abspath('bin')}:{os.environ['PATH']}"})
        self.assertRegex(said, "with apt-get: bubblewrap debian-archive-keyring xz-utils$")
