# SPDX-License-Identifier: GPL-2.0
"""Selecting times and cgroups in a page, its address, its keys, and its kinds of stacks."""

import json
import random
import re
import shlex
from pathlib import Path

from browser import BrowserCase
from host_cli import IDLE, SAMPLED, SECOND, STRIPPED, UNATTRIBUTED, WAITS
from selenium.webdriver.common.keys import Keys

MS = 10**6
CGROUPS = [(1, 0, "/"), (2, 1, "/a"), (3, 2, "/a/deep"), (4, 1, "/ab"), (5, 1, "/b c")]
COUNTERS = ["page-faults", ("cycles", 0, 0), ("instructions", 0, 0), ("cpu-clock", 0, 1),
            ("branches", 1, 0), ("cpu-clock", 1, 1)]
METRICS = [
    {"MetricName": "mixed", "MetricExpr": "branches / cycles", "ScaleUnit": "100%",
     "MetricThreshold": "mixed > 1 | ipc < 0.5 & cycles > 0"},
    {"MetricName": "odd",
     "MetricExpr": "(min(cycles, branches) % 7 - max(1, duration_time) if "
                   "(cycles > 9e5 ^ branches < 9e5) else d_ratio(-1, cycles))"}]
# 2026-12-26 14:03:20 UTC
CLOCK = 1798293800 * SECOND


class Selection(BrowserCase):
    def random(self):
        """Has multiplexed events, losses, recursion, inlined code and code without symbols."""
        rng, s = random.Random(1), self.builder(counters=COUNTERS, **SAMPLED)
        for cgroup in CGROUPS:
            s.cgroup(*cgroup)
        for id in range(1, 7):
            s.thread(id, f"job{id % 3}", pid=100 + (id - 1 | 1), process=id - 1 | 1)
        lib = s.binary("/lib/libz.so", status=STRIPPED)
        places = ["main", "parse", "parse_int", "emit", s.location(lib, None),
                  s.location(s.binary("/lib/libc.so"), "read")]
        for interval in range(8):
            for id in rng.sample(range(1, 7), 4):
                cgroup, time = rng.randint(1, 5), rng.randint(1, 200 * MS)
                ran = rng.choice([0, time, time // 3]), rng.choice([time, time // 2])
                counts = [rng.randint(1, 10**6) for _ in range(4)]
                s.counts(id, cgroup, time, counts[0], *[n * bool(ran[0]) for n in counts[1:3]],
                         ran[0], counts[3], ran[1])
                for _ in range(5):
                    s.samples(id, cgroup, rng.choices(places, k=rng.randint(1, 5)),
                              rng.randint(1, 50), period=rng.randint(MS, 2 * MS))
            s.balance(IDLE, SECOND, 0, 5, 5, SECOND, 1, SECOND)
            if interval == 3:
                s.balance(UNATTRIBUTED, MS, 7, 0, 0, 0, 0, 0)
                s.loss("unattributed_slices", 1, cpu=0)
            s.commit()
        s.close()
        Path("metrics.json").write_text(json.dumps(METRICS))
        return ["report", "--metrics-file", "metrics.json", "-M", "mixed,odd"]

    def tables(self):
        tables = {}
        for heading, tabs in (("Counts", ["cgroups", "threads", "processes", "comms"]),
                              ("Profile", ["symbols", "binaries"])):
            for tab in tabs:
                self.each("header button", f"e.textContent == '{tab}' && e.click()")
                tables[tab] = self.table(heading)
        return tables

    def status(self):
        return self.each("[role=status]")[0]

    def test_a_selection_has_the_numbers_of_a_report(self):
        report = self.random()
        lacking = {"called by", "hottest line", "build id", "path"}
        for start, end, cgroup, options in ((0.27, 0.55, "/a", "--time 2,5 -G /a"),
                                            (0.8, 0.8, None, "--time 6,7"),
                                            (0.99, 0.15, "/b c", "--time 1,8 -G '/b c'")):
            self.open(*report)
            self.drag(self.find("svg"), start, end)
            if cgroup:
                self.find(".path", cgroup).click()
            self.assertIn(f"as with {options}", self.status())
            self.assertEqual("was lost" in self.status(), cgroup is not None)
            self.browser.refresh()
            tables, frames = self.tables(), self.frames()
            self.assertEqual(self.each(".stale"), [])

            self.open(*report, *shlex.split(options))
            self.assertEqual(frames, self.frames())
            for tab, rows in self.tables().items():
                self.assertEqual(tables[tab], [[cell for cell in row if cell[0] not in lacking]
                                               for row in rows], tab)
            self.assertEqual(
                [dict(row)["page-faults"] for row in tables["threads"] if dict(row)["tid"]],
                [f"{row['counts']['page-faults']:,}" for row in
                 self.json("report", "--by", "thread", *shlex.split(options))["rows"]])

    def test_the_address_has_the_whole_view(self):
        def view():
            return self.each("body", "e.innerText"), self.frames(), self.each("input, select",
                                                                              "e.value")

        self.open(*self.random())
        views = [view()]
        for step in (lambda: self.drag(self.find("svg"), 0.3, 0.7),
                     lambda: self.find("td button", "deep").click(),
                     lambda: self.choose("show", "ipc"),
                     lambda: self.choose("group by", "nothing"),
                     lambda: self.find(".flame div", "parse").click(),
                     lambda: self.find("[placeholder='find functions']").send_keys("e&m #t"),
                     lambda: self.find("header button", "threads").click(),
                     lambda: self.find("th button", "cycles").click()):
            step()
            self.tip(self.find("h1"))
            views.append(view())
            self.assertNotEqual(views[-1], views[-2])
        link = self.browser.current_url
        for earlier in reversed(views[:-1]):
            self.browser.back()
            self.assertEqual(view(), earlier)
        self.visit(link)
        self.assertEqual(view(), views[-1])

        page = link.partition("#")[0]
        for state, said in (("time=99,", "nothing was recorded then"), ("time=x", "two numbers"),
                            ("cgroup=/a/d&zoom=1e9&counts=<b>&counts-sort=-", "no")):
            self.visit(f"{page}#{state}")
            self.assertIn(said, self.status())
            self.assertEqual(self.frames(), [("all", 100)])

    def test_a_table_that_cannot_follow_says_so(self):
        self.open(*self.random(), "--by", "line")
        self.find(".path", "/a").click()
        self.assertRegex(*self.each(".stale"), "not narrowed.*again with -G /a$")

    def simple(self, **meta):
        s = self.builder(**SAMPLED, **meta)
        s.cgroup(1, 0, "/")
        s.thread(1, "db")
        s.clock(CLOCK)
        for i in range(4):
            s.counts(1, 1, 100 * MS * (i + 1), 0, 0)
            s.samples(1, 1, ["main", "ab"[i % 2]], i + 1)
            if i == 1:
                s.clock(CLOCK - 3599 * SECOND)
            s.commit()
        return s

    def test_keys_reach_bars_and_frames(self):
        self.simple().close()
        self.open("report")
        self.find("[name=axis]").send_keys(Keys.TAB * 2)
        self.assertEqual(self.press(Keys.RIGHT), ["/", "1.000 s to 2.000 s", "CPUs: 0.2"])
        self.assertEqual(self.each("svg", "e.ariaValueText"), ["1.000 s to 2.000 s; CPUs: 0.2"])
        self.press(Keys.SHIFT, Keys.RIGHT)
        self.press(Keys.ENTER)
        self.assertIn("--time 1,3", self.status())
        self.find("[name=match]").send_keys(Keys.TAB)
        self.assertEqual(self.press(Keys.DOWN * 3),
                         ["a", "app", "3 ms, 60.00% of the selection", "3 ms in itself"])
        self.assertEqual(self.press(Keys.RIGHT, Keys.ENTER)[0], "b")
        self.assertEqual(self.frames(), [(name, 100) for name in ("all", "b", "db", "main")])
        self.assertRegex(self.each("[role=tree]", "document.getElementById(e.getAttribute("
                                   "'aria-activedescendant')).ariaLabel")[0], "^b; app; 2 ms")
        self.assertEqual(self.press(Keys.UP)[0], "main")
        self.press(Keys.ESCAPE)
        self.assertIn(("a", 60), self.frames())

    def test_the_axis_shows_the_clock_across_a_step(self):
        self.simple().close()
        self.open("report")
        self.choose("axis", "UTC")
        self.assertEqual([self.tip(self.find("svg"), at)[1] for at in (0.1, 0.9)],
                         ["2026-12-26 14:03:20.000 to 14:03:21.000 UTC",
                          "2026-12-26 13:03:23.000 to 13:03:24.000 UTC"])
        ticks = self.each(".axis span")
        self.assertEqual((ticks[0], ticks[-1]), ("14:03:20.000", "13:03:24.000"))

    def test_waits_inlined_code_and_incomplete_stacks(self):
        s = self.simple(wait_stacks=1)
        app = s.binary("/bin/app")
        s.samples(1, 1, [s.location(app, "outer", inlined=[("inner", "a.h", 1)])], 10,
                  end="cut-size")
        s.samples(1, 1, ["main", "sleep"], 2, period=40 * MS, profile=WAITS)
        s.commit()
        s.close()
        self.open("report")
        self.assertEqual(self.each(".flame .inlined"), ["inner"])
        self.assertEqual(self.each(".flame .incomplete", "e.style.width"), ["50%"])
        self.find("header button", "off-CPU").click()
        self.assertEqual(self.frames(), [(name, 100) for name in ("all", "db", "main", "sleep")])
        self.find("header button", "wall clock").click()
        self.assertEqual(self.tip(self.find(".flame div", "main"))[2:],
                         ["90 ms, 90.00% of all", "0 ms in itself",
                          "10 ms on a CPU, 80 ms waiting"])
        self.find("[name=time]").send_keys("4,", Keys.ENTER)
        self.assertEqual({("sleep", 89), ("inner", 11)} - set(self.frames()), set())
        self.assertEqual(self.column("symbol"), ["outer"])
        self.find("header button", "symbols off-CPU").click()
        self.assertEqual(self.column("symbol"), ["sleep"])

    def test_only_narrow_frames_are_pruned(self):
        rng, s = random.Random(2), self.builder(**SAMPLED)
        s.cgroup(1, 0, "/")
        s.thread(1, "db")
        s.counts(1, 1, SECOND, SECOND, 0)
        places = [s.location(s.binary("/bin/app"), f"f{i}") for i in range(50)]
        for _ in range(120):
            s.samples(1, 1, ["main", *rng.choices(places, k=1000)], 1)
        s.samples(1, 1, ["main", *["deep"] * 20, "hot"], 80)
        s.commit()
        s.close()
        self.open("report")
        [kept] = re.findall(r"the widest (\d+) frames; 60% of", "".join(self.each(".notes p")))
        self.assertLessEqual(int(kept), 100000)
        self.assertEqual({("hot", 40), ("main", 100)} - set(self.frames()), set())
        whole = [dict(row) for row in self.table("Profile")]
        self.find("[name=time]").send_keys("0,", Keys.ENTER)
        selected = [dict(row) for row in self.table("Profile")]
        self.assertEqual([row["samples"] for row in selected], [row["samples"] for row in whole])
        self.assertEqual(selected[0]["total"], "≥ 40.0%")
