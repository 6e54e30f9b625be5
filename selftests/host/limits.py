# SPDX-License-Identifier: GPL-2.0
"""A verb that meets a ulimit or a closed pipe names the cause, or gives the right result."""

import os
import signal
import subprocess

from host_cli import BUILD, SAMPLED, RecordingCase

# The sanitizer reserves terabytes of address space, so these tests use the plain build.
PROGRAM = str(BUILD / "perfledger")
VERBS = [["report", "--by", "thread", "--limit", "all"], ["report", "--by", "symbol"],
         ["report", "--by", "thread", "--format", "json"], ["report", "--format", "html"],
         ["export"], ["export", "--format", "trace"], ["maps"],
         ["diff", "perfledger.db", "perfledger.db"]]
MIB = 1 << 20


def run(arguments, limit="--core=0", **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run(["prlimit", limit, PROGRAM, *arguments], timeout=300, **streams)


class Limits(RecordingCase):
    def setUp(self):
        super().setUp()
        s = self.builder(**SAMPLED)
        s.cgroup(1, 0, "/")
        for id in range(1, 2000):
            s.thread(id, f"worker-{id}")
            s.counts(id, 1, 1000, 1000, id)
            s.samples(id, 1, ["main", f"work_{id}"], 3)
        s.loss("task_records", 1)
        s.commit()
        s.close()

    def test_address_space(self):
        # Below this, the dynamic loader or a library's constructor fails before main() runs.
        least = next(size for size in range(8 * MIB, 1024 * MIB, MIB // 2)
                     if not run(["version"], f"--as={size}").returncode)
        failures = 0
        for verb in VERBS:
            whole = run(verb)
            for size in range(least, 1024 * MIB, MIB // 2):
                result = run(verb, f"--as={size}")
                if (result.returncode, result.stdout) == (whole.returncode, whole.stdout):
                    break
                self.assertEqual(result.returncode, 1, (verb, size, result.stderr))
                self.assertRegex(result.stderr, rb"(?m)^perfledger: out of memory.*\n\Z")
                failures += 1
        self.assertGreater(failures, len(VERBS))

    def test_file_size(self):
        for verb in *VERBS, ["--help"], ["report", "--help"]:
            with self.subTest(verb), open("output", "w") as output:
                result = run(verb, "--fsize=10", stdout=output)
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, rb"(?m)^perfledger: .*File too large\n\Z")

    def closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        return writer

    def test_nobody_reads_its_messages(self):
        for verb in ["report", "--format", "csv"], ["export"], ["report", "none.db"], ["reprot"]:
            with self.subTest(verb):
                heard, unheard = run(verb), run(verb, stderr=self.closed_pipe())
                self.assertTrue(heard.stderr)
                self.assertEqual((unheard.returncode, unheard.stdout),
                                 (heard.returncode, heard.stdout))

    def test_nobody_reads_its_output(self):
        result = run(["report"], stdout=self.closed_pipe())
        self.assertEqual((result.returncode, result.stderr), (-signal.SIGPIPE, b""))
