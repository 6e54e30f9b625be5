# SPDX-License-Identifier: GPL-2.0
"""The recipe of docs/waits.md: a throttled Redis, and one with a noisy neighbour."""

import contextlib
import subprocess

from guest_cli import CGROUP_ROOT, Case, cgroup, note, only, perfledger, record, run, wait_until

SOCKET = "redis.sock"


@contextlib.contextmanager
def running(group, cpu, *command):
    script = 'echo 0 > "$0/cgroup.procs" && exec "$@"'
    with subprocess.Popen(["sh", "-c", script, group, "taskset", "-c", str(cpu), *command],
                          stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


class Redis(Case):
    def setUp(self):
        super().setUp()
        (CGROUP_ROOT / "cgroup.subtree_control").write_text("+cpu")
        self.service = self.enterContext(cgroup("redis"))
        self.enterContext(running(self.service, 0, "redis-server", "--port", "0", "--save", "",
                                  "--unixsocket", SOCKET))
        wait_until(lambda: "PONG" in run("redis-cli", "-s", SOCKET, "ping", check=False).stdout,
                   "Redis answers")
        self.enterContext(running(self.enterContext(cgroup("clients")), 1, "redis-benchmark", "-s",
                                  SOCKET, "-q", "-l", "-t", "set", "-c", "20", "-P", "16"))

    def measure(self):
        """The service's row, and who delayed it most."""
        recording = record("--waits", "--no-maps", "-G", "/redis", "--duration", 5)
        for options in ["--by", "cgroup"], ["--delays"], ["--wakers", "-c", "redis-server"]:
            for line in perfledger("report", recording.path, *options).stdout.splitlines():
                note(line)
        row = only(recording.rows("cgroup"), cgroup="/redis")
        self.assertTrue(recording.report("cgroup")["balance"]["waits"]["exact"])
        return row, recording.listing("report", "--delays")["rows"][0]

    def test_a_quota_shows_as_throttling_beside_an_idle_cpu(self):
        (self.service / "cpu.max").write_text("10000 100000")
        row, worst = self.measure()
        self.assertGreater(row["waits"]["runnable_ns"], 2 * row["on_cpu_ns"])
        self.assertGreater(row["waits"]["throttled_ns"], row["on_cpu_ns"])
        self.assertEqual(worst["by"]["kind"], "idle")

    def test_a_neighbour_is_named_and_nothing_is_throttled(self):
        batch = self.enterContext(cgroup("batch"))
        (batch / "cpu.weight").write_text("400")
        self.enterContext(running(batch, 0, "sha256sum", "/dev/zero"))
        row, worst = self.measure()
        self.assertGreater(row["waits"]["runnable_ns"], row["on_cpu_ns"])
        self.assertFalse(row["waits"]["throttled_ns"])
        self.assertEqual(worst["by"]["cgroup"], "/batch")
        self.assertGreater(worst["share"], 0.5)
