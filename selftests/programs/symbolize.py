# SPDX-License-Identifier: GPL-2.0
"""Debian's own stripped binaries get their names, also after the fact."""

import json
import os
import shutil
from pathlib import Path

from guest_cli import Case, note, perfledger, record, run

SORT = "seq 100000 | sort -g >/dev/null"


def libc_rows(path):
    listing = json.loads(perfledger("report", "--by=symbol", "--format=json", path).stdout)
    return [row for row in listing["rows"] if row["binary"] == "libc.so.6"]


class Symbolize(Case):
    def test_libc_is_named_from_its_debug_package(self):
        recording = record("-F", 499, "--", "sh", "-c", SORT, path="live.db")
        run("unshare", "--mount", "sh", "-ec", "mount -t tmpfs none /usr/lib/debug;"
            f"perfledger record -F 499 -o late.db -- sh -c '{SORT}'")
        before = libc_rows("late.db")
        unnamed = [row for row in before if row["why_unnamed"] == "stripped"]
        self.assertGreater(len(unnamed), 3)

        note(perfledger("symbolize", "late.db").stdout.replace("\n", "; "))
        after = libc_rows("late.db")
        self.assertEqual([row for row in after if row["why_unnamed"]], [])
        # The unwind tables had told the same functions apart.
        self.assertEqual(sorted(row["samples"] for row in after if "@plt" not in row["symbol"]),
                         sorted(row["samples"] for row in before if "@plt" not in row["symbol"]))
        self.assertTrue(after[0]["source"])
        names = {row["symbol"] for row in libc_rows(recording.path)}
        self.assertIn(after[0]["symbol"], names)
        self.assertEqual([name for name in names if name.startswith("__GI_")], [])

    def test_a_container_runtime_has_a_name(self):
        os.makedirs("rootfs/bin")
        shutil.copy(shutil.which("pl-jit"), "rootfs/bin")
        run("crun", "spec")
        config = json.loads(Path("config.json").read_text())
        config["process"].update(terminal=False, args=["/bin/pl-jit", "map", "1000"])
        config["mounts"].append(dict(destination="/tmp", type="tmpfs", source="tmpfs"))
        config["mounts"] += [dict(destination=path, type="bind", source=path, options=["rbind"])
                             for path in ("/lib", "/lib64")]
        config["linux"].pop("resources", None)
        Path("config.json").write_text(json.dumps(config))
        recording = record("-F", 999, "-g", "--", "crun", "run", "names")
        self.assertEqual({row["binary"] for row in recording.rows("binary")} & {"", "[nameless]"},
                         set())
        self.assertIn("generated", {row["symbol"] for row in recording.rows("symbol")})
