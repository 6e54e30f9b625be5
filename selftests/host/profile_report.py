# SPDX-License-Identifier: GPL-2.0
"""Reports of samples, on recordings of known contents, and the options of sampling."""

from host_cli import JIT, SAMPLED, STRIPPED, RecordingCase

RUN = "space::run(int)"


def samples(report, *keys):
    return [(*(row[key] for key in keys), row["samples"]) for row in report["rows"]]


class Profile(RecordingCase):
    def setUp(self):
        super().setUp()
        s = self.builder(**SAMPLED)
        s.cgroup(1, 0, "/")
        s.cgroup(2, 1, "/web")
        s.thread(1, "one", tid=10)
        s.thread(2, "two", tid=20)
        app, lib = s.binary("/bin/app", "aa"), s.binary("/lib/libz.so", "bb", status=STRIPPED)
        main = s.location(app, "main", 0x1000, 4, "/src/main.c", 3)
        walk = s.location(app, "walk", 0x2000, 8, "/src/walk.c", 7)
        s.samples(1, 1, [main, s.location(app, RUN, 0x3000, 0x10, "/src/run.cc", 20)], 10)
        s.samples(1, 1, [main, walk, walk, s.location(app, RUN, 0x3000, 0x20, "/src/run.cc", 21)],
                  40)
        s.commit()
        s.samples(2, 2, [main, walk, walk], 30)
        s.samples(2, 2, [main, s.location(lib, None, 0x500)], 20)
        s.loss("samples", 9, cpu=1)
        s.loss("sample_throttles", 2, cpu=0)
        s.commit()
        s.close()

    def report(self, by, *options):
        return self.json("report", "--by", by, *options)

    def test_each_key(self):
        self.assertEqual(samples(self.report("binary"), "binary", "path", "build_id", "share"),
                         [("app", "/bin/app", "aa", 0.8, 80),
                          ("libz.so", "/lib/libz.so", "bb", 0.2, 20)])
        self.assertEqual(samples(self.report("symbol"), "symbol", "line", "why_unnamed", "period"),
                         [(RUN, 21, None, 50 * 10**6, 50), ("walk", 7, None, 30 * 10**6, 30),
                          ("[unknown]", None, "stripped", 20 * 10**6, 20)])
        self.assertEqual(samples(self.report("symoff"), "symoff", "offset", "address"),
                         [(RUN + "+0x20", 32, "0x3020", 40), ("walk+0x8", 8, "0x2008", 30),
                          ("0x500", None, "0x500", 20), (RUN + "+0x10", 16, "0x3010", 10)])
        self.assertEqual(samples(self.report("line", "--binary", "app"), "source", "line"),
                         [("/src/run.cc", 21, 40), ("/src/walk.c", 7, 30), ("/src/run.cc", 20, 10)])

    def test_a_total_counts_recursion_once(self):
        self.assertEqual(samples(self.report("symbol", "--sort", "total"), "symbol",
                                 "total_samples"),
                         [("main", 100, 0), ("walk", 70, 30), (RUN, 50, 50), ("[unknown]", 20, 20)])

    def test_callers(self):
        def tree(row):
            return [(each["symbol"], each["line"], each["samples"], *tree(each))
                    for each in row.get("callers", [])]

        self.assertEqual(tree(self.report("symbol")["rows"][0]), [("walk", 7, 40), ("main", 3, 10)])
        self.assertEqual(tree(self.report("symbol", "--callers", "2")["rows"][0]),
                         [("walk", 7, 40, ("walk", 7, 40)), ("main", 3, 10)])
        self.assertEqual([row["called_by"] for row in self.csv("report", "--by", "binary")],
                         ["", "app"])
        self.assertRegex(self.perfledger("report", "--by", "symbol").stdout,
                         r"50\.0% +50\.0% +50 +50\.00 +app +space::run\(int\) "
                         r"+run.cc:21 +walk \(80%\)")
        table = self.perfledger("report", "--callers", "3", "--limit", "1").stdout
        self.assertRegex(table,
                         r"(?s)├─walk.*│ └─walk.*│   └─main.*\n10\.0% .*└─main +main.c:3\n2 more")

    def test_filters(self):
        for options, expected in (("-t 10", [50]), ("-p 20", [30, 20]), ("-c one", [50]),
                                  ("-G /web", [30, 20]), ("--time 1.5,", [30, 20]),
                                  ("--symbol space::run --symbol walk", [50, 30]),
                                  ("--binary BB", [20]), ("--symbol space", []),
                                  ("--sort symbol --reverse", [30, 50, 20])):
            with self.subTest(options):
                rows = self.report("symbol", *options.split())["rows"]
                self.assertEqual([row["samples"] for row in rows], expected)
        report = self.report("symbol", "-G", "/web", "--symbol", "walk")
        self.assertEqual((report["rows"][0]["share"], report["profile"]["filtered"]), (0.6, 50))
        self.assertIn("no sample matches", self.perfledger("report", "--symbol", "x").stdout)

    def test_intervals(self):
        self.assertEqual(samples(self.report("symbol", "--intervals"), "interval", "symbol",
                                 "share"),
                         [(1, RUN, 1, 50), (2, "walk", 0.6, 30), (2, "[unknown]", 0.4, 20)])

    def test_what_is_missing_is_said(self):
        table = self.perfledger("report", "--by", "symbol", "--strict", status=1).stdout
        self.assertRegex(table, "no symbol for 20 in libz.so: stripped")
        self.assertRegex(table, r"lost: samples.*: 9\n  CPU 1: 9 between 1.000 s and 2.000 s")
        self.assertRegex(table, r"lost: times that the kernel paused sampling.*: 2\n")
        self.assertEqual(self.report("binary")["profile"]["unnamed"],
                         [{"binary": "libz.so", "why_unnamed": "stripped", "samples": 20}])
        self.assertIn("--by symbol", self.perfledger("report").stdout)

    def test_html_has_the_rows(self):
        self.assertIn("run.cc:21",
                      self.perfledger("report", "--by", "line", "--format", "html").stdout)


class Identity(RecordingCase):
    def test_builds_stay_apart_and_paths_of_one_build_do_not(self):
        s = self.builder(**SAMPLED)
        for count, path, build_id in ((1, "/a/app", "aa"), (2, "/b/app (deleted)", "aa"),
                                      (4, "/a/app", "bb")):
            s.samples(1, 1, [s.location(s.binary(path, build_id), "main")], count)
        for count, address in (8, 0x1000), (16, 0x2000):
            s.samples(1, 1, [s.location(s.binary("[jit]", kind=JIT), b"\x1b[2J\xff", address)],
                      count)
        s.commit()
        s.close()
        self.assertEqual(samples(self.json("report", "--by", "symbol"), "build_id"),
                         [(None, 24), ("bb", 4), ("aa", 3)])
        self.assertRegex(self.perfledger("report", "--by", "symbol").stdout,
                         r"\\x1b\[2J\\xff\n.* app \(bb\) +main\n.* app \(aa\) +main\n")

    def test_refusals(self):
        self.builder().close()
        self.assertRefused(["report", "--by", "symbol"], "no samples; record them with -F")
        for options, message in (("report --by thread --callers 2", "use --by symbol"),
                                 ("report --by line --sort pid", "samples, total, symbol"),
                                 ("record -F 0 true", "such as 999"),
                                 ("record -F 1e3 true", "such as 999"),
                                 ("record -F 4000000000 true", "perf_event_max_sample_rate"),
                                 ("record -F 9 -c 9 true", "drop one"),
                                 ("record --call-graph lbr true", "use dwarf, dwarf,SIZE or fp"),
                                 ("record -g --no-maps true", "drop --no-maps"),
                                 ("stat -a --by symbol --cgroups-only", "drop --cgroups-only"),
                                 ("record --sample-buffer 1 true", "from 4K to 1G"),
                                 ("record --sample-event cs --sample-event cs true", "once")):
            with self.subTest(options):
                self.assertRefused(options.split(), message, status=2)
