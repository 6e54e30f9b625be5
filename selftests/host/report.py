# SPDX-License-Identifier: GPL-2.0
"""report's arithmetic and output, on recordings of known contents."""

import collections
import os
import pty
import random
import re

from host_cli import IDLE, LOSSES, OTHER, SECOND, START, TOTAL, UNATTRIBUTED, RecordingCase, faults


class Known(RecordingCase):
    def setUp(self):
        super().setUp()
        s = self.builder()
        s.cgroup(1, 0, "/")
        s.cgroup(2, 1, "/a")
        s.cgroup(3, 2, "/a/deep")
        s.cgroup(4, 1, "/ab", created=START + 1, removed=START + 2)
        s.cgroup(5, 1, "/ab", created=START + SECOND + 1)
        s.cgroup(6, 1, "/quiet")
        s.cgroup(7, 1, "/new", created=START + 2 * SECOND + 1)
        s.thread(1, "sh", tid=10)
        s.thread(2, "db", tid=10)
        s.thread(3, "worker", tid=11, pid=10, process=2)
        s.thread(4, "sh", tid=12)
        s.counts(1, 1, 10, 10, 1)
        s.counts(2, 3, 200, 200, 20)
        s.counts(3, 4, 3000, 3000, 300)
        s.balance(IDLE, 7, 7, 0)
        s.commit()
        s.counts(3, 5, 40000, 40000, 4000)
        s.counts(3, 5, 5, 5, 5)
        s.balance(OTHER, 9, 9, 90)
        s.commit()
        s.counts(4, 1, 60, 60, 50000)
        s.commit()
        s.close()

    def test_threads_split_by_program_and_cgroup(self):
        self.assertEqual(faults(self.json("report", "--by", "thread"), "tid", "comm", "cgroup_id"),
                         [(11, "worker", 5, 4005), (11, "worker", 4, 300), (10, "db", 3, 20),
                          (12, "sh", 1, 50000), (10, "sh", 1, 1)])

    def test_a_process_or_comm_has_a_cgroup_only_if_it_had_one(self):
        self.assertEqual(faults(self.json("report", "--by", "process"), "pid", "comm", "cgroup"),
                         [(10, "db", None, 4325), (12, "sh", "/", 50000), (10, "sh", "/", 1)])
        self.assertEqual(faults(self.json("report", "--by", "COMM"), "comm", "cgroup"),
                         [("worker", None, 4305), ("db", "/a/deep", 20), ("sh", "/", 50001)])

    def test_cgroup_tree(self):
        report = self.json("report")
        self.assertEqual(faults(report, "cgroup", "cgroup_id"),
                         [("/", 1, 50001), ("/ab", 5, 4005), ("/ab", 4, 300), ("/a", 2, 0),
                          ("/a/deep", 3, 20), ("/new", 7, 0)])
        self.assertEqual(faults(report, of="subtree"),
                         [(54326,), (4005,), (300,), (20,), (20,), (0,)])
        table = self.perfledger("report").stdout
        self.assertRegex(table, r"54,326 +50,001 .* /\n")
        self.assertRegex(table, r"├─ab \(removed\)\n.*├─a\n.*│ └─deep\n.*└─new\n")
        self.assertRegex(table, r"(?s)\[other tasks\].*\[idle\].*\[total\].*lost: nothing\n\Z")

    def test_balance(self):
        report = self.json("report", "--strict", "--pid", "10")
        balance = report["balance"]
        self.assertTrue(balance.pop("exact"))
        self.assertEqual(balance.pop("on_cpu_ns")["idle"], 7)
        self.assertEqual({line: counts["page-faults"] for line, counts in balance.items()},
                         dict(total=54416, rows=4326, filtered=50000, other=90, idle=0,
                              unattributed=0))
        self.assertLessEqual(set(LOSSES), set(report["lost"]))
        self.assertFalse(any(report["lost"].values()))

    def test_filters(self):
        for args, total in [(["--tid", "11, 12"], 54305), (["-c", "sh,db"], 50021),
                            (["--cgroup", "/a"], 20), (["-G", "/sys/fs/cgroup/ab/"], 4305),
                            (["-G", "a/deep", "-G", "ab"], 4325), (["-G/", "-p12"], 50000),
                            (["-p", "10", "-c", "sh"], 1)]:
            with self.subTest(args):
                self.assertEqual(sum(n for n, in faults(self.json("report", *args))), total)
        self.assertIn("nothing that ran matches", self.perfledger("report", "-p", "1").stdout)

    def test_intervals_and_time(self):
        report = self.json("report", "--intervals", "--by", "comm", "--time", "1.5,2001ms")
        self.assertEqual(faults(report, "interval", "start", "end", "comm"),
                         [(2, 1, 2, "worker", 4005), (3, 2, 3, "sh", 50000)])
        self.assertEqual((report["time"]["start"], report["time"]["end"]), (1, 3))
        self.assertIn("whole intervals 2 to 2 of 3", self.perfledger("report", "--time=1,2").stdout)
        self.assertEqual(self.json("report", "--time=,1")["balance"]["total"]["page-faults"], 321)
        self.assertRefused(["report", "--time", "3,"], "runs from 0.000 s to 3.000 s")

    def test_sort_and_limit(self):
        def comms(*args):
            return [row["comm"] for row in self.csv("report", "--by", "comm", *args)]

        self.assertEqual(comms("--sort", "page-faults"), ["sh", "worker", "db"])
        self.assertEqual(comms("--sort", "comm", "--reverse"), ["worker", "sh", "db"])
        self.assertEqual(comms("--limit", "1"), ["worker"])
        report = self.json("report", "--sort", "cgroup", "--limit", "3")
        self.assertEqual([row["cgroup"] for row in report["rows"]], ["/", "/a", "/a/deep"])
        self.assertEqual(report["rows_left_out"], 3)
        self.assertIn("4 more rows", self.perfledger("report", "--limit", "2").stdout)

    def test_mistakes_in_the_command_line(self):
        for args, pattern in [(["reprot"], "did you mean 'report'"),
                              (["report", "--fromat=csv"], "did you mean --format"),
                              (["report", "--s"], "could be --sort or --strict"),
                              (["report", "-Z"], "no option -Z"),
                              (["report", "--by"], "needs an argument"),
                              (["report", "--strict=1"], "takes no argument"),
                              (["report", "--by", "core"], r"one of cgroup\|thread"),
                              (["report", "--sort", "tid"], "use one of cpu-clock, page-faults"),
                              (["report", "--time", "2,1"], "does not end after"),
                              (["report", "--time", "2"], "not a range"),
                              (["report", "--limit", "-1"], "not a number"),
                              (["report", "--pid", "sh"], "not a list of ids")]:
            with self.subTest(args):
                self.assertRefused(args, pattern, status=2)
        self.assertIn("--intervals", self.perfledger("help", "report").stdout)

    def test_a_failed_write_is_an_error(self):
        for args in ["report"], ["report", "--format", "json"], ["report", "-h"], ["--version"]:
            with self.subTest(args), open("/dev/full", "w") as full:
                self.assertRefused(args, "No space left", stdout=full)


class Made(RecordingCase):
    def test_seeded_sums_agree_with_a_model(self):
        rng = random.Random(1)
        s = self.builder()
        parents = {1: 0} | {id: rng.randrange(1, id) for id in range(2, 60)}
        for id, parent in parents.items():
            s.cgroup(id, parent, f"/{id}")
        # Ids that share a slot of the reader's cache.
        comms = {rng.randrange(1, 90) + (rng.randrange(4) << 16): rng.choice("abcde")
                 for _ in range(300)}
        for id, comm in comms.items():
            s.thread(id, comm)
        threads, names, subtrees = (collections.Counter() for _ in range(3))
        for _ in range(5):
            for id in rng.choices(list(comms), k=1000):
                # Amounts that only a double tells apart.
                cgroup, n = rng.choice(list(parents)), 2**40 + rng.randrange(1000)
                s.counts(id, cgroup, n, n, n)
                threads[100 + id, comms[id], cgroup] += n
                names[comms[id],] += n
                while cgroup:
                    subtrees[cgroup,] += n
                    cgroup = parents[cgroup]
            s.commit()
        s.close()

        for by, keys, of, model in [("thread", ("tid", "comm", "cgroup_id"), "counts", threads),
                                    ("comm", ("comm",), "counts", names),
                                    ("cgroup", ("cgroup_id",), "subtree", subtrees)]:
            rows = faults(self.json("report", "--strict", "--by", by), *keys, of=of)
            self.assertEqual(sorted(rows), sorted((*key, n) for key, n in model.items()))
            if by != "cgroup":
                self.assertEqual([row[-1] for row in rows], sorted(model.values(), reverse=True))

    def test_each_row_is_scaled_by_its_own_coverage(self):
        s = self.builder(counters=[("cycles", 0, 0), ("misses", 0, 0), ("clock", 0, 1),
                                   ("cycles", 1, 0), ("clock", 1, 1), "page-faults"])
        for id, comm in enumerate(["full", "part", "never"], 1):
            s.thread(id, comm)
        s.counts(1, 1, 3000, 77, 11, 2994, 0, 0, 1)
        s.counts(2, 1, 1000, 10, 3, 500, 0, 0, 1)
        s.counts(3, 1, 100, 0, 0, 0, 8, 50, 1)
        s.commit()
        s.counts(2, 1, 1000, 0, 0, 0, 50, 1000, 1)
        s.commit()
        s.close()

        full, part, never = self.json("report", "--by", "comm", "--strict")["rows"]
        self.assertEqual(full["counts"], {"cycles": 77, "misses": 11, "page-faults": 1})
        self.assertEqual(part["counts"], {"cycles": 80, "misses": 12, "page-faults": 2})
        self.assertEqual(part["raw"], {"cycles": 60, "misses": 3, "page-faults": 2})
        self.assertEqual(part["coverage"], {"cycles": 0.75, "misses": 0.25, "page-faults": 1})
        self.assertEqual(never["counts"], {"cycles": 16, "misses": None, "page-faults": 1})
        self.assertEqual(self.csv("report", "--by", "comm")[2]["misses"], "")
        table = self.perfledger("report", "--by", "comm").stdout
        self.assertRegex(table, r" 77 +11 +1 .*full.*\n.* 80 +75.0% +12 +25.0% .*\n.*not counted")

    def test_every_loss_is_told(self):
        s = self.builder()
        s.commit()
        for lost_cpus in [1], [1, 2], [], [1]:
            for cpu in lost_cpus:
                s.loss("unmeasured_ns", 5 * 10**6, cpu)
            s.commit()
        for amount, kind in enumerate(LOSSES, 1):
            s.loss(kind, amount)
        s.close()

        lost = self.json("report", "--strict", status=1)["lost"]
        self.assertEqual([lost[kind] % 10**6 for kind in LOSSES], list(range(1, len(LOSSES) + 1)))
        self.assertEqual([(g["cpu"], g["start"], g["end"], g["amount"]) for g in lost["gaps"]],
                         [(1, 1, 3, 10**7), (2, 2, 3, 5 * 10**6), (1, 4, 5, 5 * 10**6)])
        self.assertEqual(self.perfledger("report").stdout.count("\nlost: "), len(LOSSES))
        result = self.perfledger("report", "--format", "csv")
        self.assertIn("CPU 1: 10.000 ms between 1.000 s and 3.000 s", result.stderr)
        self.assertNotIn("lost", result.stdout)
        self.perfledger("report", "--strict", "--time", "0,1")

    def test_strict_wants_every_count_attributed(self):
        s = self.builder()
        s.balance(UNATTRIBUTED, 1, 1, 1)
        s.commit()
        s.balance(TOTAL, 0, 0, 1)
        s.commit()
        s.close()
        self.assertTrue(self.json("report", "--strict", "--time=,1", status=1)["balance"]["exact"])
        self.assertIn("NOT EXACT",
                      self.perfledger("report", "--strict", "--time=1,", status=1).stdout)

    def test_lost_names_keep_their_counts(self):
        s = self.builder()
        s.cgroup(2, 1, None)
        s.counts(9, 2, 2, 2, 2**63 + 1)
        s.counts(9, 3, 1, 1, 5)
        s.commit()
        s.close()
        self.assertEqual(faults(self.json("report", "--by=thread"), "comm", "cgroup", "cgroup_id"),
                         [(None, None, 2, 2**63 + 1), (None, None, 3, 5)])
        self.assertIn("└─[cgroup 2]", self.perfledger("report").stdout)

    def test_cgroups_only(self):
        s = self.builder(mode="cgroups", scope="command")
        s.cgroup(1, 0, "/")
        s.counts(0, 1, 1, 1, 5)
        s.commit()
        s.close()
        self.assertEqual(faults(self.json("report"), "cgroup"), [("/", 5)])
        self.assertRefused(["report", "--by", "thread"], "cgroups only")

    def test_a_very_deep_tree(self):
        s = self.builder()
        for id in range(1, 20001):
            s.cgroup(id, id - 1, "/x")
        s.counts(1, 20000, 1, 1, 5)
        s.commit()
        s.close()
        self.assertEqual(faults(self.json("report"), of="subtree"), [(5,)] * 20000)
        self.assertEqual(self.perfledger("report", "--limit", "all").stdout.count("x\n"), 20000)

    def test_odd_names_stay_text(self):
        names = ['a"b,c', "two\nlines\r", "\x1b]0;x\x07", "=1+1", "-x", "@x", r"a\x2db", "\x9b2J",
                 "\u202eabc", "日本語", "'; DROP--", "", "\x7f", b"bad\xff\xe6\x97"]
        texts = names[:-1] + [r"bad\xff\xe6\x97"]
        s = self.builder(scope="command", command="\x1b[2J")
        for id, name in enumerate(names, 1):
            s.thread(id, name)
            s.cgroup(id, 0, b"/" + os.fsencode(name))
            s.counts(id, id, 100 - id, 1, 1)
        s.commit()
        s.close()

        self.assertEqual(faults(self.json("report"), "comm", "cgroup"),
                         [(text, "/" + text, 1) for text in texts])
        self.assertEqual([row["comm"] for row in self.csv("report")],
                         [re.sub("^(?=[-=@])", "'", text) for text in texts])
        for name in names:
            self.assertEqual(len(self.json("report", "--comm", name)["rows"]), 1)

        for format in "table", "csv", "json":
            master, terminal = pty.openpty()
            self.perfledger("report", "--format", format, "--limit", "13", stdout=terminal)
            os.write(terminal, b"\0")
            shown = b""
            while not shown.endswith(b"\0"):
                shown += os.read(master, 65536)
            os.close(master)
            os.close(terminal)
            text = shown[:-1].decode().replace("\r\n", "")
            self.assertNotRegex(text, "[\0-\x1f\x7f-\x9f\u202e]")
            self.assertIn("日本語", text)
        self.assertIn(r" /a\x2db", self.perfledger("report").stdout)
