# SPDX-License-Identifier: GPL-2.0
"""make install into a staging directory, and the man pages and completion that it puts there."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


def make(stage, *arguments):
    # The flags of a make that runs the tests are not for this one.
    return run("make", "-s", "-C", TOP, f"DESTDIR={stage}", "PREFIX=/opt/pl", "KDIR=/nonexistent",
               *arguments, env=os.environ | {"MAKEFLAGS": ""})


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.stage = Path(cls.enterClassContext(tempfile.TemporaryDirectory(suffix=" a")))
        cls.result = make(cls.stage, "install")
        cls.prefix = cls.stage / "opt/pl"
        cls.program = cls.prefix / "bin/perfledger"
        cls.verbs = re.findall(r"^  (\w+) ", run(cls.program, "--help").stdout, re.M)

    def options(self, verb):
        text = run(self.program, verb, "--help").stdout
        return re.findall(r"^  (?:-., |    )(--\S+)", text, re.M)

    def complete(self, line):
        script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _perfledger "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
        file = self.prefix / "share/bash-completion/completions/perfledger"
        return run("bash", "-c", script, file, self.program, *line.split(" ")).stdout.split()

    def test_layout(self):
        self.assertLessEqual({"include/linux/perfledger.h", "share/doc/perfledger/install.md",
                              "share/perfledger/perfledger.yaml"}, files(self.prefix))
        self.assertEqual(len(files(self.stage)), len(files(self.prefix)))
        self.assertIn("ExecStart=/opt/pl/bin/perfledger record",
                      (self.prefix / "lib/systemd/system/perfledger.service").read_text())
        self.assertRegex(self.result.stderr, "module was NOT installed.*make install-module")

    def test_uninstall_removes_ours_alone(self):
        stage = Path(self.enterContext(tempfile.TemporaryDirectory()))
        make(stage, "install")
        (stage / "opt/pl/share/man/man1/perf.1").touch()
        make(stage, "uninstall")
        self.assertEqual(files(stage), {"opt/pl/share/man/man1/perf.1"})

    def test_each_verb_has_a_page_with_all_of_its_help(self):
        def render(name):
            result = run("groff", "-ww", "-t", "-man", "-Tascii", "-P-cbou", "-rLL=1000n",
                         self.prefix / f"share/man/man1/{name}.1")
            self.assertEqual(result.stderr, "", name)
            return " ".join(result.stdout.split())

        self.assertIn("record", self.verbs)
        overview = render("perfledger")
        for verb in self.verbs:
            self.assertIn(f"perfledger-{verb}(1)", overview)
            page = render(f"perfledger-{verb}")
            for line in run(self.program, verb, "--help").stdout.splitlines():
                self.assertIn(" ".join(line.removeprefix("usage:").rstrip(":").split()), page)

    def test_completion_of_verbs_and_options(self):
        self.assertEqual(self.complete(""), self.verbs)
        self.assertEqual(self.complete("help doc"), ["doctor"])
        self.assertEqual(self.complete("--v"), ["--version"])
        for verb in self.verbs:
            self.assertEqual(self.complete(f"{verb} -"), self.options(verb))
        self.assertEqual(self.complete("record -a --rot"), ["--rotate"])

    def test_completion_of_arguments(self):
        self.assertEqual(self.complete("doctor --format "), ["table", "csv", "json"])
        self.assertEqual(self.complete("maps --format = j"), ["json"])
        self.assertEqual(self.complete("maps --limit "), ["all"])
        self.assertEqual(self.complete("record -e cs,page-f"), ["cs,page-faults"])
        self.assertEqual(self.complete("diff --by comm,sy"), ["comm,symbol", "comm,symoff"])
        self.assertEqual(self.complete("record -o "), [])
        self.assertIn("sha256sum", self.complete("stat -- sha25"))
        self.assertEqual(self.complete("stat -- ls --"), [])
        self.assertEqual(self.complete("nonsense -"), [])
