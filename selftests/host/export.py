# SPDX-License-Identifier: GPL-2.0
"""export, on recordings of known contents. pprof's format is read by Go's own pprof."""

import collections
import json
import os
import pty
import re

from go_pprof import pprof, top
from host_cli import KERNEL, SAMPLED, SECOND, START, STRIPPED, UNATTRIBUTED, RecordingCase

HOSTILE = b"a;b \"c\"\n\x1b\xff(<x>)"
SHOWN = 'a;b "c"\\n\\x1b\\xff(<x>)'
SHORTFALL = ("the samples cover only 8% of the cpu-clock counted (120.0 of 1500.0 ms), and 12% in"
             " db; the rest may be in any code")


class Exports(RecordingCase):
    def known(self, **meta):
        s = self.builder(**meta, start_realtime_ns=10**18)
        for id, parent, path in (1, 0, "/"), (2, 1, "/a"), (3, 2, "/a/deep"):
            s.cgroup(id, parent, path)
        s.thread(1, "db", tid=10)
        s.thread(2, HOSTILE, tid=11, pid=10, process=1)
        app = s.binary("/bin/app", "c0ffee")
        main = [s.location(app, "main", offset=4 * line, source="app.c", line=line)
                for line in (7, 9)]
        read = s.location(s.binary("[kernel]", "beef", KERNEL), "read", 0xffffffff81000000)
        s.counts(1, 3, SECOND, SECOND, 9)
        s.samples(1, 3, [main[0], read], 15)
        s.samples(1, 3, [main[0]], 60)
        s.samples(1, 3, [main[1]], 20, period=2 * 10**6)
        s.commit()
        s.counts(2, 2, SECOND // 2, SECOND // 2, 70)
        s.samples(2, 2, [s.location(app, HOSTILE, 0x2000),
                         s.location(s.binary("/lib/libz.so", status=STRIPPED), None)], 5)
        s.commit()
        s.close()

    def lossy(self):
        s = self.builder(counters=[("cycles", 0, 0), ("cpu-clock", 0, 1)], mode="cgroups")
        for id, parent, path in (1, 0, "/"), (2, 1, "/never"), (3, 1, "/half"):
            s.cgroup(id, parent, path)
        s.commit()
        s.counts(0, 2, SECOND, 0, 0)
        s.counts(0, 3, 1000, 100, 500)
        s.balance(UNATTRIBUTED, 2000000, 0, 0)
        s.loss("samples", 7)
        s.commit()
        s.close()

    def pprof(self, *args, **kwargs):
        with open("out.pb.gz", "wb") as out:
            return self.perfledger("export", *args, stdout=out, **kwargs)

    def folded(self, *args):
        lines = self.perfledger("export", "--format", "folded", *args).stdout.splitlines()
        return [line for line in lines if not line.startswith("[perfledger];the samples cover")]

    def trace(self, *args):
        """Counters by process and name, and slices by process, with seconds from the start."""
        events = json.loads(self.perfledger("export", "--format", "trace", *args).stdout)
        names, tracks = {}, collections.defaultdict(list)
        for event in events["traceEvents"]:
            time = (event.get("ts", 0) * 1000 - START) / SECOND
            if event["name"] == "process_name":
                names[event["pid"]] = event["args"]["name"]
            elif event["ph"] == "C":
                tracks[names[event["pid"]], event["name"]].append((time, event["args"][""]))
            elif event["ph"] == "X":
                tracks[names[event["pid"]]].append((time, event["dur"] / 1e6, event["name"]))
        return tracks

    def test_pprof_has_the_samples(self):
        self.known(**SAMPLED)
        self.assertEqual(self.pprof("--strict").stderr, f"perfledger: {SHORTFALL}\n")
        self.assertEqual(top("out.pb.gz", "samples"),
                         {"main": (80, 95), "read": (15, 15), "[libz.so]": (5, 5), SHOWN: (0, 5)})
        self.assertEqual(top("out.pb.gz", "cpu-clock", "-lines")["main app.c:9"], (4e7, 4e7))
        for label in "cgroup=^/a$", "tid=11", "comm=a;b":
            self.assertEqual(set(top("out.pb.gz", "samples", f"-tagfocus={label}")),
                             {"[libz.so]", SHOWN})
        self.assertRegex(pprof("-top", "out.pb.gz"),
                         "File: app\nBuild ID: c0ffee\nthe samples cover.*\n"
                         "Type: cpu-clock\nTime: .*2001.*\n"
                         "Duration: 2s, Total samples = 120ms")
        self.assertRegex(pprof("-raw", "out.pb.gz"),
                         r"(?s)Period: 1000000\n.*0xffffffff81000000/\S+ \[kernel\] beef")

    def test_pprof_has_the_counts_of_report(self):
        self.known(**SAMPLED)
        self.pprof("--counts")
        for event in "cpu-clock", "page-faults":
            read = top("out.pb.gz", event)
            for row in self.json("report")["rows"]:
                self.assertEqual(read[row["cgroup"]], (0, row["subtree"][event]))
        self.assertEqual(read["db"], (9, 9))

    def test_pprof_has_inlined_functions_and_where_each_starts(self):
        s = self.builder(**SAMPLED)
        s.samples(1, 1, [s.location(s.binary("/bin/app"), "outer", source="in.h", line=6,
                                    declared=("app.c", 30),
                                    inlined=[("inner", "app.c", 32, "in.h", 5)])], 3, end="busy")
        s.commit()
        s.close()
        self.pprof()
        self.assertRegex(pprof("-raw", "out.pb.gz"),
                         r"inner in.h:6(:0)? s=5.*\n +outer app.c:32(:0)? s=30.*\n"
                         r".*\[incomplete: busy\]")

    def test_folded(self):
        self.known(**SAMPLED)
        name = SHOWN.replace(";", ":")
        self.assertEqual(self.folded(), [f"{name};{name};[libz.so] 5000000", "db;main 100000000",
                                         "db;main;read 15000000"])
        self.assertEqual(self.folded("-e", "Samples", "--by", "thread", "--time", ",1"),
                         ["db-10/10;main 80", "db-10/10;main;read 15"])
        self.assertEqual(self.folded("-e", "samples", "--by", "cgroup", "-t", "11"),
                         [f"/;a;{name};{name};[libz.so] 5"])
        self.assertEqual(self.folded("-c", "nobody"),
                         ["[perfledger];nothing that ran matches the filters. 0"])

    def test_without_samples_stacks_are_counts(self):
        self.known()
        self.assertEqual(self.folded("-e", "page-faults", "-G", "/a/deep"), ["/;a;deep;db 9"])

    def test_trace(self):
        self.known()
        tracks = self.trace("--metric", "twice=2 * page\\-faults")
        self.assertEqual(tracks["/a", "CPUs"], [(0, 1), (1, 0.5), (2, 0)])
        self.assertEqual(tracks["/a/deep", "page-faults/s"], [(0, 9), (1, 0)])
        self.assertEqual(tracks["/", "twice"], [(0, 18), (1, 140), (2, 0)])
        self.assertEqual(tracks["perfledger"], [(0, 2, "lost: nothing")])
        self.assertEqual(self.trace("--by", "thread")[f"{SHOWN} (tid 11 in /a)", "page-faults/s"],
                         [(0, 0), (1, 70), (2, 0)])
        tracks = self.trace("--by", "comm", "--limit", "1")
        self.assertEqual({key[0] for key in tracks if isinstance(key, tuple)}, {"db"})
        self.assertRegex(tracks["perfledger"][0][2], "comms left out: 1")

    def test_each_format_says_what_is_missing(self):
        self.lossy()
        said = ("(?s)lost: samples.*: 7.*unattributed: 2.000 ms.*estimated: cycles in 1 of 3 rows.*"
                "not counted: cycles in 1 of 3 rows")
        self.assertRegex(self.pprof("--strict", status=1).stderr, said + ".*--strict")
        self.assertRegex(pprof("-top", "out.pb.gz"), said)
        self.assertEqual(top("out.pb.gz", "cycles", "-tagfocus=estimated=cycles"),
                         {"/half": (200, 200), "/": (0, 200)})
        lines = self.folded()
        self.assertRegex("\n".join(lines), said)
        self.assertEqual([line for line in lines if not re.search(r"\. 0$", line)], ["/;half 200"])
        tracks = self.trace()
        self.assertEqual([(start, length) for start, length, name in tracks["perfledger"]
                          if re.match("lost: samples.*: 7", name)], [(0, 2), (1, 1)])
        self.assertRegex(tracks["/half"][0][2], "^estimated: cycles/s")
        self.assertRegex(tracks["/never"][0][2], "^not counted or undefined: cycles/s")

    def test_a_recording_without_intervals(self):
        self.builder(**SAMPLED).close()
        self.pprof()
        self.assertEqual(top("out.pb.gz", "samples"), {})
        self.assertEqual(self.folded(), [])
        self.assertEqual(list(self.trace()), ["perfledger"])

    def test_refusals(self):
        self.known(**SAMPLED)
        self.assertRefused(["export", "-e", "page-faults"], "or add --counts", status=2)
        self.assertRefused(["export", "--limit", "3"], "only with --format trace", status=2)
        self.assertRefused(["export", "--time", "5,"], "nothing was recorded then")
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        self.assertRefused(["export"], "binary; redirect", status=2, stdout=ends[1])
        with open("/dev/full", "w") as full:
            for format in "pprof", "folded", "trace":
                self.assertRefused(["export", "--format", format], "No space left", stdout=full)
