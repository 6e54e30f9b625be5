# SPDX-License-Identifier: GPL-2.0
"""Metrics in reports, on recordings of known contents."""

import json
import re
from pathlib import Path

from host_cli import PERFLEDGER, SECOND, RecordingCase
from terminal import Terminal

MSEC = SECOND // 1000


def write(path, *metrics):
    Path(path).write_text(json.dumps(metrics, indent=2))
    return f"--metrics-file={path}"


def metric(name, expression, **more):
    return {"MetricName": name, "MetricExpr": expression, **more}


class MetricCase(RecordingCase):
    def rows(self, *args):
        return self.json("report", "--by", "thread", "--sort", "tid", *args)["rows"]

    def values(self, name, *args):
        return [row["metrics"][name] for row in self.rows(*args)]

    def value(self, expression):
        return self.values("x", "--metric", f"x={expression}")[0]


class Known(MetricCase):
    EVENTS = ["page-faults", "cycles", "instructions", "branches", "branch-misses", "sched:a-b"]

    def setUp(self):
        super().setUp()
        s = self.builder(counters=self.EVENTS)
        s.cgroup(1, 0, "/")
        s.cgroup(2, 1, "/a")
        s.thread(1, "fast")
        s.thread(2, "slow")
        s.counts(1, 1, 500 * MSEC, 100, 10**9, 3 * 10**9, 200, 2, 7)
        s.counts(2, 2, 250 * MSEC, 1000, 10**9, 10**9 // 2, 0, 0, 0)
        s.commit()
        s.counts(1, 1, 500 * MSEC, 300, 10**9, 10**9, 200, 18, 0)
        s.commit()
        s.close()


class Reports(Known):
    def test_built_ins_appear_when_their_events_are_there(self):
        self.assertEqual([row["metrics"] for row in self.rows()], [
            dict(cpus_used=0.5, ghz=2, ipc=2, branch_miss_rate=5, page_faults_per_sec=400,
                 sched_a_b_per_sec=7),
            dict(cpus_used=0.125, ghz=4, ipc=0.5, branch_miss_rate=None, page_faults_per_sec=4000,
                 sched_a_b_per_sec=0)])

    def test_each_interval_has_its_own(self):
        self.assertEqual(self.values("ipc", "--intervals"), [3, 0.5, 1])
        self.assertEqual(self.values("cpus_used", "--intervals"), [0.5, 0.25, 0.5])
        self.assertEqual(self.values("page_faults_per_sec", "--time", "1.5,"), [600])

    def test_a_subtree_s_come_from_its_sums(self):
        root, child = self.json("report")["rows"]
        self.assertEqual((root["metrics"]["ipc"], root["subtree_metrics"]["ipc"]), (2, 1.5))
        self.assertEqual(child["metrics"], child["subtree_metrics"])

    def test_a_narrow_terminal_loses_only_the_rates_not_asked_for(self):
        for width, args, missing in (300, [], ""), \
                (120, [], "page_faults_per_sec, sched_a_b_per_sec"), \
                (120, ["-M", "page_faults_per_sec"], "sched_a_b_per_sec"):
            with Terminal(PERFLEDGER, "report", Path("perfledger.db").resolve(), *args,
                          width=width, height=50) as terminal:
                screen = terminal.expect("^exit 0").string
            self.assertEqual(re.findall("no room for (?:own, )?(.*);", screen),
                             [missing] if missing else [])
            self.assertEqual(len(re.findall("(?<!')per_sec", screen)), 2, screen)

    def test_undefined_is_null_empty_or_a_dash(self):
        args = ["--by=comm", "--metric", "x=7 / branches"]
        self.assertEqual(self.values("x", *args[1:]), [7 / 400, None])
        self.assertEqual([row["x"] for row in self.csv("report", *args)], ["0.0175", ""])
        self.assertRegex(self.perfledger("report", *args).stdout, r" 0 +0 +0 +- +0.12.* slow")
        for expression in "1e308 * 10", "1 % 0", "min(1, 0 / 0)", "1 if 0 / 0 else 2", "0 / 0 < 1":
            self.assertIsNone(self.value(expression), expression)

    def test_sort_by_a_metric(self):
        for key, order in ("ipc", ["fast", "slow"]), ("GHz", ["slow", "fast"]):
            self.assertEqual([row["comm"] for row in self.rows("--sort", key)], order)

    def test_spellings_of_events(self):
        for expression in "page-faults", r"page\-faults", "FAULTS", "page-faults-0", " faults\r\n":
            self.assertEqual(self.value(expression), 400, expression)
        self.assertEqual(self.value(r"sched:a\-b"), 7)
        self.assertEqual(self.value("branches-branch-misses"), 380)

    def test_spellings_of_the_newest_perf(self):
        for expression in (r"software@page\-faults\,name\=page\-faults@",
                           r"software@faults\,name=x@", "faults if #target_cpu else task-clock",
                           "faults / aggr_nr(faults)", "200 * tool@duration_time@"):
            self.assertEqual(self.value(expression), 400, expression)

    def test_a_definition_may_use_and_replace_another(self):
        self.assertEqual(self.values("y", "--metric=y=x + 1", "--metric=x=1 / IPC"), [1.5, 3])
        self.assertEqual(self.values("ipc", "--metric=ipc=7"), [7, 7])

    def test_names_and_groups_pick_from_a_file(self):
        file = write("m.json", metric("a", "1", MetricGroup="One;Two"),
                     metric("b", "2", MetricGroup="Two"), metric("c", "3"))
        for args, chosen in ([], "abc"), (["-M", "one"], "a"), (["-M", "TWO, a"], "ab"):
            self.assertEqual([key for key in self.rows(file, *args)[0]["metrics"] if len(key) == 1],
                             list(chosen))

    def test_scale_unit_and_threshold(self):
        file = write("m.json", metric("cpi", "cycles / instructions", ScaleUnit="1e2%",
                                      MetricThreshold="cpi > 1 & ghz > 3"), metric("x", "cpi"))
        report = self.json("report", "--by=thread", "-stid", file)
        self.assertEqual([(row["metrics"]["cpi"], row["metrics"]["x"], row["over_threshold"])
                          for row in report["rows"]], [(50, 0.5, []), (200, 2, ["cpi"])])
        self.assertEqual(report["metric_definitions"]["cpi"]["unit"], "%")
        self.assertRegex(self.perfledger("report", "--by=comm", file).stdout,
                         r"(?s)cpi\(%\).* 200\.00 +! .*slow.*\n! past the metric's threshold\n")

    def test_what_was_not_recorded_is_said(self):
        self.assertRefused(["report", "-M", "llc_miss_rate"], "needs 'LLC-load-misses', which was")
        self.assertRefused(["report", "--metric=x=cylces"], "did you mean 'cycles'")
        self.assertRefused(["report", "--metric=x=#num_cpus"], "not known of the machine that rec")
        self.assertRefused(["report", "-M", "Mises"], "did you mean 'Misses'", status=2)
        self.assertIn("'llc_miss_rate' cannot be computed",
                      self.perfledger("report", "-M", "Misses").stderr)


class BadInput(Known):
    def test_syntax_errors_point_at_the_column(self):
        for expression, message in [
                ("cycles +", "expected a number, a name or '.' at column 9, where the expression"),
                ("cycles * / 2", "at column 10, before '/ 2'"), ("", "at column 1"),
                ("(cycles", "expected '.' at column 8"), ("cycles 2", "an operator at column 8"),
                ("min(1)", "expected ',' at column 6"), ("1 if 2", "expected 'else' at column 7"),
                ("sqrt(2)", "a function such as min, max or d_ratio at column 1"),
                ("cpu/event=1/", "column 10, before '=1/'; .* as cpu@event"),
                ("1 + $\033", r"column 5, before '\$\\033'"),
                ("1e999", "out of range at column 1")]:
            self.assertRefused(["report", f"--metric=x={expression}"], f"'x': .*{message}",
                               status=2)
        self.assertRefused(["report", "--metric", "cycles / 2"], "takes name=expression", status=2)

    def test_cycles_are_refused(self):
        self.assertRefused(["report", "--metric=a=b", "--metric=b=c + 1", "--metric=c=b"],
                           "in the cycle b -> c -> b")
        self.assertRefused(["report", "--metric=a=a"], "refers to itself")

    def test_limits(self):
        def chain(length):
            return write("chain.json", metric("m0", "1"),
                         *(metric(f"m{i + 1}", f"(m{i} + m{i}) / 2") for i in range(length)))

        self.assertEqual(self.value("(" * 100 + "1" + ")" * 100), 1)
        self.assertEqual(self.value("+".join(["1"] * 30000)), 30000)
        self.assertEqual(self.value("-" * 60001 + "1"), -1)
        self.assertEqual(self.values("m64", chain(64), "-M", "m64")[0], 1)
        self.assertRefused(["report", chain(65), "-M", "m65"], "nested more than 64 deep")
        for expression, message in [("(" * 60000, "nested more than 100 deep"),
                                    ("1 if 1 else " * 200 + "1", "nested more than 100 deep"),
                                    ("1+" * 40000 + "1", "longer than 65536 bytes")]:
            self.assertRefused(["report", f"--metric=x={expression}"], message, status=2)

    def test_files_as_they_are_saved(self):
        clean = json.dumps([metric("x", "cycles /\n instructions")], indent=2)
        for text in ("\ufeff" + clean, clean.replace("\n", "\r\n\r\n") + "\r\n", clean.lower(),
                     clean[1:-1]):
            Path("m.JSON").write_bytes(text.encode())
            self.assertEqual(self.values("x", "--metrics-file=."), [0.5, 2])

    def test_a_bad_metric_does_not_stop_the_others(self):
        file = write("m.json", metric("syntax", "1 +"), metric("loop", "loop"), 7,
                     metric("uses_bad", "syntax"), {"MetricName": "empty"},
                     metric("limit", "1", MetricThreshold="limit >"), {"ArchStdEvent": "gone"},
                     metric("good", "faults", MetricThreshold="good > 1 | syntax > 1"))
        result = self.perfledger("report", "--by=thread", "-stid", "--format=json", file)
        row = json.loads(result.stdout)["rows"][0]
        self.assertEqual((row["metrics"]["good"], row["over_threshold"]), (400, ["good"]))
        self.assertFalse({"syntax", "loop", "uses_bad", "empty", "limit"} & set(row["metrics"]))
        bad_entries = ["entry 3: expected an object", "entry 5: metric 'empty' has no MetricExpr",
                       "entry 7: ArchStdEvent 'gone' is not defined"]
        for message in [*bad_entries, "'syntax': expected a number", "'loop' refers to itself",
                        "threshold of metric 'limit': expected"]:
            self.assertIn(message, result.stderr)

        for where in [], ["--counters=4"]:
            result = self.perfledger("plan", "--format=json", file, *where)
            plan = json.loads(result.stdout)
            self.assertEqual((plan["unavailable"], plan["software"]),
                             (["limit", "loop", "syntax", "uses_bad"], ["faults"]))
            self.assertIn("at column 4", plan["rows"][3]["note"])
            self.assertEqual(result.stderr.count("left out: m.json: entry"), len(bad_entries))

        file = write("m.json", metric("syntax", "1 +"), metric("good", "1"))
        for verb in "report", "plan":
            self.assertRefused([verb, file, "-M", "good,syntax"], "'syntax': expected a number")

    def test_bad_files(self):
        for data, message in [(b"", "line 1, column 1: it ends too early"), (b"[]", "no metrics"),
                              (b'[{"MetricName": "x"\n  "a"}]', "line 2, column 3"),
                              (b'[{"MetricName": "x"}]', "entry 1: metric 'x' has no MetricExpr"),
                              (b'[{"MetricExpr": "1"}]', "has no name"), (b"[1]", "an object"),
                              (b'[{"ArchStdEvent": "x"}]', "'x' is not defined"),
                              ("[]".encode("utf-16"), "save it as UTF-8"),
                              (b"[" * 999, "too deep")]:
            Path("m.json").write_bytes(data)
            self.assertRefused(["report", "--metrics-file=m.json"], f"m.json: .*{message}")
        self.assertRefused(["report", "--metrics-file=absent"], "absent: No such file")
        self.assertRefused(["report", "--metrics-file=/dev/zero"], "larger than 32 MiB")


class Made(MetricCase):
    def one_thread(self, counters, *values, **meta):
        s = self.builder(counters=counters, **meta)
        s.thread(1, "one")
        s.counts(1, 1, *values)
        s.commit()
        s.close()

    def groups(self, *groups):
        """A thread that ran for 1000 ns. A group is its running time, and its raw counts."""
        counters, values = [], []
        for number, (running, counts) in enumerate(groups):
            counters += [(name, number, 0) for name in counts] + [("cpu-clock", number, 1)]
            values += [*counts.values(), running]
        self.one_thread(counters, 1000, *values)

    def test_a_metric_reads_one_group_the_smallest(self):
        self.groups((500, dict(A=10, B=10, C=40, D=1)), (250, dict(A=6, B=2, E=1)),
                    (250, dict(A=1000)))
        row, = self.rows("--metric=ab=A / B", "--metric=ac=A / C", "--metric=e=E")
        self.assertEqual([row["metrics"][name] for name in ("ab", "ac", "e")], [3, 0.25, 4])
        self.assertEqual(row.get("estimates", []), [])

    def test_a_split_metric_is_marked(self):
        self.groups((500, dict(A=10)), (250, dict(B=10)))
        row, = self.rows("--metric=x=A / B")
        self.assertEqual((row["metrics"]["x"], row["estimates"]), (0.5, ["x"]))
        self.assertRegex(self.perfledger("report", "--by=comm", "--metric=x=A / B").stdout,
                         r"(?s) 0\.50 +~ .*\n~ an estimate")

    def test_groups_that_always_ran_give_no_estimate(self):
        self.groups((1000, dict(cycles=10)), (1000, dict(instructions=20)))
        row, = self.rows()
        self.assertEqual((row["metrics"]["ipc"], row["estimates"]), (2, []))

    def test_not_counted_is_not_zero(self):
        self.groups((0, dict(A=0)), (1000, dict(B=5)))
        for expression in "A + B", "d_ratio(B, A)", "max(A, B)", "1 if A else 2":
            self.assertIsNone(self.value(expression), expression)

    def test_built_ins_follow_modifiers(self):
        self.one_thread(["cycles:u", "instructions:u", "cycles:k"], 1000, 10, 30, 5)
        self.assertEqual(self.rows()[0]["metrics"], {"cpus_used": 1e-6, "ipc:u": 3,
                                                     "cycles_k_per_sec": 5e6})

    def test_the_recording_s_machine_and_definitions_hold(self):
        saved = {"machine": {"#num_cpus": 977, "#smt_on": 1, "has gone": False},
                 "chosen": ["x"], "definitions": [metric("x", "#num_cpus"), metric("y", "2")]}
        self.one_thread(["A"], 1000, 5, metrics=json.dumps(saved))
        self.assertEqual(self.values("x"), [977])
        self.assertEqual(self.values("y", "-M", "y"), [2])
        self.assertNotIn("x", self.rows("-M", "y")[0]["metrics"])
        self.assertEqual(self.value("A if #SMT_on else gone"), 5)
        self.assertEqual(self.value("num_cpus + tool@SMT_on@"), 978)
        self.assertEqual(self.value("gone if has_event(gone) else 3"), 3)

    def test_damaged_definitions(self):
        self.one_thread(["A"], 1000, 5, metrics='{"definitions": [1]}')
        self.assertRefused(["report"], "'metrics' is damaged")
