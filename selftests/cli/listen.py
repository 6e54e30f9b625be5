# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""record --listen, against known workloads."""

import os

from guest_cli import (FAULTS, STARTUP_FAULTS, Case, Recording, cgroup, only, perfledger, run,
                       select, steps, total, wait_until)
from scraper import Listener, faults, value


def touch(path, pages):
    run(*steps(), f"join={path}", f"touch={pages}")


class Listen(Case):
    def counted(self, listener, pages, **labels):
        wait_until(lambda: faults(listener.scrape(), **labels) >= pages, f"{labels} has {pages}")
        samples = listener.scrape()
        self.assertWithin(pages, pages + STARTUP_FAULTS, faults(samples, **labels))
        return samples

    def test_without_a_file(self):
        name = os.fsdecode(b'a"b\\ \xff.service')
        with Listener("-I", 200) as listener:
            self.assertEqual(listener.url.hostname, "127.0.0.1")
            # A service that restarts gets a new cgroup, but keeps its time series.
            for pages in 1000, 2000:
                with cgroup(name) as path:
                    touch(path, pages)
            samples = self.counted(listener, 3000, cgroup=r'/a"b\ \xff.service',
                                   unit=r'a"b\ \xff.service')

            def balance(kind):
                return value(samples, "balance_events_total", kind=kind, event=FAULTS)

            self.assertEqual(faults(samples) + balance("idle"), balance("total"))
            self.assertEqual(only(samples, name="lost_total", kind="cgroup_records")["value"], 0)
            self.assertEqual([listener.request(line)[0] for line in ("GET /", "PUT /metrics")],
                             [404, 405])
            second = perfledger("record", "--listen", listener.url.port, check=False)
            self.assertRegex(second.stderr, "cannot listen on .*in use")
        self.assertEqual(os.listdir(), [])
        self.assertRegex(listener.farewell, r"stopped serving: [\d.]+ s\n$")

    def test_the_cap_and_aging_out_across_rotated_files(self):
        with cgroup("top") as top, Listener("-G", "top", "-I", 200, "-e", FAULTS, "--no-maps", "-o",
                                            "run.db", "--rotate", "1s", "--max-series", 5,
                                            "--age-out", 0) as listener:
            for name in "first", "second":
                (top / name).mkdir()
            touch(top / "first", 1000)
            self.counted(listener, 1000, cgroup="/top/first")
            touch(top / "second", 2000)
            self.counted(listener, 2000, cgroup="[overflow]")

            parts = len(list(self.directory.glob("run-*.db")))
            wait_until(lambda: len(list(self.directory.glob("run-*.db"))) > parts, "it rotates")
            self.assertEqual(value(listener.scrape(), "cgroups"), 1)
            (top / "first").rmdir()
            wait_until(lambda: not select(listener.scrape(), cgroup="/top/first"), "it ages out")
            touch(top / "second", 500)
            self.counted(listener, 500, cgroup="/top/second")

    def test_the_file_has_the_same_counts(self):
        with cgroup("job") as path, Listener("-I", 200, "-o", "run.db", "--no-maps") as listener:
            touch(path, 1000)
            self.counted(listener, 1000, cgroup="/job")
            served = faults(listener.catch_up(), cgroup="/job")
        self.assertEqual(served, total(select(Recording("run.db").rows("cgroup"), cgroup="/job")))
