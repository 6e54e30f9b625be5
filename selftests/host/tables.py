# SPDX-License-Identifier: GPL-2.0
"""Tables fit their width, and report -e picks their columns."""

import os
import re
import unicodedata
from unittest import mock

from host_cli import SAMPLED, SECOND, RecordingCase

DEFAULT_EVENTS = ["cpu-clock", "page-faults", "context-switches", "cpu-migrations"]
PATH = "/system.slice/docker-" + "0123456789abcdef" * 4 + ".scope/の終わり"
FUNCTION = "std::vector<" + "std::pair<int, long>, " * 20 + "int>::push_back"


def width(line):
    return sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line)


class Tables(RecordingCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ)).pop("COLUMNS", None)

    def record(self, events, values, path="perfledger.db"):
        s = self.builder(path, events, **SAMPLED)
        s.cgroup(1, 0, "/")
        s.cgroup(2, 1, PATH)
        s.thread(1, "fifteen-letters", tid=4000000)
        s.counts(1, 2, 3 * SECOND, *values)
        library = s.binary("/lib/libwith-a-rather-long-name.so.1.2.3")
        s.samples(1, 2, [s.location(library, FUNCTION + "_caller", 0x2000),
                         s.location(library, FUNCTION, source="/a/stl_vector.h", line=1234)], 9999)
        s.commit()
        s.close()

    def table(self, *args, columns=100):
        """Returns the output, after checking the lines that are not sentences."""
        text = self.perfledger(*args).stdout
        for line in text.splitlines():
            if "  " in line:
                self.assertLessEqual(width(line), columns, text)
        return text

    def test_every_view_fits_with_its_name_in_sight(self):
        self.record(DEFAULT_EVENTS, [3 * SECOND, 1234567, 114, 7])
        both = ["perfledger.db"] * 2
        for args, name in (
                (["report"], "の終わり"), (["report", "--intervals"], "の終わり"),
                (["report", "--by", "thread"], "fifteen-letters"),
                (["report", "--by", "process"], "fifteen-letters"),
                (["report", "--by", "symbol"], "::push_back"),
                (["report", "--by", "symbol", "--callers", "2"], "back_caller"),
                (["report", "--by", "line"], "h:1234"),
                (["diff", *both, "--by", "symbol"], "::push_back"),
                (["diff", *both, "--by", "cgroup"], "の終わり")):
            with self.subTest(args):
                text = self.table(*args)
                self.assertIn(name, text)
                self.assertIn("see --wide", text)
                self.assertLessEqual(text.count("[idle]"), 1, "it is one block")
        self.assertRegex(self.table("report"), r"3,000.00 .*1,234,567 .* 114 .* 7 .* 3.00 ")
        self.assertIn(FUNCTION, self.perfledger("report", "--by", "symbol", "--wide").stdout)
        self.assertEqual(self.csv("report")[1]["cgroup"], PATH)
        os.environ["COLUMNS"] = "80"
        self.assertIn("1,234,567", self.table("report", columns=80))

    def test_more_amounts_than_fit_come_in_blocks(self):
        events = [f"some-event-{i}" for i in range(9)]
        self.record(events, [10**9 + i for i in range(9)])
        text = self.table("report", "--by", "comm")
        self.assertEqual(re.findall(r"some-event-\d", text), events)
        self.assertEqual([amount for line in text.splitlines() if "fifteen-letters" in line
                          for amount in re.findall(r"1,000,000,00(\d)", line)], list("012345678"))

    def test_many_events_are_listed_without_the_zeros(self):
        events = [f"syscalls:sys_enter_call{i}" for i in range(358)]
        self.record(events, [1000 * i * (i % 100 == 7) for i in range(358)])
        text = self.table("report", "--by", "process")
        self.assertRegex(text, r"\Apid 4000000  fifteen-letters\n")
        text = self.table("report", "--by", "process", "-e", "*call?,*call1??")
        self.assertEqual(re.findall(r"([\d,]+)  syscalls:sys_enter_(\w+)", text),
                         [("7,000", "call7"), ("107,000", "call107")] * 3)
        self.assertIn("amounts of 0 are left out", text)

    def test_picking_columns(self):
        self.record([*DEFAULT_EVENTS, "cpu/a=1,b=2/"], [3 * SECOND, 5, 114, 7, 8])
        picked = ["report", "--by", "comm", "-e", "Page-Faults,cpu/a=1,b=2/", "-e", "cpus_used"]
        self.assertEqual(self.perfledger(*picked, "--wide").stdout.split("\n")[0].split(),
                         ["page-faults", "cpu/a=1,b=2/", "cpus_used", "comm", "cgroup"])
        [row] = self.json(*picked, "--metric", "x=2 * cpu\\-migrations")["rows"]
        self.assertEqual((row["counts"], row["metrics"]),
                         ({"page-faults": 5, "cpu/a=1,b=2/": 8}, {"x": 14, "cpus_used": 3}))
        self.assertRefused(["report", "-e", "page-fautls"], "did you mean 'page-faults'", status=2)
        self.assertRefused(["report", "-e", "page-faults,"], "no event or metric ''", status=2)
        self.assertRefused(["report", "-e", "x", "--by", "symbol"], "columns of counts", status=2)

    def test_a_rate_says_which_seconds_it_is_for(self):
        self.record(DEFAULT_EVENTS, [3 * SECOND, 5, 114, 7])
        self.assertRegex(self.table("report", "-e", "context*"),
                         r"(?s)114 +0 +38.00 .*'per_sec' is for each second on a CPU")
        self.assertNotIn("on a CPU", self.table("report", "-e", "page-faults"))
