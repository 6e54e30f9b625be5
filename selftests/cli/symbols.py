# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""Names that only a live run can find, and what finding them costs the workload."""

import collections
import os
import shutil
import subprocess
import time
from pathlib import Path

from guest_cli import Case, Recorder, perfledger, record, run, wait_until

IN_CONTAINER = ["unshare", "--pid", "--fork", "--mount-proc", "sh", "-ec"]


def samples(recording, binary):
    sums = collections.Counter()
    for row in recording.rows("symbol"):
        if row["binary"] == binary:
            sums[row["why_unnamed"] or row["symbol"]] += row["samples"]
    return sums


def live_samples(recorder, binary):
    recorder.listings.clear()
    return samples(recorder, binary)


def helper(recorder, comm):
    pid = recorder.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [int(child) for child in children
            if Path(f"/proc/{child}/comm").read_text() == comm + "\n"]


class Symbols(Case):
    def test_code_in_a_sparse_memfd_is_named_and_no_loss(self):
        recording = record("--strict", "-F", 199, "--", "pl-jit", "memfd", 200)
        self.assertEqual(set(samples(recording, "[jit]")), {"generated"})
        self.assertNothingLost(record("--strict", "--", "pl-jit", "memfd", 0).report())

    def test_a_map_written_at_exit_in_a_container_that_is_gone(self):
        recording = record("-F", 199, "--", *IN_CONTAINER,
                           "mount -t tmpfs none /tmp; pl-jit memfd 2000")
        self.assertEqual(set(samples(recording, "[jit]")), {"generated"})

    def test_a_map_from_before_the_clock_was_set_forward(self):
        self.addCleanup(lambda: time.clock_settime(time.CLOCK_REALTIME, time.time() - 3600))
        recording = record("-F", 199, "-I", "60s", "--", "sh", "-c",
                           "pl-jit map 200; date -s '+1 hour'")
        self.assertEqual(set(samples(recording, "[jit]")), {"generated"})

    def test_a_deleted_jitdump_names_each_function_that_had_the_address(self):
        recording = record("--strict", "-F", 199, "-I", 100, "--", "pl-jit", "dump", 1000)
        self.assertEqual(set(samples(recording, "[jit]")), {"first", "second"})

    def test_moved_code_has_the_file_s_names_only_if_it_has_its_bytes(self):
        with Recorder("-F", 199, "-I", 200, "--", "pl-jit", "moved", 10**6,
                      status=130) as recorder:
            wait_until(lambda: live_samples(recorder, "pl-jit")["spin"], "it is named")
        recording = record("-F", 199, "--", "pl-jit", "altered", 1500, path="altered.db")
        self.assertNotIn("spin", samples(recording, "pl-jit"))
        self.assertEqual(set(samples(recording, "[jit]")), {"no-jit-map"})

    def test_a_debug_file_that_only_the_container_has(self):
        program = shutil.which("pl-jit")
        os.makedirs("root/app")
        run("objcopy", "--only-keep-debug", program, "root/app/jit.debug")
        run("objcopy", "--strip-all", program, "root/app/jit")
        for name in "usr", "tmp", "old":
            os.mkdir(f"root/{name}")
        for name in "lib", "lib64":
            os.symlink(f"usr/{name}", f"root/{name}")
        script = ("mount --bind root root; mount --bind /usr root/usr; cd root;"
                  "pivot_root . old; exec /app/jit map 1000")
        recording = record("-F", 199, "-g", "--", "unshare", "--mount", "sh", "-ec", script)
        self.assertIn(("main",), recording.sql(
            "SELECT symbol FROM code WHERE binary = '/app/jit' AND line"))

    def test_symbols_wait_for_idle_time_and_helpers_have_names(self):
        def statuses():
            return recorder.sql("SELECT DISTINCT resolved FROM locations JOIN binaries b"
                                " ON b.id = binary WHERE path LIKE '%/pl-jit'")

        spinners = [self.enterContext(subprocess.Popen(["taskset", "-c", str(cpu), "pl-jit", "map",
                                                        str(10**6)]))
                    for cpu in os.sched_getaffinity(0)]
        for spinner in spinners:
            self.addCleanup(spinner.kill)
        with Recorder("-a", "-F", 99, "-g", "-I", 200) as recorder:
            wait_until(statuses, "it has samples")
            recorder.next_interval()
            self.assertEqual(statuses(), [(0,)])
            for spinner in spinners:
                spinner.kill()
            wait_until(lambda: statuses() == [(1,)], "they are looked up")
            self.assertTrue(helper(recorder, "perfledger-read"))
            policies = map(os.sched_getscheduler, helper(recorder, "perfledger-symb"))
            self.assertIn(os.SCHED_IDLE, policies)

    def test_the_footer_has_the_cpu_time_of_the_collector_and_its_helpers(self):
        script = "sleep 1; echo $PPID; dd if=/dev/zero of=/dev/null count=20000"
        recording = record("-a", "-F", 199, "--", "sh", "-c", script)
        pid = int(recording.result.stdout)
        own = [row for row in recording.rows("process")
               if row["pid"] == pid or row["comm"].startswith("perfledger-")]
        self.assertGreater(len(own), 1)
        # The counts end before the collector does.
        self.assertGreater(recording.report()["collector_cpu_ns"],
                           sum(row["on_cpu_ns"] for row in own))
        self.assertRegex(perfledger("report", recording.path).stdout,
                         r"overhead: perfledger itself used [\d.]+ ms")
