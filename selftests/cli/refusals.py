# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""Each error is one line with its cause and its fix, and leaves earlier recordings intact."""

import os
import shutil
from pathlib import Path

from guest_cli import Case, only, perfledger, record, run, scratch_directory

NOBODY = 65534


class Refusals(Case):
    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(scratch_directory())
        cls.earlier = record("--no-maps", "--", "true")

    def setUp(self):
        super().setUp()
        shutil.copy(self.earlier.path, "perfledger.db")
        Path("perfledger.db.old").write_text("older")
        for path in ".", "perfledger.db":
            os.chown(path, NOBODY, NOBODY)

    def files(self):
        return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    def refused(self, arguments, *phrases, command=("touch", "ran"), prefix=(), **options):
        before = self.files()
        result = run(*prefix, "perfledger", *arguments.split(), *command, check=False, **options)
        self.assertGreater(result.returncode, 0)
        self.assertEqual((result.stdout, result.stderr.count("\n")), ("", 1), result.stderr)
        for phrase in phrases:
            self.assertRegex(result.stderr, phrase)
        self.assertEqual(self.files(), before)
        return result

    def test_module_not_loaded(self):
        run("rmmod", "perfledger")
        self.addCleanup(run, "insmod", os.environ["PERFLEDGER_KO"])
        self.refused("record", "not loaded", "insmod|modprobe")
        self.refused("stat", "not loaded", "insmod|modprobe")
        # Reading needs neither the module nor root.
        self.assertIn("true", perfledger("report", "--by", "comm", user=NOBODY).stdout)

    def test_no_privilege(self):
        self.refused("record", "root|sudo|CAP_PERFMON", user=NOBODY)

    def test_another_pid_namespace(self):
        self.refused("record", "namespace", prefix=["unshare", "--pid", "--fork"])

    def test_another_network_namespace(self):
        self.refused("record", "network namespace", "host", prefix=["unshare", "--net"])

    def test_unknown_event(self):
        self.refused("record -e page-fualts", "page-fualts", "page-faults")

    def test_unsupported_event(self):
        if perfledger("stat", "-e", "branch-misses", "true", check=False).returncode == 0:
            self.skipTest("this guest's PMU has the event")
        self.refused("record -e branch-misses", "branch-misses", "support|PMU")

    def test_unwritable_output(self):
        self.refused("record -o missing/run.db", "missing/run.db", "No such file|does not exist")
        os.mkdir("directory")
        self.refused("record -o directory", "directory")
        run("mount", "-t", "tmpfs", "-o", "ro", "none", "directory")
        self.addCleanup(run, "umount", "directory")
        self.refused("record -o directory/run.db", "directory/run.db", "[Rr]ead-only")

    def test_command_that_cannot_run(self):
        result = self.refused("record", "no-such-command", command=["no-such-command"])
        self.assertEqual(result.returncode, 127)
        result = self.refused("record", "/etc/passwd", command=["/etc/passwd"])
        self.assertEqual(result.returncode, 126)

    def test_target_that_is_not_there(self):
        self.refused("record -p 4194000", "4194000")
        # A cgroup may be made later, so it gets only a warning.
        self.assertRegex(perfledger("record", "-G", "no/such/cgroup", "true").stderr,
                         "warning: .*no/such/cgroup")

    def test_bad_values(self):
        for option in "-I 0", "--duration soon", "--table-size 1", "--queue-size 1", "-p x":
            self.refused(f"record {option}", option.split()[0])

    def test_file_that_is_no_recording(self):
        for verb in "report", "maps":
            self.refused(f"{verb} perfledger.db.old", r"perfledger\.db\.old", "recording",
                         command=())
        self.assertEqual(only(self.earlier.rows())["comm"], "true")
