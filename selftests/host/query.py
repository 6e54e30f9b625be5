# SPDX-License-Identifier: GPL-2.0
"""What all views share: one notion of a function, keys that combine, globs, and --strict."""

import collections
import json
import random
import re

from diff_case import Binary, DiffCase, Function, sample
from go_pprof import top
from host_cli import KERNEL, SAMPLED, STRIPPED, TOTAL, UNATTRIBUTED, RecordingCase, faults

MS = 10**6


def page_data(text):
    return json.loads(re.search(r'id="data">(.*?)</script>', text)[1])


def own_weights(page):
    """What each frame of the flame graph has beyond its callees, summed by name."""
    [flame] = [view for view in page["views"] if view["kind"] == "flame"]
    nodes, own = flame["nodes"], collections.Counter()
    for parent, _, name, _, weight, *_ in nodes[1:]:
        own[flame["strings"][name]] += weight
        own[flame["strings"][nodes[parent][2]]] -= weight
    return dict(+own)


def table(page, tab, *titles):
    [view] = [view for view in page["views"] if view["tab"] == tab]
    columns = [column["title"] for column in view["columns"]]
    return [tuple(row["texts"][columns.index(title)] for title in titles) for row in view["rows"]]


class Views(RecordingCase):
    def page(self, *args):
        return page_data(self.perfledger(*args, "--format", "html").stdout)

    def folded(self, *args):
        lines = self.perfledger("export", "--format", "folded", *args).stdout.splitlines()
        return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


class Agreement(Views):
    """Two static functions of a program and one of its library are all called helper."""

    LABELS = {("app", "/src/a.c"): "helper (a.c)", ("app", "/src/b.c"): "helper (b.c)",
              ("libx.so", "/lib/x.c"): "helper (libx.so)"}

    def setUp(self):
        super().setUp()
        s = self.builder(**SAMPLED)
        s.cgroup(1, 0, "/")
        s.cgroup(2, 1, "/web")
        s.thread(1, "app")
        s.thread(2, "worker", process=1)
        app, lib = s.binary("/bin/app", "aa"), s.binary("/lib/libx.so", "bb")
        copy = s.binary("/opt/libx.so", "bb")
        places = [("main", s.location(app, "main", 0x100, source="/src/main.c")),
                  ("helper (a.c)", s.location(app, "helper", 0x200, 4, "/src/a.c", 1)),
                  ("helper (a.c)", s.location(app, "helper", 0x200, 8, "/src/a.c", 2)),
                  ("helper (b.c)", s.location(app, "helper", 0x300, 4, "/src/b.c", 1)),
                  ("helper (libx.so)", s.location(lib, "helper", 0x200, 4, "/lib/x.c", 1)),
                  ("helper (libx.so)", s.location(copy, "helper", 0x200, 4, "/lib/x.c", 1)),
                  ("read", s.location(s.binary("[kernel]", "cc", KERNEL), "read")),
                  ("[libz.so]", s.location(s.binary("/lib/libz.so", "dd", status=STRIPPED), None))]
        self.own, self.total = collections.Counter(), collections.Counter()
        rng = random.Random(1)
        for _ in range(3):
            for _ in range(40):
                stack, count = rng.choices(places, k=rng.randint(1, 5)), rng.randint(1, 9)
                s.samples(rng.randint(1, 2), rng.randint(1, 2), [at for _, at in stack], count)
                self.own[stack[-1][0]] += count * MS
                self.total.update({label: count * MS for label, _ in stack})
            s.commit()
        s.close()

    def by_label(self, rows, amount):
        def label(row):
            if row["symbol"] == "[unknown]":
                return f"[{row['binary']}]"
            return self.LABELS.get((row["binary"], row.get("source")), row["symbol"])

        self.assertEqual(len(rows), len({label(row) for row in rows}))
        return {label(row): row[amount] for row in rows}

    def test_all_views_have_the_same_functions_and_amounts(self):
        self.assertEqual(len(self.own), 6)
        rows = self.json("report", "--by", "symbol")["rows"]
        with self.subTest("report"):
            self.assertEqual(self.by_label(rows, "period"), self.own)
            self.assertEqual(self.by_label(rows, "total_period"), self.total)
        with self.subTest("diff"):
            diff = self.json("diff", "perfledger.db", "perfledger.db")["rows"]
            self.assertEqual(sorted(row["new"] for row in diff), sorted(self.own.values()))
            for side in "old", "new":
                self.assertEqual(self.by_label(diff, side), self.own)
        with self.subTest("folded"):
            own = collections.Counter()
            for stack, weight in self.folded().items():
                own[stack.split(";")[-1]] += weight
            self.assertEqual(own, self.own)
        with self.subTest("pprof"):
            with open("out.pb.gz", "wb") as out:
                self.perfledger("export", stdout=out)
            self.assertEqual(top("out.pb.gz", "cpu-clock"),
                             {label: (own, self.total[label]) for label, own in self.own.items()})
        with self.subTest("the page"):
            page = self.page("report")
            self.assertEqual(own_weights(page), self.own)
            self.assertEqual(table(page, "symbols", "binary", "symbol", "samples"),
                             [(row["binary"], row["symbol"], str(row["samples"])) for row in rows])
        with self.subTest("the page of diff"):
            self.assertEqual(own_weights(self.page("diff", "perfledger.db", "perfledger.db")),
                             self.own)

    def test_all_views_filter_code_alike(self):
        for options, labels in ((["--binary", "libx.so"], ["helper (libx.so)"]),
                                (["--symbol", "hel*", "--binary", "app"],
                                 ["helper (a.c)", "helper (b.c)"])):
            expected = {label: self.own[label] for label in labels}
            pair = ["diff", "perfledger.db", "perfledger.db", *options]
            with self.subTest(options):
                self.assertEqual(self.by_label(self.json("report", *options)["rows"], "period"),
                                 expected)
                self.assertEqual(own_weights(self.page("report", *options)), expected)
                self.assertEqual(self.by_label(self.json(*pair)["rows"], "new"), expected)
                self.assertEqual(own_weights(self.page(*pair)), expected)
                self.assertEqual(sum(self.folded(*options).values()), sum(expected.values()))
        self.assertEqual(self.folded("--symbol", "nonesuch"),
                         {"[perfledger];no sample matches the filters.": 0})
        self.assertRefused(["export", "--counts", "--symbol", "main"], "for samples", status=2)
        self.assertRefused([*pair, "-e", "page-faults"], "only samples know", status=2)
        self.assertEqual({row["measure"] for row in self.json(*pair, "--by", "comm")["rows"]},
                         {"samples"})


class Homonyms(DiffCase):
    """How diff pairs the functions of one name in two builds."""

    def compare(self, old, new, *options, **kwargs):
        """Each side is a list of (address, code hash, source, samples)."""
        for path, build_id, functions in ("a.db", "a1", old), ("b.db", "a2", new):
            s = self.sampling(path)
            for addr, code_hash, source, count in functions:
                sample(s, count, Function(Binary("/bin/app", build_id), "helper", addr, code_hash),
                       source=source, line=1)
            sample(s, 500, Function(Binary("/lib/libx.so", "bb"), "helper", 0x1000, 7))
            self.end(s)
        self.result = self.perfledger("diff", "a.db", "b.db", "--format", "json", *options,
                                      **kwargs)
        self.notes = json.loads(self.result.stdout)["notes"]
        return sorted((row["old_samples"], row["new_samples"])
                      for row in json.loads(self.result.stdout)["rows"] if row["binary"] == "app")

    def test_only_the_one_that_slowed_is_blamed(self):
        # The link order changes, and so does the tree. Both functions have the same code at first.
        self.assertEqual(
            self.compare([(0x1000, 1, "/old/a.c", 300), (0x2000, 1, "/old/b.c", 400)],
                         [(0x2000, 1, "/new/a.c", 300), (0x1000, 2, "/new/b.c", 800)],
                         "--fail-above", "50%", status=1), [(300, 300), (400, 800)])
        self.assertEqual(re.findall("failed: (.*)", self.result.stderr),
                         ["samples of helper (b.c) in app, +100.0%"])
        self.assertEqual(self.notes, [])
        self.assertRegex(self.perfledger("diff", "a.db", "b.db").stdout,
                         r"\+100.0% .*code changed +app +b.c +helper\n")
        self.assertEqual(own_weights(page_data(
            self.perfledger("diff", "a.db", "b.db", "--format", "html").stdout)),
            {"helper (a.c)": 300 * MS, "helper (b.c)": 800 * MS, "helper (libx.so)": 500 * MS})

    def test_each_clue(self):
        for clue, old, new, expected in (
            ("directory", [(1, 1, "/1/x/u.c", 1), (2, 2, "/1/y/u.c", 2)],
             [(2, 3, "/2/x/u.c", 10), (1, 4, "/2/y/u.c", 20)], [(1, 10), (2, 20)]),
            ("code", [(1, 1, None, 1), (2, 2, None, 2)], [(2, 1, None, 10), (1, 2, None, 20)],
             [(1, 10), (2, 20)]),
            ("the last one left", [(1, 1, None, 1), (2, 2, None, 2)],
             [(2, 1, None, 10), (1, 3, None, 20)], [(1, 10), (2, 20)]),
            ("one sampled only in inlined code", [(1, 1, "/a.c", 1), (2, 2, "/list.h", 2)],
             [(2, 3, "/a.c", 10), (1, 4, "/b.c", 20)], [(1, 10), (2, 20)]),
            ("other files", [(1, 1, "/a.c", 1), (2, 2, "/b.c", 2)],
             [(1, 3, "/a.c", 10), (2, 4, "/c.c", 20)], [(0, 20), (1, 10), (2, 0)]),
            ("one vanishes", [(1, 1, "/a.c", 1), (2, 2, "/b.c", 2)], [(1, 3, "/b.c", 20)],
             [(1, 0), (2, 20)]),
            ("a unique name", [(1, 1, "/v1.c", 1)], [(2, 2, "/v2.c", 10)], [(1, 10)]),
        ):
            with self.subTest(clue):
                self.assertEqual(self.compare(old, new), expected)
                self.assertEqual(self.notes, [])

    def test_a_guess_is_noted(self):
        old = [(1, 1, None, 1), (2, 2, None, 2)]
        for new, expected in (([(3, 3, None, 10), (4, 4, None, 20)], [(1, 10), (2, 20)]),
                              ([(3, 3, None, 10)], [(3, 10)])):
            self.assertEqual(self.compare(old, new), expected)
            self.assertRegex(self.notes[0], "in order of address, or summed.*helper in app")

    def test_runs_of_one_build_that_sample_different_functions(self):
        def run(path, addr):
            return self.sampled(path, {Function(Binary("/bin/app", "aa"), "helper", addr): 6})

        diff = self.diff(*self.series(run, [0x1000, 0x2000], [0x1000, 0x1000]))
        self.assertEqual(sorted((row["old_samples"], row["new_samples"]) for row in diff["rows"]),
                         [(3, 0), (3, 6)])


class Strict(RecordingCase):
    VIEWS = [*(f"report --by {by} --format {format}" for by in ("cgroup", "symbol", "comm,binary")
               for format in ("table", "json", "html")),
             *(f"diff perfledger.db perfledger.db --by {by}" for by in ("comm", "symbol")),
             "export --format folded", "export --format trace"]

    def check(self, spoil, status, reason):
        s = self.builder(**SAMPLED)
        s.cgroup(1, 0, "/")
        s.thread(1, "db")
        s.counts(1, 1, 5, 5, 5)
        s.samples(1, 1, ["main"], 1)
        spoil(s)
        s.commit()
        s.close()
        for view in self.VIEWS:
            with self.subTest(view):
                result = self.perfledger(*view.split(), "--strict", status=status)
                self.assertRegex(result.stderr, reason)

    def test_a_wrong_total(self):
        self.check(lambda s: s.send("balance", TOTAL, 0, 0, 1), 1, "--strict: balance: NOT EXACT")

    def test_unattributed_counts(self):
        self.check(lambda s: s.balance(UNATTRIBUTED, MS, 0, 0), 1, "--strict: unattributed: 1.0")

    def test_a_loss(self):
        self.check(lambda s: s.loss("files", 3), 1, "--strict: lost: executable files")

    def test_nothing_wrong(self):
        self.check(lambda s: None, 0, r"\A\Z")


class Keys(Views):
    THREADS = {1: ("db", 10, 10), 2: ("io", 11, 10), 3: ("io", 12, 10), 4: ("io", 20, 20)}
    CGROUPS = {1: "/", 2: "/a", 3: "/a/deep"}
    FIELDS = dict(cgroup=["cgroup"], thread=["tid", "cgroup"], process=["pid"], comm=["comm"],
                  binary=["binary"], symbol=["symbol", "binary"])

    def setUp(self):
        super().setUp()
        s = self.builder(**SAMPLED)
        for id, path in self.CGROUPS.items():
            s.cgroup(id, id - 1, path)
        for id, (comm, tid, pid) in self.THREADS.items():
            s.thread(id, comm, tid, pid, process=1 if pid == 10 else id)
        rng, self.facts = random.Random(2), []
        for _ in range(2):
            for _ in range(50):
                thread, cgroup, n = rng.randint(1, 4), rng.randint(1, 3), rng.randint(1, 99)
                binary, symbol = rng.choice([("app", "f"), ("app", "g"), ("lib.so", "h")])
                s.counts(thread, cgroup, n, n, n)
                s.samples(thread, cgroup,
                          ["main", s.location(s.binary(f"/bin/{binary}"), symbol)], n)
                self.facts.append(dict(zip(("comm", "tid", "pid"), self.THREADS[thread]), n=n,
                                       cgroup=self.CGROUPS[cgroup], binary=binary, symbol=symbol))
            s.commit()
        s.close()

    def check(self, by, rows, amount):
        fields = [field for key in by.split(",") for field in self.FIELDS[key]]
        expected = collections.Counter()
        for fact in self.facts:
            expected[tuple(fact[field] for field in fields)] += fact["n"]
        self.assertEqual(sorted((tuple(row[field] for field in fields), amount(row))
                                for row in rows), sorted(expected.items()))

    def test_report_of_counts(self):
        for by in "cgroup,comm", "comm,process", "process,cgroup", "thread,comm,cgroup":
            with self.subTest(by):
                report = self.json("report", "--by", by, "--strict")
                self.check(by, report["rows"], lambda row: row["counts"]["page-faults"])
        self.assertRegex(self.perfledger("report", "--by", " Comm, cgroup,").stdout,
                         r" comm +cgroup\n(.*\n)*.* db +/a/deep\n")

    def test_report_of_samples(self):
        for by in ("comm,symbol", "binary,cgroup", "thread,symbol", "process,comm,binary",
                   "binary,symbol"):
            with self.subTest(by):
                self.check(by, self.json("report", "--by", by)["rows"], lambda row: row["samples"])
                self.check(by, [{**row, **{id: int(row[id]) for id in ("pid", "tid") if id in row}}
                                for row in self.csv("report", "--by", by)],
                           lambda row: int(row["samples"]))
        rows = self.json("report", "--by", "comm,symbol", "--sort", "total", "--symbol", "main")
        self.check("comm", rows["rows"], lambda row: row["total_samples"])
        rows = self.json("report", "--by", "comm,symbol", "--sort", "comm")["rows"]
        self.assertEqual([row["comm"] for row in rows], ["db"] * 3 + ["io"] * 3)
        self.assertRegex(self.perfledger("report", "--by", "comm,symbol", "--callers", "1").stdout,
                         r"comm +binary +symbol\n.* io +(app|lib.so) +[fgh]\n.* io +app +└─main")
        page = self.page("report", "--by", "comm,symbol")
        self.assertEqual(sorted(table(page, "rows by comm,symbol", "comm", "symbol")),
                         [(comm, symbol) for comm in ("db", "io") for symbol in "fgh"])

    def test_diff(self):
        pair = ["diff", "perfledger.db", "perfledger.db", "--by"]
        for by in "cgroup,comm", "comm,symbol", "cgroup,binary", "cgroup,comm,symbol":
            with self.subTest(by):
                diff = self.json(*pair, by, "-e", "samples")
                self.assertEqual(diff["by"], by)
                self.check(by, diff["rows"], lambda row: row["old_samples"])
        self.check("cgroup,comm", self.json(*pair, "comm,cgroup", "-e", "page-faults")["rows"],
                   lambda row: row["new"])
        self.assertRegex(self.perfledger(*pair, "comm,symoff").stdout,
                         r"binary +comm +symoff\n(.*\n)*.* lib.so +db +h\n")

    def test_exports(self):
        rows = [dict(cgroup="/" + "/".join(stack.split(";")[1:-3]), n=weight,
                     pid=int(stack.split(";")[-3][3:]), comm=stack.split(";")[-3][:2])
                for stack, weight in self.folded("--by", "cgroup,process", "-e", "samples",
                                                 "--symbol", "h").items()]
        trace = self.perfledger("export", "--format", "trace", "--by", "cgroup,comm").stdout
        self.assertEqual(set(re.findall(r'"(\w+) \(in (\S+)\)"', trace)),
                         {(fact["comm"], fact["cgroup"]) for fact in self.facts})
        self.facts = [fact for fact in self.facts if fact["symbol"] == "h"]
        self.check("cgroup,process,comm", rows, lambda row: row["n"])

    def test_refusals(self):
        for args, pattern in (("report --by comm,core", "'core' is not one of cgroup"),
                              ("report --by ,", "not one of"),
                              ("diff --by thread,symbol", r"'thread' is not one of cgroup\|comm"),
                              ("export --by comm,symbol", "'symbol' is not one of"),
                              ("report --by comm --symbol f", "--by comm,symbol"),
                              ("report --by cgroup,comm --sort pid", "no 'pid'"),
                              ("report --by comm,symbol --sort cgroup", "binary, comm")):
            with self.subTest(args):
                self.assertRefused(args.split(), pattern, status=2)


class Globs(RecordingCase):
    COMMS = ["kworker/0:1", "kworker/1:0", "a[1]", "a1", "x*", "xy", "a\\b", "é"]
    CGROUPS = ["/", "/system.slice", "/system.slice/a\\x2db.service", "/system.slice/c.service",
               "/system.slice/c.service/sub", "/job[1]", "/job1", "/job1/c.service"]
    SYMBOLS = ["V::operator[](int)", "V::operator*(V)", "V::operator*=(V)", "V::operator+(V)",
               "(anonymous namespace)::run(int)", "parse_a", "parse_b", "n"]
    BINARIES = ["/bin/app", "/lib/libc.so.6", "/lib/libz.so.1", "/bin/[", "/bin/k", "/opt/a[1]",
                "/opt/a1", "/opt/deep/b"]

    def setUp(self):
        super().setUp()
        s = self.builder(**SAMPLED)
        for i, (comm, path, symbol, binary) in enumerate(
                zip(self.COMMS, self.CGROUPS, self.SYMBOLS, self.BINARIES)):
            s.cgroup(i + 1, i and self.CGROUPS.index(path.rpartition("/")[0] or "/") + 1, path)
            s.thread(i + 1, comm)
            s.counts(i + 1, i + 1, 1, 1, 1)
            s.samples(i + 1, i + 1, [s.location(s.binary(binary), symbol)], 1)
        s.commit()
        s.close()

    def check(self, option, cases):
        for pattern, numbers in cases.items():
            with self.subTest(pattern):
                rows = self.json("report", "--by", "comm,symbol", option, pattern)["rows"]
                self.assertEqual(sorted(self.COMMS.index(row["comm"]) for row in rows), numbers)

    def test_comms(self):
        self.check("--comm", {"kworker*": [0, 1], "kworker/[1-9]:?,xy": [1, 5], "?": [7],
                              "a[0-9]": [3], "a\\*": [6], "worker*": [], "x[*y]": [4, 5],
                              "a[1]": [2], "x*": [4], "a\\b": [6], "[": []})
        self.assertEqual(faults(self.json("report", "--by", "comm", "-c", "x?"), "comm"),
                         [("x*", 1), ("xy", 1)])

    def test_cgroups(self):
        self.check("--cgroup", {"/system.slice/*.service": [2, 3, 4], "*.service": [2, 3, 4, 7],
                                "/*/sub": [], "*/sub": [4], "/sys/fs/cgroup/job?/": [6, 7],
                                "system.slice/a\\x2d*": [2], "/system.slice/a\\x2db.service": [2],
                                "/job[1]": [5], "*": [*range(8)]})

    def test_symbols(self):
        self.check("--symbol", {"parse_*": [5, 6], "*::run": [4], "V::*": [0, 1, 2, 3],
                                "V::operator[]": [0], "V::operator*": [1], "V::operator*(V)": [1],
                                "[unknown]": []})

    def test_binaries(self):
        self.check("--binary", {"lib?.so*": [1, 2], "/opt/*": [5, 6, 7], "*p*": [0], "[": [3],
                                "a[1]": [5], "/opt/a[1]": [5], "[kernel]": []})

    def test_a_name_in_one_run_is_literal_in_all(self):
        s = self.builder("other.db")
        s.cgroup(1, 0, "/")
        s.thread(1, "xy")
        s.counts(1, 1, 1, 1, 1)
        s.commit()
        s.close()
        rows = self.json("diff", "other.db", "perfledger.db", "-c", "x*", "-e", "page-faults")
        self.assertEqual([row["comm"] for row in rows["rows"]], ["x*"])
