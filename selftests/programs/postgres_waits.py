# SPDX-License-Identifier: GPL-2.0
"""The recipe of docs/waits.md: on a slow disk, PostgreSQL waits for the WAL flush and its lock."""

import collections
import os
import shutil
from pathlib import Path

from guest_cli import Case, note, perfledger, record, run

BIN = next(Path("/usr/lib/postgresql").glob("*/bin"))
DISK_BYTES, DELAY_MS = 128 << 20, 100


def postgres(program, *arguments, **options):
    return run(BIN / program, *arguments, user="nobody", **options)


class Postgres(Case):
    def slow_disk(self):
        """Returns a directory on a device whose writes a later call slows down."""
        run("modprobe", "-a", "loop", "dm-delay", "ext4")
        with open("disk", "wb") as disk:
            disk.truncate(DISK_BYTES)
        self.loop = run("losetup", "--find", "--show", "disk").stdout.strip()
        self.addCleanup(run, "losetup", "-d", self.loop)
        run("dmsetup", "create", "slow", "--noudevsync", "--table", self.table(0))
        self.addCleanup(run, "dmsetup", "remove", "--noudevsync", "slow")
        run("dmsetup", "mknodes")
        run("mkfs.ext4", "-q", "/dev/mapper/slow")
        os.mkdir("mount")
        run("mount", "/dev/mapper/slow", "mount")
        self.addCleanup(run, "umount", "mount")
        shutil.chown("mount", "nobody")
        return self.directory / "mount"

    def table(self, delay):
        return f"0 {DISK_BYTES // 512} delay {self.loop} 0 0 {self.loop} 0 {delay}"

    def test_the_top_stacks_are_the_flush_and_its_lock(self):
        disk, here = self.slow_disk(), self.directory
        shutil.chown(here, "nobody")
        postgres("initdb", "-N", "-D", "data", "--waldir", disk / "wal", "--locale=C")
        postgres("pg_ctl", "-D", "data", "-l", "log", "-t", 300, "start", "-o",
                 f"-k {here} -c listen_addresses= -c autovacuum=off")
        self.addCleanup(postgres, "pg_ctl", "-D", "data", "-m", "immediate", "stop")
        postgres("psql", "-h", here, "postgres", "-c", "CREATE TABLE t(x int)")
        Path("insert.sql").write_text("INSERT INTO t VALUES (1);\n")
        run("dmsetup", "reload", "slow", "--table", self.table(DELAY_MS))
        run("dmsetup", "resume", "--noudevsync", "slow")

        server = Path("data/postmaster.pid").read_text().split()[0]
        recording = record("--waits", "-g", "-F", 49, "-p", server,
                           BIN / "pgbench", "-h", here, "-U",
                           "nobody", "-n", "-f", "insert.sql", "-c", 4, "-t", 40, "postgres")
        backends = [row["pid"] for row in recording.rows("process")
                    if recording.sql("SELECT 1 FROM tasks WHERE pid = ? AND origin = 'forked'",
                                     row["pid"])]
        only_backends = ["--waits", "-p", ",".join(map(str, backends))]
        for line in perfledger("report", recording.path, *only_backends, "--callers", 12,
                               "--limit", 3).stdout.splitlines():
            note(line)

        stacks = collections.Counter()
        for line in perfledger("export", recording.path, *only_backends, "--format",
                               "folded").stdout.splitlines():
            stack, time = line.rsplit(" ", 1)
            stacks[stack] += int(time)
        top = stacks.most_common(3)
        for stack, time in top:
            note(f"{time / stacks.total():.1%} {stack}")
        self.assertRegex(top[0][0], "XLogFlush;LWLockAcquireOrWait;")
        self.assertTrue(any("XLogFlush;" in stack and "fdatasync" in stack for stack, _ in top))
        flushing = sum(time for stack, time in stacks.items() if "XLogFlush;" in stack)
        self.assertGreater(flushing, stacks.total() / 2)
