# SPDX-License-Identifier: GPL-2.0
"""report --format html, in a browser."""

from browser import BrowserCase
from host_cli import KERNEL, SAMPLED, SECOND, STRIPPED, UNATTRIBUTED
from selenium.webdriver.common.keys import Keys

HOSTILE = ["</script><img src=x onerror=alert(1)>", "<!--<script>", "\"'&amp;`${x}`", "__proto__",
           "a\u202eb\n\x1b[2J", b"\xff\xfe"]
SHOWN = HOSTILE[:4] + ["a\\u202eb\\n\\x1b[2J", "\\xff\\xfe"]
HALF = SECOND // 2


class Page(BrowserCase):
    def known(self):
        s = self.builder(**SAMPLED, hostname="box")
        for id, parent, path in (1, 0, "/"), (2, 1, "/a"), (3, 2, "/a/deep"), (4, 1, "/b"):
            s.cgroup(id, parent, path)
        s.thread(1, "db")
        s.thread(2, "web")
        s.counts(1, 3, SECOND, SECOND, 9)
        s.counts(2, 4, HALF, HALF, 1000)
        s.samples(1, 3, ["main", "query", "scan"], 60)
        s.samples(1, 3, ["main", "query"], 20)
        s.commit()
        s.counts(1, 2, HALF, HALF, 70)
        s.samples(2, 4, ["main", s.location(s.binary("[kernel]", kind=KERNEL), "read")], 15)
        s.samples(2, 4, [s.location(s.binary("/lib/libz.so", status=STRIPPED), None)], 5)
        s.commit()
        s.close()

    def test_tables_sort_and_filter(self):
        self.known()
        self.open("report", "--strict")
        self.assertEqual(self.each("#warnings"), [])
        self.assertIn("host box", self.each(".facts span"))
        self.assertEqual(self.column("cgroup"), ["/", "a", "deep", "b"])
        self.assertEqual(self.column("page-faults"), ["1,079", "79", "9", "1,000"])
        self.assertEqual(self.column("page-faults", "tfoot")[-1], "1,079")
        self.find("th button", "page-faults").click()
        self.assertEqual(self.column("cgroup"), ["/", "b", "a", "deep"])
        self.find("th button", "page-faults").click()
        self.assertEqual(self.column("cgroup"), ["/", "a", "deep", "b"])
        self.find("[placeholder='filter rows']").send_keys("DEE")
        self.assertEqual(self.column("cgroup"), ["/", "a", "deep"])
        box = self.find("[placeholder='filter rows']")
        box.send_keys(Keys.BACKSPACE * 3, "/a/deep ")
        self.assertEqual(self.column("cgroup"), ["/", "a", "deep"])
        box.send_keys("x")
        self.assertEqual(self.each(".empty")[0], "no row matches '/a/deep x'")
        box.send_keys(Keys.BACKSPACE * 9)
        self.find("header button", "processes").click()
        self.assertEqual(self.column("comm"), ["db", "web"])
        self.assertEqual(self.column("page-faults"), ["79", "1,000"])
        self.assertEqual(self.column("symbol")[:3], ["scan", "query", "read"])
        self.assertEqual(self.each("section:last-of-type th")[:3], ["binary", "symbol", "share"])
        self.find("header button", "binaries").click()
        self.assertEqual(self.column("binary"), ["app", "[kernel]", "libz.so"])

    def test_timelines(self):
        self.known()
        self.open("report", "--metric", "twice=2 * page\\-faults")
        self.assertEqual(list(zip(self.each(".path"), self.each(".peak"))),
                         [("/", "peak 1.5"), ("/a", "peak 1"), ("/a/deep", "peak 1"),
                          ("/b", "peak 0.5")])
        self.choose("show", "page-faults/s")
        self.assertEqual(self.tip(self.find("svg"), 0.25),
                         ["/", "0.000 s to 1.000 s", "page-faults/s: 1,009"])
        self.assertRegex("\n".join(self.each(".notes p")),
                         "'/s' is for each second on the clock\n.*'per_sec' is .* second on a CPU")
        self.choose("show", "twice")
        self.assertEqual(self.tip(self.find("svg"), 0.75)[1:], ["1.000 s to 2.000 s", "twice: 140"])

    def test_flame_graph_zooms_groups_and_searches(self):
        self.known()
        self.open("report")
        whole = [("[libz.so]", 5), ("all", 100), ("db", 80), ("main", 15), ("main", 80),
                 ("query", 80), ("read", 15), ("scan", 60), ("web", 20)]
        self.assertEqual(self.frames(), whole)
        self.assertEqual(self.tip(self.find(".flame div", "query")),
                         ["query", "app", "80 ms, 80.00% of all", "20 ms in itself"])
        self.assertRegex(self.tip(self.find(".flame div", "[libz.so]"))[1], "^stripped")
        self.find(".flame div", "query").click()
        self.assertEqual(self.frames(),
                         [("all", 100), ("db", 100), ("main", 100), ("query", 100), ("scan", 75)])
        self.find("button", "reset zoom").click()
        self.assertEqual(self.frames(), whole)
        self.choose("group by", "nothing")
        self.assertIn(("main", 95), self.frames())
        self.choose("group by", "cgroup and program")
        self.assertIn(("/a/deep", 80), self.frames())
        self.find("[placeholder='find functions']").send_keys("r")
        self.assertEqual(sorted(self.each(".match")), ["query", "read"])
        self.assertEqual(self.each(".found p"), [
            "2 functions: 95.00% with callees, 35.00% in itself",
            "query 80.00% with callees, 20.00% in itself",
            "read 15.00% with callees, 15.00% in itself"])
        self.find(".flame div", "db").click()
        self.assertEqual(self.each(".found p")[0],
                         "1 function within db: 100.00% with callees, 25.00% in itself")
        self.choose("match", "the whole name")
        self.assertEqual(self.each(".found p"), ["no function within db matches"])
        self.find("[placeholder='find functions']").send_keys(Keys.ESCAPE)
        self.assertIn(("db", 100), self.frames())

    def test_options_narrow_every_view(self):
        self.known()
        self.open("report", "--time", "1,", "-G", "/a", "--sort", "pid", "--limit", "1")
        self.assertEqual(self.each(".path"), ["/", "/a"])
        self.assertEqual(self.frames(), [("all", 100)])
        self.assertEqual(self.column("page-faults"), ["70"])
        self.assertRegex("\n".join(self.each(".notes p")),
                         "(?s)20 more were filtered out.*1 more rows.*intervals 2 to 2 of 2")
        html = ["report", "--format", "html"]
        self.assertRefused([*html, "--intervals"], "timelines", status=2)
        self.assertRefused([*html, "--sort", "nonesuch"], "nonesuch", status=2)
        self.assertRefused([*html, "--time", "9,"], "nothing was recorded then")

    def test_all_keys_of_a_row_come_first(self):
        self.known()
        self.open("report", "--by", "cgroup,comm,symbol")
        self.assertEqual(self.each("th")[:5], ["comm", "cgroup", "binary", "symbol", "share"])

    def test_filters_on_code_narrow_the_page(self):
        self.known()
        self.open("report", "--symbol", "scan")
        self.assertEqual(self.frames(), [(name, 100) for name in
                                         ("all", "db", "main", "query", "scan")])
        self.assertEqual(self.column("symbol"), ["scan"])
        self.assertEqual(self.each("h2"), ["Stacks", "Profile"])
        self.assertRegex("\n".join(self.each(".notes p")), "40 more were filtered.*\n.*no counts")
        self.open("report", "--binary", "[kernel]")
        self.assertEqual(self.frames(), [(name, 100) for name in ("all", "main", "read", "web")])

    def test_the_heading_names_the_filters(self):
        self.known()
        self.open("report", "-c", "d*", "-G/a", "-p101", "-t101", "--time=,1", "--binary=app",
                  "--symbol", "<b>")
        self.assertEqual(self.each("h1"), [
            "perfledger: all CPUs, filtered by --comm d* --cgroup /a --pid 101 --tid 101 "
            "--time ,1 --binary app --symbol <b>"])
        self.open("diff", "perfledger.db", "perfledger.db", "--comm", "db")
        self.assertRegex(self.each("h1")[0], "to perfledger.db, filtered by --comm db$")

    def test_a_frame_of_several_binaries_names_none_of_them(self):
        s = self.builder(**SAMPLED)
        for id, name in enumerate(["db", "web"], 1):
            s.thread(id, name)
            binary = s.binary(f"/bin/{name}", f"0{id}")
            s.samples(id, 1, [s.location(binary, "main"), s.location(binary, f"in_{name}")], 5)
        s.commit()
        s.close()
        self.open("report")
        self.assertEqual(sorted(self.each(".flame div", "e.frame.name == 'main' && e.frame.binary"
                                                        " || ''"))[-2:], ["db", "web"])
        self.choose("group by", "nothing")
        self.assertEqual(self.tip(self.find(".flame div", "main"))[:3],
                         ["main", "several binaries", "10 ms, 100.00% of all"])
        self.assertEqual(self.tip(self.find(".flame div", "in_web"))[1], "web")

    def test_functions_of_one_name_stay_apart_in_every_grouping(self):
        s = self.builder(**SAMPLED)
        s.thread(1, "app")
        app, lib = s.binary("/bin/app"), s.binary("/lib/libx.so")
        for count, binary, addr, source in ((2, app, 0x2000, "a.c"), (3, app, 0x3000, "b.c"),
                                            (5, lib, 0x2000, "x.c")):
            s.samples(1, 1, ["main", s.location(binary, "helper", addr, source=source)], count)
        s.commit()
        s.close()
        self.open("report")
        for grouping in "program", "nothing":
            self.choose("group by", grouping)
            self.assertEqual([frame for frame in self.frames() if "helper" in frame[0]],
                             [("helper (a.c)", 20), ("helper (b.c)", 30), ("helper (libx.so)", 50)])
            self.assertEqual(self.tip(self.find(".flame div", "helper (libx.so)"))[1], "libx.so")

    def test_losses_and_estimates_show(self):
        s = self.builder(counters=[("cycles", 0, 0), ("cpu-clock", 0, 1)], mode="cgroups")
        for id, parent, path in (1, 0, "/"), (2, 1, "/never"), (3, 1, "/half"):
            s.cgroup(id, parent, path)
        s.counts(0, 2, SECOND, 0, 0)
        s.counts(0, 3, HALF, 100, HALF // 2)
        s.balance(UNATTRIBUTED, 2000000, 0, 0)
        s.loss("unattributed_slices", 7, cpu=1)
        s.commit()
        s.close()
        self.open("report", "--strict", status=1)
        self.assertRegex("\n".join(self.each("#warnings p")),
                         "(?s)^lost: turns.*: 7\n  CPU 1.*\nunattributed: 2.000 ms")
        self.assertEqual(self.each("header button"), ["cgroups"])
        for _ in "down", "up":
            self.find("th button", "cycles").click()
            self.assertEqual(self.column("cycles")[1:], ["200", "not counted"])
        self.assertEqual(self.column("covered")[1], "50.0%")
        self.choose("show", "cycles/s")
        self.assertEqual(self.each(".peak")[1:], ["not counted", "peak 200"])
        self.assertRegex("\n".join(self.tip(self.find("svg:nth-of-type(3)"))),
                         "cycles/s: 200\nan estimate.*\nsomething was lost")

    def test_names_stay_text(self):
        s = self.builder(counters=[HOSTILE[0]], scope="command", command=HOSTILE[0],
                         **{**SAMPLED, "sample_event": HOSTILE[1]})
        for id, name in enumerate(HOSTILE, 1):
            s.cgroup(id, 0, name)
            s.thread(id, name)
            s.counts(id, id, 100 - id, 1)
            s.samples(id, id, [s.location(s.binary(name), name)], 1)
        s.commit()
        s.close()
        self.open("report")
        self.assertEqual(self.browser.title, f"perfledger: '{HOSTILE[0]}'")
        self.assertEqual(self.column("comm"), SHOWN)
        self.assertEqual(self.each(".path"), SHOWN)
        self.assertEqual(sorted(self.each(".flame div")), sorted(["all", *SHOWN * 2]))
        self.assertEqual(self.tip(self.find(".flame div", SHOWN[0]))[0], SHOWN[0])
        self.assertEqual(self.each("img, script", "e.tagName"), ["SCRIPT", "SCRIPT"])

    def test_long_recordings_and_deep_stacks(self):
        s = self.builder(**SAMPLED)
        s.thread(1, "deep")
        for id in range(1, 41):
            s.cgroup(id, int(id > 1), f"/{id}")
            s.counts(1, id, 1, 1, 1)
        s.samples(1, 1, ["again"] * 8192, 1)
        for i in range(602):
            s.counts(1, 1, 0, 0, 100 * (i % 2))
            s.commit()
        s.close()
        self.open("report")
        self.choose("show", "page-faults/s")
        self.assertEqual(self.tip(self.find("svg"))[2], "page-faults/s: 50")
        self.assertEqual(self.each(".flame", "e.offsetHeight / 18"), [8194])
        self.browser.execute_async_script("""
            const [scroller, done] = arguments;
            scroller.addEventListener("scroll", () => done());
            scroller.scrollTop = scroller.scrollHeight;""", self.find("[role=tree]"))
        self.assertEqual(max(self.each(".flame div", "e.frame.depth")), 8193)
        self.assertRegex("\n".join(self.each(".notes p")), "up to 2 intervals\n10 more cgroups")

    def test_names_stay_in_sight(self):
        path = "/" + "long-" * 60 + "the-end"
        s = self.builder(counters=[f"a-long-event-{i}" for i in range(20)])
        s.cgroup(1, 0, path)
        s.thread(1, "db")
        s.counts(1, 1, *range(1, 22))
        s.commit()
        s.close()
        self.open("report")
        self.each(".scroll", "e.scrollLeft = 2000")
        self.assertEqual(self.each(".long :last-child", """(e.scrollIntoView({inline: "nearest"}),
            (({ right, top }) => document.elementFromPoint(right - 2, top + 5) == e)(
                e.getBoundingClientRect()))"""), [True, True])
        self.assertEqual(self.each(".scroll", "e.scrollLeft"), [2000])

    def test_many_tabs_wrap(self):
        s = self.builder(counters=[f"a-long-event-{i}" for i in range(20)])
        s.cgroup(1, 0, "/")
        s.thread(1, "db")
        s.counts(1, 1, *range(21))
        s.commit()
        s.close()
        self.open("diff", "perfledger.db", "perfledger.db")
        self.find("header button", "a-long-event-19").click()
        self.assertEqual(self.column("new"), ["20"])

    def test_a_recording_without_intervals(self):
        self.builder(**SAMPLED).close()
        self.open("report")
        self.assertIn("all CPUs: no interval to show", self.each(".notes p"))
