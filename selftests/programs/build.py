# SPDX-License-Identifier: GPL-2.0
"""A parallel build with make and gcc, of three of this project's files."""

import json
import os
from pathlib import Path

from guest_cli import CLOCK, FAULTS, Case, note, only, perfledger, record, select

SOURCES = ["kmod/build_id.c", "user/base/kinds.c", "selftests/workloads/loop.c"]
MAKEFILE = """
VPATH = /perfledger
all: $(SOURCES:.c=.o)
%.o: %.c
\tgcc -O2 -D_GNU_SOURCE -I/perfledger/user -I/perfledger/selftests -I/perfledger/include/uapi \\
\t  -c -o $(notdir $@) $<
"""


class Build(Case):
    def test_the_tree_names_each_source_file(self):
        Path("Makefile").write_text(MAKEFILE)
        environment = {key: value for key, value in os.environ.items() if key != "MAKEFLAGS"}
        recording = record("--", "make", "-s", "-j2", f"SOURCES={' '.join(SOURCES)}",
                           env=environment)
        table = perfledger("report", "--by", "tree", recording.path).stdout
        for line in table.splitlines():
            note(line)

        report = recording.report("tree")
        root = only(report["rows"], parent_id=None)
        self.assertEqual((root["comm"], root["exit_code"]), ("make", 0))
        for event in CLOCK, FAULTS:
            self.assertEqual(root["subtree"][event], report["balance"]["rows"][event])
        self.assertNothingLost(report)

        trace = json.loads(perfledger("export", "--format", "trace", recording.path).stdout)
        slices = [event for event in trace["traceEvents"] if "command" in event.get("args", {})]
        self.assertEqual(len(slices), len(report["rows"]))
        self.assertEqual(len({event["tid"] for event in slices}), 2)

        for source in SOURCES:
            compiler, = (row for row in select(report["rows"], comm="cc1")
                         if f"/perfledger/{source}" in row["argv"])
            self.assertEqual(only(report["rows"], process_id=compiler["parent_id"])["comm"], "gcc")
            self.assertLess(compiler["elapsed_ns"], root["elapsed_ns"])
            self.assertRegex(table, f"cc1 .*{Path(source).name}")
