# SPDX-License-Identifier: GPL-2.0
"""The verbs plan and list, as far as they need no PMU."""

import json
import random
import subprocess
from pathlib import Path

from metric_model import ARCH, Metrics, entries, label
from host_cli import RecordingCase


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [items[0], *rest]
        for i, group in enumerate(rest):
            yield [*rest[:i], group | items[0], *rest[i + 1:]]


def brute_force(needs, counters):
    """The fewest groups, and then counters, of every way to share groups among metrics."""
    return min((len(groups), sum(map(len, groups))) for groups in partitions(needs)
               if all(len(group) <= counters for group in groups))


def options(needs):
    return [f"--metric={name}={'+'.join(sorted(events))}" for name, events in needs.items()]


class OnPaper(RecordingCase):
    def plan(self, counters, needs, *args):
        """Checks that each metric reads the smallest group that holds it, or is too big."""
        plan = self.json("plan", "--counters", str(counters), *(args or options(needs)))
        groups = [{event.lower() for event in group} for group in plan["groups"]]
        self.assertLessEqual(max(map(len, plan["groups"]), default=0), counters)
        self.assertCountEqual(plan["oversized"],
                              [name for name, events in needs.items() if len(events) > counters])
        self.assertCountEqual([row["metric"] for row in plan["rows"]], needs)
        for row in plan["rows"]:
            events = {event.lower() for event in needs[row["metric"]]}
            if 0 < len(events) <= counters:
                self.assertLessEqual(events, groups[row["group"]])
                self.assertEqual(len(groups[row["group"]]),
                                 min(len(group) for group in groups if events <= group))
            else:
                self.assertIsNone(row["group"])
        return plan

    def test_a_metric_reads_the_smallest_group(self):
        plan = self.plan(4, {"big": "ABCD", "mid": "ABE", "small": "AB"})
        self.assertEqual(plan["groups"], [list("ABCD"), list("ABE")])
        self.assertEqual([row["group"] for row in plan["rows"]], [0, 1, 1])
        self.assertTrue(plan["optimal"])
        self.assertFalse(plan["proved"])

    def test_the_table(self):
        table = self.perfledger("plan", "--counters=2", *options({"x": "AB", "y": "ABC"})).stdout
        self.assertRegex(table, r"x +0\ny +- +too big for a group: left out\n")
        self.assertIn("group 0: {A,B}\n1 group, 2 counters: the fewest possible\n", table)

    def test_whole_cpus(self):
        for cpu, counters, most in ("amdzen4", 6, 13), ("sapphirerapids", 8, 52):
            with self.subTest(cpu):
                metrics = Metrics(entries(ARCH / "x86" / cpu))
                needs = {metric["MetricName"]: metrics.counters(metric) for metric in metrics}
                plan = self.plan(counters, needs, "--metrics-file", ARCH / "x86" / cpu)
                self.assertLessEqual(len(plan["groups"]), most)

                shuffled = random.Random(1).sample(list(metrics), len(needs))
                Path("shuffled.json").write_text(json.dumps(shuffled))
                self.assertEqual(self.plan(counters, needs, "--metrics-file=shuffled.json"), plan)

    def test_small_cases_match_brute_force(self):
        rand = random.Random(2)
        for _ in range(40):
            counters, events = rand.randint(3, 6), "ABCDEFGHIJKL"[:rand.randint(6, 12)]
            needs = {f"m{i}": frozenset(rand.sample(events, rand.randint(1, counters - 1)))
                     for i in range(rand.randint(5, 8))}
            plan = self.plan(counters, needs)
            self.assertEqual((len(plan["groups"]), plan["counters"]),
                             brute_force(list(needs.values()), counters), needs)
            self.assertTrue(plan["optimal"])

    def test_the_order_of_names_changes_nothing(self):
        names = ["ipc", "Misses", "stalls", "ghz"]
        self.assertEqual(self.json("plan", "--counters=5", "-M", ",".join(names)),
                         self.json("plan", "--counters=5", *(f"-M{name}" for name in names[::-1])))

    def test_times_take_no_counter_and_both_branches_do(self):
        self.plan(2, {"x": "AB", "y": ""}, "--metric=x=(A if #SMT_on else B) / duration_time",
                  "--metric=y=cpu_time")

    def test_software_events_take_no_counter(self):
        plan = self.plan(2, {"x": "AB"}, "--metric=x=A + B + cs + faults:u + msr@tsc@ + "
                         r"software@cpu\-clock\,name\=cpu\-clock@")
        self.assertEqual(plan["software"], ["cs", "faults:u", "msr/tsc/", "cpu-clock"])

    def test_every_directory_of_the_newest_perf(self):
        setup = Path(__file__).resolve().parents[2] / "scripts/setup"
        arch = Path(subprocess.check_output([setup, "pmu-events"], text=True).strip(),
                    "tools/perf/pmu-events/arch")
        standard = {metric["MetricName"]: metric for metric in entries(arch / "arm64")}
        planned = {}
        # Files directly in an architecture's directory belong to no CPU. "test" is perf's own.
        for directory in sorted({file.parent for file in arch.glob("*/*/**/*.json")}):
            name = str(directory.relative_to(arch))
            if name.startswith("test/"):
                continue
            with self.subTest(name):
                labels = {label({**standard.get(entry.get("ArchStdEvent"), {}), **entry}).lower()
                          for entry in entries(directory, standard)}
                # One metric of our own, as some CPUs have only events.
                result = self.perfledger("plan", "--counters=8", "--format=json", "--metric=own=1",
                                         "--metrics-file", directory)
                planned[name] = plan = json.loads(result.stdout)
                self.assertEqual((plan["unavailable"], result.stderr), ([], ""))
                self.assertEqual({row["metric"].lower() for row in plan["rows"]}, labels | {"own"})
                for row in plan["rows"]:
                    counters = {event for event in row["events"] if event not in plan["software"]}
                    if 0 < len(counters) <= 8:
                        self.assertLessEqual(counters, set(plan["groups"][row["group"]]))
        print(f"# {len(planned)} directories, "
              f"{sum(len(plan['rows']) - 1 for plan in planned.values())} metrics")
        self.assertIn("msr/tsc,cpu=cpu_core/", planned["x86/alderlake"]["software"])
        self.assertIn("cpu-clock", planned["common/common"]["software"])

    def test_refusals(self):
        self.assertRefused(["plan"], "no metric to plan", status=2)
        self.assertRefused(["plan", "ipc"], "name metrics with -M", status=2)
        self.assertRefused(["plan", "-M", "ipc", "--counters=0"], "--counters", status=2)
        self.assertRefused(["plan", "-M", "icp"], "did you mean 'ipc'", status=2)
        self.assertRefused(["plan", "-M", "cycles"], "count it with -e", status=2)
        self.assertRefused(["plan", "-M", "x=a/b"], "with --metric", status=2)
        self.assertRefused(["record", "-e", "cs,ipc", "true"], "pick it with -M", status=2)
        Path("many.json").write_text(json.dumps([{"MetricName": f"m{i}", "MetricExpr": f"e{i}"}
                                                 for i in range(4097)]))
        self.assertRefused(["plan", "--counters=4", "--metrics-file=many.json"], "at most 4096")


class Here(RecordingCase):
    def test_software_events_need_no_group(self):
        plan = self.json("plan", "--metric", "x=minor-faults / task-clock")
        self.assertEqual((plan["groups"], plan["software"]), ([], ["minor-faults", "task-clock"]))

    def test_a_metric_that_cannot_run_says_why(self):
        plan = self.json("plan", "--metric=a=uncore_imc@cas_count_read@", "--metric=b=#no_such",
                         "--metric=c=page_faults")
        self.assertEqual(plan["unavailable"], ["a", "b", "c"])
        for row, why in zip(plan["rows"], ["cannot be charged to a thread", "needs #no_such",
                                           "did you mean 'page-faults'"]):
            self.assertIn(why, row["note"])

    def test_record_refuses_before_it_needs_the_module(self):
        for args, why in [(["-e", "cs,page-fautls"], "did you mean 'page-faults'"),
                          (["-e", "uncore_imc/event=4/"], "cannot be charged to a thread"),
                          (["--metric", "x=UNC_M_CAS_COUNT.RD"], "'x' cannot run here")]:
            self.assertRefused(["record", *args, "touch", "ran"], why)
        self.assertEqual(list(Path().iterdir()), [])

    def test_the_mapfile_says_whose_the_files_are(self):
        vendor = [line.split()[-1] for line in Path("/proc/cpuinfo").read_text().splitlines()
                  if line.startswith("vendor_id")][0]
        for name in "ours", "theirs":
            Path("x86", name).mkdir(parents=True)
            Path("x86", name, "m.json").write_text(json.dumps([{"MetricName": name,
                                                                "MetricExpr": "1"}]))
        Path("x86/mapfile.csv").write_text(
            f"Other-6-55,v1,theirs,core\n{vendor}-[0-9]+-[[:xdigit:]]+,v1,ours,core\n")
        self.assertEqual(self.perfledger("list", "sw", "--metrics-file=x86/ours").stderr, "")
        self.assertRegex(self.perfledger("list", "sw", "--metrics-file=x86/theirs").stderr,
                         r"x86/theirs is for another CPU.*; use /.*/x86/ours\n")
        self.assertEqual([row["metric"] for row in self.json("plan", "--metrics-file=x86")["rows"]],
                         ["ours"])

    def listed(self, *args):
        return {row["name"]: row for row in self.json("list", *args)["rows"]}

    def test_list(self):
        everything = self.listed()
        self.assertEqual(everything["page-faults"]["kind"], "software")
        self.assertEqual(everything["cpus_used"]["expression"], "cpu_time / duration_time")
        self.assertNotIn(False, [row["works"] for row in everything.values()])
        self.assertEqual({row["kind"] for row in self.listed("metrics").values()}, {"metric"})
        self.assertEqual(list(self.listed("M*-FAULTS")), ["minor-faults", "major-faults"])
        self.assertEqual(list(self.listed("--all", "Summary")),
                         ["cpus_used", "ghz", "ipc", "Summary"])
        self.assertIn("page_faults_per_sec", self.listed("metricgroup")["Rates"]["description"])
        self.assertEqual(list(self.listed("cs")), ["context-switches"])
        self.assertIn("nothing matches", self.perfledger("list", "qqqq").stdout)

    def test_list_says_why_a_file_s_metric_cannot_run(self):
        row = self.listed("dram_read_data_for_local_processor", "--metrics-file",
                          ARCH / "x86/amdzen4")["dram_read_data_for_local_processor"]
        self.assertFalse(row["works"])
        self.assertIn("cannot be charged to a thread", row["reason"])
