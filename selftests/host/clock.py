# SPDX-License-Identifier: GPL-2.0
"""Finds intervals by the wall clock, in directories of rotated files that span restarts."""

import datetime
import os
import resource
import unittest.mock
from pathlib import Path

from host_cli import PERFLEDGER, SAMPLED, SECOND, START, RecordingCase, faults
from terminal import Terminal

HOUR = 3600 * SECOND
SPIKE = 90000


def at(text):
    """Nanoseconds since the epoch, for a time in UTC on 26 December 2026."""
    return int(datetime.datetime.fromisoformat(f"2026-12-26T{text}+00:00").timestamp()) * SECOND


class Service(RecordingCase):
    def setUp(self):
        super().setUp()
        self.enterContext(unittest.mock.patch.dict(os.environ, TZ="UTC"))
        os.mkdir("logs")
        self.runs = 0
        self.paths = []

    def record(self, clock, parts, comm="web", now=START, boot="a", spike=None, steps={},
               length=10, output="run", **meta):
        """A run whose thread 1 takes a fault a second. `steps` maps its seconds to clock steps."""
        self.runs += 1
        meta = dict(run_id=f"run {self.runs}", run_order=self.runs, boot_id=boot,
                    start_monotonic_ns=now, start_realtime_ns=clock, **SAMPLED, **meta)
        for part in range(parts):
            time = datetime.datetime.fromtimestamp(clock // SECOND, datetime.timezone.utc)
            self.paths.append(f"logs/{output}-{time:%Y%m%dT%H%M%S}.{self.runs:06}Z.db")
            b = self.builder(self.paths[-1], part=part + 1, **meta)
            b.now = now
            b.cgroup(1, 0, "/")
            b.cgroup(7, 1, f"/{boot}")
            b.thread(1, comm)
            for second in range(part * length, (part + 1) * length):
                b.counts(1, 7, 1000, 1000, SPIKE if clock == spike else 1, *b.total[3:])
                b.samples(1, 7, ["main", "spike" if clock == spike else comm], 1)
                clock += steps.get(second, 0)
                b.clock(clock)
                b.commit()
                clock += SECOND
            now = b.now
            b.close()

    def seconds(self, time, path="logs"):
        report = self.json("report", path, "--time", time)["time"]
        return report["start"], report["end"]


class Restarts(Service):
    def setUp(self):
        super().setUp()
        self.record(at("14:01:00"), 3, "first")
        self.record(at("14:02:00"), 1, "second", now=START + 60 * SECOND)
        self.record(at("14:03:00"), 6, "third", now=20 * SECOND, boot="b", spike=at("14:03:20"))

    def test_a_spike_is_found_by_the_clock(self):
        for time in ["14:03:20", "2026-12-26T14:03:20Z", "2026-12-26 15:03:20+01:00",
                     "20261226T140320Z", " 2026-12-26t14:03:20.5z\r\n", "14:03:20,14:03:21",
                     "9:03:20 -0500", "140,141"]:
            with self.subTest(time):
                report = self.json("report", "logs", "--by", "comm", "--time", time, "--strict")
                self.assertEqual(faults(report, "comm"), [("third", SPIKE)])
                self.assertEqual(report["time"]["start"], 140)
                self.assertEqual(report["time"]["start_clock"], "2026-12-26T14:03:20.000000+00:00")
        for paths in [["logs/run.db"], ["logs/run"], self.paths[::-1]]:
            rows = self.json("report", *paths, "--by", "symbol", "--time", "14:03:20")["rows"]
            self.assertEqual([row["symbol"] for row in rows if row["samples"]], ["spike"])
        folded = self.perfledger("export", "logs", "--format", "folded", "--time", "14:03:20")
        self.assertRegex(folded.stdout, r"\A.*main;spike \d+\n\Z")

    def test_kinds_of_range(self):
        for time, expected in {"14:02": (60, 70), "14:01:25,14:03:01": (25, 121),
                               "14:03:50,": (170, 180), ",14:01:02": (0, 2), ",15:00": (0, 180),
                               "13:00,": (0, 180), "2026-12-26": (0, 180), "last 5s": (175, 180),
                               "The last minute": (120, 180), "last 10 minutes": (0, 180)}.items():
            with self.subTest(time):
                self.assertEqual(self.seconds(time), expected)
        os.environ["TZ"] = "JST-9"
        self.assertEqual(self.seconds("23:02"), (60, 70))

    def test_runs_stay_apart_and_gaps_are_stated(self):
        report = self.json("report", "logs", "--by", "thread", "--strict", status=1)
        self.assertCountEqual(faults(report, "comm", "cgroup"),
                              [("first", "/a", 30), ("second", "/a", 10),
                               ("third", "/b", SPIKE + 59)])
        self.assertEqual(report["lost"]["unrecorded"], [dict(start=30, end=60, restart=True),
                                                        dict(start=70, end=120, restart=True)])
        self.assertEqual(report["time"]["duration_ns"], 100 * SECOND)
        self.assertCountEqual(faults(self.json("report", "logs"), "cgroup"),
                              [("/", 0), ("/a", 40), ("/", 0), ("/b", SPIKE + 59)])
        self.assertIn("a restart left a gap from 30.000 s (2026-12-26 14:01:30.000) to 60.000 s",
                      self.perfledger("report", "logs").stdout)
        self.assertRefused(["report", "logs", "--time", "14:02:30"], "gap from 70.000 s .* 120.000")

    def test_intervals_and_top_show_the_clock(self):
        for by in "comm", "symbol":
            args = "report", "logs", "--intervals", "--by", by, "--clock", "--time", "140,141"
            self.assertRegex(self.perfledger(*args).stdout, r"(?m)^14:03:20\.000 +141\.000 ")
            self.assertEqual(self.csv(*args)[0]["end_clock"], "2026-12-26T14:03:21.000000+00:00")
        with Terminal(PERFLEDGER, "top", "logs") as top:
            top.expect("interval 1 of 100.* from 2026-12-26 14:01:00")
            top.expect("interval 2 of 100.* from 2026-12-26 14:01:01", "]")

    def test_only_the_needed_parts_are_opened(self):
        for path in self.paths[1:5]:
            Path(path).write_text("overwritten")
        for time, expected in {"14:03:25": (145, 146), "145,146": (145, 146),
                               "last 15s": (165, 180)}.items():
            self.assertEqual(self.seconds(time), expected)
        self.assertRefused(["report", "logs"], "not a recording")

    def test_a_file_that_keep_removed(self):
        os.unlink(self.paths[0])
        report = self.json("report", *self.paths, "--by", "comm")
        self.assertIn(("first", 20), faults(report, "comm"))
        self.assertEqual(report["lost"]["removed_parts"], 1)
        self.assertRefused(["report", self.paths[0]], "No such file")
        # To a reader, a dangling link is a file that goes after the directory was listed.
        os.symlink("gone", self.paths[0])
        self.assertIn(("first", 20), faults(self.json("report", "logs", "--by", "comm"), "comm"))

    def test_more_files_than_descriptors(self):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        self.perfledger("report", "logs",
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (8, hard)))


class Trouble(Service):
    def test_clock_set_forward(self):
        self.record(at("14:00:00"), 2, steps={4: HOUR}, spike=at("15:00:07"))
        self.assertEqual(faults(self.json("report", "logs", "--by", "comm", "--time", "15:00:07")),
                         [(SPIKE,)])
        self.assertEqual(self.seconds("14:00:02"), (2, 3))
        report = self.json("report", "logs", "--strict", "--intervals", "--clock", "--by", "comm")
        self.assertEqual([row["start_clock"][11:19] for row in report["rows"][3:7]],
                         ["14:00:03", "14:00:04", "15:00:05", "15:00:06"])
        self.assertEqual(report["lost"]["clock_steps"], [dict(start=4, end=5, seconds=3600)])
        self.assertRefused(["report", "logs", "--time", "14:30"], "nothing was recorded then")

    def test_clock_set_back(self):
        self.record(at("14:00:00"), 8, steps={45: -33 * SECOND})
        self.assertEqual(self.seconds("14:00:05"), (5, 6))
        self.assertEqual(self.seconds("last 3s"), (77, 80))
        self.assertRefused(["report", "logs", "--time", "14:00:22"],
                           "set back.* 22.001,22.999 or 55.001,55.999")
        self.assertIn("the clock went back by 33.000 s", self.perfledger("report", "logs").stdout)

    def test_midnight_and_several_days(self):
        self.record(at("23:59:55"), 1)
        self.assertEqual(self.seconds("23:59:58,0:00:02"), (3, 7))
        self.record(at("23:59:55") + 24 * HOUR, 1, now=START + 24 * HOUR)
        self.assertEqual(self.seconds("23:59:58"), (86403, 86404))
        self.assertEqual(self.seconds("2026-12-26T23:59:58"), (3, 4))

    def test_runs_that_cannot_be_summed(self):
        self.record(at("14:00:00"), 1)
        self.record(at("14:01:00"), 1, now=START + 60 * SECOND,
                    counters=("cpu-clock", "page-faults", "cs"))
        self.assertRefused(["report", "logs"], "different events.* before or after .*T14:01:00")
        self.assertEqual(self.seconds("14:01,"), (60, 70))
        self.record(at("14:01:05"), 1, now=START + 65 * SECOND, output="other")
        self.assertRefused(["report", "logs"], "several outputs.*logs/other.db or logs/run.db")
        self.assertRefused(["report", *self.paths[1:]], "at the same time")

    def test_mistakes(self):
        for time, pattern in {"25:00": "00:00:00 to 23:59:59", "2026-02-30": "not a date",
                              "14:03,5": "'5' is not a time", "last": "needs a length",
                              "last 3 weeks": "needs a length", "noon": "not a range",
                              "2026-12-26,2026-12-25": "does not end after",
                              "14:03,14:03": "does not end after"}.items():
            with self.subTest(time):
                self.assertRefused(["report", "--time", time], pattern, status=2)
        b = self.builder()
        b.commit()
        b.close()
        self.assertRefused(["report", "--time", "14:03"], "does not say what the clock showed")
