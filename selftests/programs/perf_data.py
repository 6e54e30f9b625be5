# SPDX-License-Identifier: GPL-2.0
"""AutoFDO and BOLT read export --format perf."""

import re
from pathlib import Path

from guest_cli import Case, note, record, run

SOURCE = """#define SPIN(name, turns) __attribute__((noinline)) void name(void) \\
    { for (volatile long i = 0; i < turns; i++); }
SPIN(hot, 90000000)
SPIN(cold, 10000000)
int main(void) { hot(); cold(); return 0; }
"""


class Optimizers(Case):
    def record(self, flags):
        """Returns our samples of each function of the program."""
        Path("app.c").write_text(SOURCE)
        run("gcc", "-O1", "-gdwarf-4", "-Wl,--emit-relocs", *flags, "-o", "app", "app.c")
        rows = record("-F", 499, "-g", "--", "./app").rows("symbol")
        ours = {row["symbol"]: row["samples"] for row in rows
                if row["binary"] == "app" and row["samples"]}
        self.assertEqual(next(iter(ours)), "hot")
        return ours

    def export(self, *options):
        run("sh", "-c", 'perfledger export --format perf "$@" run.db > perf.data', "sh", *options)

    def check(self, flags):
        ours = self.record(flags)
        self.export()
        # Debian 13 builds create_llvm_prof without LLVM. create_gcov has the same reader.
        said = run("create_gcov", "--use_lbr=false", "--profile", "perf.data", "--binary", "app",
                   "--gcov", "app.gcov").stderr
        autofdo = {name: int(count) for name, count in
                   re.findall(r"(?m)^(\w+) total:(\d+)", run("dump_gcov", "app.gcov").stdout)}
        note(f"ours {ours}; AutoFDO {autofdo}")
        self.assertEqual(max(autofdo, key=autofdo.get), "hot", said)
        self.assertEqual(autofdo["hot"], ours["hot"])

        self.export("--no-callers")
        run("/usr/lib/llvm-19/bin/perf2bolt", "-nl", "-p", "perf.data", "-o", "app.fdata", "app")
        bolt = {}
        for name, count in re.findall(r"(?m)^1 (\w+)\S* \w+ (\d+)$", Path("app.fdata").read_text()):
            bolt[name] = bolt.get(name, 0) + int(count)
        note(f"BOLT {bolt}")
        self.assertEqual((bolt["hot"], bolt["cold"]), (ours["hot"], ours["cold"]))

    def test_a_position_independent_program(self):
        self.check(["-fPIE", "-pie"])

    def test_a_program_with_fixed_addresses(self):
        self.check(["-no-pie"])
