# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""Arguments and exit statuses, from the kernel to the report."""

import subprocess
from pathlib import Path

from guest_cli import FAULTS, Case, Recording, only, perfledger, record, select


class Processes(Case):
    def test_a_tree_of_short_programs(self):
        odd = b"a \"b\"\n<i>\xff"
        subprocess.run([b"perfledger", b"record", b"-q", b"-o", b"run.db", b"--", b"sh", b"-c",
                        b'/bin/true "$0"; /bin/false; sh -c "kill -9 \\$\\$"; /bin/true $1; exit 0',
                        odd, b"x" * 9000], check=True, stderr=subprocess.DEVNULL)
        report = Recording("run.db").report("tree")
        root, *children = report["rows"]
        self.assertEqual(root["subtree"][FAULTS], report["balance"]["rows"][FAULTS])
        self.assertEqual([row["parent_id"] for row in children], [root["process_id"]] * 4)
        self.assertEqual(only(children, comm="true", argv_cut=0)["argv"],
                         ["/bin/true", "a \"b\"\n<i>\\xff"])
        self.assertEqual(only(children, argv_cut=9011 - 8192)["argv"], ["/bin/true", "x" * 8182])
        self.assertEqual(only(children, exit_code=1)["comm"], "false")
        self.assertEqual(only(children, signal=9)["argv"], ["sh", "-c", "kill -9 $$"])
        self.assertNothingLost(report)

    def test_a_running_process_has_its_arguments(self):
        with subprocess.Popen(["sh", "-c", "echo; while :; do :; done", "a-name"],
                              stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            try:
                rows = record("-p", child.pid, "--duration", "0.3").rows("process")
            finally:
                child.kill()
        self.assertEqual([row["argv"] for row in select(rows, running=True)], [child.args])

    def test_no_argv_keeps_secrets_out_of_the_file(self):
        for options in [], ["--no-argv"]:
            perfledger("record", "-a", "-o", "run.db", *options, "--", "/bin/true", "hunter2")
            self.assertEqual(b"hunter2" in Path("run.db").read_bytes(), not options)
        self.assertEqual(only(Recording("run.db").rows("process"), comm="true")["exit_code"], 0)
