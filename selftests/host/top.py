# SPDX-License-Identifier: GPL-2.0
"""top on recordings of known contents, in a real terminal."""

import random

from host_cli import IDLE, PERFLEDGER, SAMPLED, SECOND, UNATTRIBUTED, RecordingCase
from terminal import Terminal

MS = 10**6


def rows(*patterns):
    """Lines that follow the titles and one another, each starting as its pattern does."""
    return r"(?:cgroup|comm) .*\n" + "".join(rf" *{pattern}\b.*\n" for pattern in patterns) + r"\n"


class Top(RecordingCase):
    def top(self, *args, **size):
        return self.enterContext(Terminal(PERFLEDGER, "top", "perfledger.db", *args, **size))

    def known(self):
        s = self.builder()
        for id, parent, path in (1, 0, "/"), (2, 1, "/a"), (3, 2, "/a/deep"), (4, 1, "/b"):
            s.cgroup(id, parent, path)
        s.thread(1, "db", tid=10)
        s.thread(2, "worker", tid=11, pid=10, process=1)
        s.thread(3, "web", tid=20)
        s.counts(1, 3, 500 * MS, 500 * MS, 9)
        s.counts(2, 3, 200 * MS, 200 * MS, 70)
        s.counts(3, 4, 100 * MS, 100 * MS, 1000)
        s.balance(IDLE, SECOND, SECOND, 0)
        s.commit()
        s.counts(1, 3, MS, MS, 1)
        s.counts(3, 4, 900 * MS, 900 * MS, 5)
        s.commit()
        return s

    def test_rows_sort_and_filter(self):
        self.known().close()
        top = self.top("--metric", "twice=2 * page\\-faults")
        top.expect(rows("/ +800.00 +1,079 .* 2,158", "a +700.00 +79", "deep", "b +100.00 +1,000"))
        top.expect(r"lost: nothing; balance: exact[\s\S]*\[idle\] +1,000.00 +0\n")
        top.expect(r"/ +800.00 +0.00 +1,079 +0 ", "o")
        top.expect(rows("10 +db +700.00 +79", "20 +web"), "p")
        top.expect(rows("20 +web", "10 +db"), ">")
        top.expect(r"by page-faults reversed\n.*\n.*" + rows("10 +db", "20 +web"), "r")
        top.expect(rows("10 +11 +worker", "20 +20 +web"), "t", "/", "W")
        top.expect(rows("10 +11 +worker"), "o", "x", "BSpace", "Enter")
        top.expect(r"\[filtered out\] +600.00 +1,009")
        top.expect(rows("db", "worker", "web"), "BSpace", "n")
        top.expect(rows("web"), "/", "2", "0", "Enter")
        top.expect(r"\Aexit 0 echo$", "q")

    def test_functions(self):
        s = self.builder(**SAMPLED)
        s.cgroup(1, 0, "/")
        for id, name in enumerate(["db", "web"], 1):
            s.thread(id, name)
            s.counts(id, 1, 9 - id, 9 - id, 0)
        s.samples(1, 1, ["main", "scan"], 30)
        s.samples(2, 1, ["main", "serve"], 70)
        s.commit()
        s.samples(1, 1, ["main", "sort"], 5)
        s.commit()
        s.close()
        top = self.top("--by", "symbol")
        top.expect(r"app +serve +70.0% +70.0% +70 .*\napp +scan +30.0% ")
        top.expect(r"symbols: 1,.*\n.*\n.*\napp +scan +30.0%", "/", "C", "Enter")
        top.expect(r"by total\n.*\n.*\napp +main ", "BSpace", ">")
        top.expect("processes: 2", "p")
        top.expect(r"of pid 101\n.*\n.*\napp +scan +100.0% +100.0% +30 ", "Enter", "f")
        top.expect(r"\napp +sort +100.0% +100.0% +5 ", "]")
        top.expect(r"\napp +100.0% +100.0% +35 ", "b", "a")

    def test_functions_need_samples(self):
        self.known().close()
        top = self.top()
        top.expect("cgroups: 4")
        top.expect("there are no samples; give -F", "f")
        self.top("--by", "symbol").expect("has no samples; record them with -F")

    def test_drilling_down_and_back(self):
        self.known().close()
        top = self.top()
        top.expect(rows("/ +800.00", "a", "deep", "b"))
        top.expect(r"processes: 1.* in /a\n.*\n.*" + rows("10 +db +700.00"), "Down", "Enter")
        top.expect(rows("10 +10 +db +500.00", "10 +11 +worker +200.00"), "Enter")
        top.expect("nothing below this row", "Enter")
        top.expect(r"^processes: 1", "Escape")
        top.expect(r"^cgroups: 4", "BSpace")
        # The selection is still /a, though it is now the third row.
        top.expect(r"in /a\n.*\n.*" + rows("10 +db +1.00"), "]", "Enter")

    def test_combined_keys_and_globs(self):
        self.known().close()
        top = self.top("--by", "cgroup,comm", "--comm", "w*")
        top.expect(r"rows by cgroup,comm: 2.*\n.*\n.*" + rows("worker +200.00", "web +100.00"))
        top.expect(r"named worker, in /a/deep\n.*\n.*" + rows("10 +11 +worker"), "Enter")
        top.expect(r"^cgroups: 4", "BSpace", "Tab")

    def test_stepping_and_following(self):
        s = self.known()
        s.sync()
        top = self.top("--by", "comm")
        top.expect(r"interval 2 of 2, live")
        s.counts(2, 3, MS, MS, 33)
        s.commit()
        s.sync()
        top.expect(r"interval 3 of 3, live[\s\S]*" + rows("worker +1.00 +33"))
        top.expect(r"^1.000 s to 2.000 s, interval 2 of 3, paused", "[")
        s.commit()
        s.sync()
        top.expect(r"interval 2 of 4, paused[\s\S]*" + rows("web +900.00 +5", "db"))
        top.expect(r"interval 1 of 4", "{", "[")
        top.expect(r"all 4 intervals[\s\S]*" + rows("web +1,000.00 +1,005", "db", "worker"), "a")
        top.expect(r"interval 4 of 4, live", "Space")
        s.kill()
        top.expect(r"ended abruptly", "}")
        top.expect(r"\Aexit 0 echo$", "C-c")

    def test_losses_and_estimates_show(self):
        s = self.builder(counters=[("cycles", 0, 0), ("cpu-clock", 0, 1)], mode="cgroups")
        for id, parent, path in (1, 0, "/"), (2, 1, "/never"), (3, 1, "/half"):
            s.cgroup(id, parent, path)
        s.counts(0, 2, SECOND, 0, 0)
        s.counts(0, 3, 1000, 100, 500)
        s.balance(UNATTRIBUTED, 2 * MS, 0, 0)
        s.loss("unattributed_slices", 7, cpu=1)
        s.loss("cgroup_records", 3)
        s.commit()
        s.commit()
        s.close()
        top = self.top()
        top.expect(r"lost: records of cgroups: 3\n.*: 7\nand more[\s\S]*never +1,000.00 +"
                   r"not counted.*\n +half +0.00 +200 +50.0%[\s\S]*"
                   r"\[unattributed\] +2.00[\s\S]*is scaled")
        top.expect(r"CPU 1: 7 .*\n +to avoid that, .*\nunattributed: 2.000 ms", "?")
        top.expect("counts cgroups only", "Space", "t")
        top.expect("lost: something in other intervals", "]")

    def test_names_stay_text_and_small_screens_scroll(self):
        s = self.builder(counters=[f"event-{i}" for i in range(12)])
        s.cgroup(1, 0, "/")
        names = [b"\x1b[2J\n\xff", "日本語", "w" * 200, *(f"t{i}" for i in range(50))]
        for id, name in enumerate(names, 1):
            s.thread(id, name)
            s.counts(id, 1, 100 - id, *range(100, 112))
        s.commit()
        s.close()
        top = self.top("--by", "comm", width=60, height=16)
        top.expect(r"^\\x1b\[2J\\n\\xff {12} +0.00 +100 +101\n"
                   r"日本語 {18} +0.00 +100 +101\nw{23}\+ ")
        top.expect(r"^t49 +0.00", "End")
        top.expect(r"^comm +event_11_per_sec +cgroup\n[\s\S]*^t49 .* /$", *["Right"] * 30)
        top.tmux("resize-window", "-x", 200, "-y", 70)
        top.expect(r"^日本語 [\s\S]*^t49 ")

    def test_any_keys_at_any_size(self):
        self.known().close()
        keys = [*"cptn<>r[]{}ao/?é", "Space", "Enter", "BSpace", "Tab", "Up", "Down", "Left",
                "Right", "End", "Home", "NPage", "PPage", "F5"]
        chance = random.Random(1)
        top = self.top()
        top.expect("interval")
        for width, height in (2, 2), (9, 5), (30, 8), (120, 24):
            top.tmux("resize-window", "-x", width, "-y", height)
            top.tmux("send-keys", *chance.choices(keys, k=60))
        top.expect(r"\Aexit 0 echo$", "Enter", "q")

    def test_refusals(self):
        self.known().close()
        self.assertRefused(["top", "perfledger.db"], "needs a terminal; report", status=2)
        self.assertRefused(["top", "-I5", "perfledger.db"], "for counting live", status=2)
        self.top("--sort", "nonesuch").expect("no 'nonesuch'[\\s\\S]*exit 2 echo")
        self.top("absent.db").expect("absent.db.*\nexit 1 echo")
        with Terminal("env", "TERM=dumb", PERFLEDGER, "top", "perfledger.db") as top:
            top.expect("type 'dumb'.*\nexit 1 echo")
