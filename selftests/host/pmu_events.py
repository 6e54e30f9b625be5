# SPDX-License-Identifier: GPL-2.0
"""Every metric that perf has, and random ones, through report and against a model."""

import json
import math
import random
from pathlib import Path

from metric_model import ARCH, Metrics, Row, entries, label
from host_cli import SECOND, RecordingCase

COUNTERS_MAX = 512
EXPRESSIONS_IN_6_12 = 6093
# perf's own tests have these to be refused.
CYCLES = {"M1", "M2", "M3"}
# Whole, the first stands for one CPU's directory, and the second has events of no architecture.
ONE_FILE = {"arm64": "sbsa.json", "test/test_soc/cpu": "metrics.json"}


def random_machine(rand):
    literals = {name: rand.randint(0, 1) for name in ("#smt_on", "#core_wide", "#has_pmem")}
    for name in "num_cpus_online", "num_cores", "num_dies", "num_packages", "slots":
        literals["#" + name] = rand.randint(1, 64)
    return {**literals, "#system_tsc_freq": rand.randint(10**9, 4 * 10**9)}


def random_expression(rand, depth):
    def sub():
        return random_expression(rand, depth - rand.randint(1, 2))

    if depth <= 0:
        return rand.choice(["a", "b", "c", "zero", "0", "1", "2.5", ".5", "1e2", "3e-1", "#slots"])
    return rand.choice([lambda: f"{sub()} {rand.choice('+-*/%<>&|^')} {sub()}"] * 6 + [
        lambda: f"{sub()}{rand.choice('+-*/')}{sub()}", lambda: f"-{sub()}", lambda: f"({sub()})",
        lambda: f"({sub()} if {sub()} else {sub()} if {sub()} else {sub()})",
        lambda: f"{rand.choice(['min', 'max', 'd_ratio'])}({sub()}, {sub()})"])()


def in_batches(metrics):
    """Splits metrics so that each part's events fit in a recording."""
    batch, events = [], set()
    for metric in metrics:
        needed = metrics.events(metric) | metrics.events(metric, "MetricThreshold")
        if len(events | needed) > COUNTERS_MAX:
            yield batch, sorted(events)
            batch, events = [], set()
        batch.append(metric)
        events |= needed
    yield batch, sorted(events)


def inherited(metric, standard):
    return {**standard[metric["ArchStdEvent"]], **metric} if "ArchStdEvent" in metric else metric


class Agreement(RecordingCase):
    def record(self, rand, events):
        """Returns the values of three threads, the last of which counted many zeros."""
        machine = random_machine(rand)
        revision = rand.randint(0, 4)
        common = {**machine, "duration_time": 2, "cpuid 0x410fd490": 1,
                  "cpuid 0x410fd493": int(revision >= 3)}
        machine["cpuid"] = f"0x00000000410fd49{revision}"

        s = self.builder(counters=events, metrics=json.dumps({"machine": machine}))
        rows = []
        for id, zeros in enumerate([0, 0, 0.3], 1):
            counts = [0 if event == "zero" or rand.random() < zeros else
                      rand.randint(1, 10**rand.choice([1, 6, 9])) for event in events]
            s.thread(id, "thread")
            s.counts(id, 1, SECOND, *counts)
            rows.append({**common, **dict(zip(events, counts))})
        s.commit()
        s.commit()
        s.close()
        return rows

    def compare(self, rand, path, metrics, batch, events):
        values = self.record(rand, events)
        names = ",".join(map(label, batch))
        report = self.json("report", "--by=thread", "-stid", "--metrics-file", path, "-M", names)
        self.assertEqual(len(report["rows"]), len(values))
        for seen, row in zip(report["rows"], (Row(metrics, each) for each in values)):
            for metric in batch:
                got, expected = seen["metrics"][label(metric)], row.value(metric)
                agree = (got == expected if None in (got, expected) else
                         math.isclose(got, expected, rel_tol=1e-9))
                self.assertTrue(agree, f"{got}, not {expected}, for {metric}")
                self.assertEqual(label(metric) in seen.get("over_threshold", []),
                                 row.over_threshold(metric), metric)

    def check(self, rand, path, definitions):
        metrics = Metrics(metric for metric in definitions if label(metric) not in CYCLES)
        for batch, events in in_batches(metrics):
            self.compare(rand, path, metrics, batch, events)

        # A few are defined twice, and the later one holds.
        hidden = [{**metric, "MetricName": f"earlier{i}"} for i, metric in enumerate(definitions)
                  if metrics.by_label.get(label(metric).lower(), metric) is not metric]
        if hidden:
            self.check_list(rand, [*metrics, *hidden])

    def check_list(self, rand, definitions):
        Path("list.json").write_text(json.dumps(definitions))
        self.check(rand, "list.json", definitions)

    def test_all_of_pmu_events(self):
        rand, checked = random.Random(4), 0
        standard = {metric["MetricName"]: metric for metric in entries(ARCH / "arm64")}
        for directory in sorted({file.parent for file in ARCH.rglob("*.json")}):
            found = entries(directory, standard)
            path = directory / ONE_FILE.get(str(directory.relative_to(ARCH)), "")
            if found:
                with self.subTest(str(directory)):
                    self.check(rand, path, [inherited(metric, standard) for metric in found])
                    checked += sum("MetricExpr" in metric for metric in found)

        for name in CYCLES:
            self.assertRefused(["report", "-M", name, "--metrics-file",
                                ARCH / "test/test_soc/cpu/metrics.json"], "refers to itself")
        self.assertEqual(checked, EXPRESSIONS_IN_6_12)

    def test_random_expressions(self):
        rand = random.Random(5)
        self.check_list(rand, [{"MetricName": f"m{i}", "MetricExpr": random_expression(rand, 5)}
                               for i in range(1500)])
