# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""The program of "make static" records and reports in a root that has only busybox."""

import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

from elf_file import readelf_id
from guest_cli import Case, only, perfledger, run, select, total

BUILD = Path(os.environ["PERFLEDGER_BUILD"])
# The mounts go away with the namespace.
ENTER = """for dir in proc sys dev; do busybox mount -o rbind /$dir root/$dir || exit; done
           exec busybox chroot root /bin/busybox env -i PATH=/bin TMPDIR=/tmp "$@" """


class Static(Case):
    def setUp(self):
        super().setUp()
        for directory in "bin", "proc", "sys", "dev", "tmp":
            Path("root", directory).mkdir(parents=True)
        for path in (shutil.which("busybox"), BUILD / "static/perfledger",
                     BUILD / "fixtures/busy-static"):
            shutil.copy(path, "root/bin")

    def command(self, *arguments):
        return ["unshare", "--mount", "busybox", "sh", "-c", ENTER, "sh", *arguments]

    def static(self, *arguments, **options):
        return run(*self.command("perfledger", *arguments), **options)

    def json(self, *arguments):
        return json.loads(self.static(*arguments, "--format=json").stdout)

    def test_counts_stacks_and_names(self):
        self.static("record", "-g", "-F", 499, "--", "busybox", "sh", "-c",
                    "busybox dd if=/dev/zero of=/dev/null bs=1M count=1; busy-static; exit")

        report = self.json("report", "--by=process")
        self.assertTrue(report["balance"]["exact"])
        self.assertGreaterEqual(total(select(report["rows"], comm="busybox")), 256)
        self.assertEqual(only(self.json("maps", "--comm=busy-static")["rows"],
                              build_id=readelf_id("root/bin/busy-static"))["prot"], "r-xp")

        profile = self.json("report", "--by=symbol")
        hot = only(profile["rows"], symbol="hot")
        self.assertEqual((hot["callers"][0]["symbol"], Path(hot["source"]).name),
                         ("main", "busy.c"))
        self.assertTrue([row for row in select(profile["rows"], binary="[kernel]")
                         if not row["why_unnamed"]])
        self.assertRegex(self.static("report", "--by=symbol", "--symbol=hot", "--callers=1").stdout,
                         r"(?s)busy-static +hot .*\n.* `-main ")
        self.assertEqual(json.loads(perfledger("report", "root/perfledger.db", "--by=symbol",
                                               "--format=json").stdout), profile)
        self.assertIn(b"busy.c", gzip.decompress(
            subprocess.check_output(self.command("perfledger", "export"))))

    def test_what_it_lacks_is_said(self):
        rows = self.json("doctor")["rows"]
        self.assertEqual(only(rows, check="module")["status"], "ok")
        self.assertRegex(only(rows, check="libraries")["finding"],
                         "^missing: libzydis, .*; libmicrohttpd12, .*; libdebuginfod1, [^;]*$")
        result = self.static("record", "--listen", "127.0.0.1:0", "--duration", 1, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn("serving HTTP needs libmicrohttpd12, which the static", result.stderr)
