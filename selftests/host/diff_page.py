# SPDX-License-Identifier: GPL-2.0
"""diff --format html, in a browser."""

import re

from browser import BrowserCase
from diff_case import DiffCase

HOSTILE = "</script><img src=x onerror=alert(1)>"


class Page(BrowserCase, DiffCase):
    def stacks(self, path, counts):
        """The new build has another id, and runs under another name."""
        s = self.sampling(path, sample_callers=1)
        s.thread(2, path[:3])
        binary = s.binary(f"/bin/{HOSTILE[2:]}", path[:3].encode().hex())
        for stack, count in counts.items():
            s.samples(2, 1, [s.location(binary, name, 0x100 * sum(name.encode()), code_hash=1)
                             for name in stack.split(";")], count)
        return self.end(s)

    def test_flame_graph(self):
        self.open("diff", *self.series(
            self.stacks,
            [{"main;parse;hot": n, "main;cold": 200, "main;gone": 100} for n in (90, 110)],
            [{"main;parse;hot": 400, "main;cold": 200}] * 3))
        self.assertEqual(self.frames(), [("all", 100), ("cold", 40), ("gone", 10), ("hot", 50),
                                         ("main", 100), ("parse", 50)])
        colours = {name: [*map(int, re.findall(r"\d+", colour))] for name, colour in
                   self.each(".flame div", "[e.frame.name, e.style.backgroundColor]")}
        self.assertEqual({name: (colours[name][0] > colours[name][2])
                          - (colours[name][0] < colours[name][2])
                          for name in ("hot", "cold", "gone")}, {"hot": 1, "cold": 0, "gone": -1})
        self.assertEqual(self.tip(self.find(".flame div", "hot"))[2:],
                         ["with its callees: old 100 ms, new 400 ms, +300 ms (+300.00%)",
                          "in itself: old 100 ms, new 400 ms, +300 ms (+300.00%)"])
        self.assertEqual(self.tip(self.find(".flame div", "parse"))[3],
                         "in itself: old 0 ms, new 0 ms, +0 ms")
        self.find(".flame div", "parse").click()
        self.assertEqual(self.frames(), [("all", 100), ("hot", 100), ("main", 100), ("parse", 100)])

    def test_tables_warnings_and_status(self):
        self.open("diff", self.stacks("old.db", {"hot": 100, HOSTILE: 900}),
                  self.stacks("new.db", {"hot": 300, HOSTILE: 400}), "--by", "symoff",
                  "--fail-above", "5%", status=1)
        self.assertRegex("\n".join(self.each("#warnings p")),
                         r"^failed: samples of hot\+0x0, \+200.0%\n.* has different build ids")
        self.assertEqual(self.column("symoff")[:2], [HOSTILE + "+0x0", "hot+0x0"])
        self.find("th button", "change").click()
        self.assertEqual(self.column("change")[:2], ["+200.00", "-500.00"])
        self.assertIn("page-faults", self.each("header button"))
        self.assertEqual(self.each("img"), [])

    def test_counters_alone(self):
        self.open("diff", self.counted("a.db", {"db": 10, "sh": 5}),
                  self.counted("b.db", {"db": 30}))
        self.assertEqual((self.column("comm"), self.column("note")),
                         (["db", "sh"], ["", "vanished"]))
        self.assertEqual(self.column("percent", "tfoot"), ["+100.0%"])
        self.find("header button", "cpus_used").click()
        self.assertEqual(self.column("percent", "tfoot"), ["-50.0%"])
        self.assertEqual(self.frames(), [])
