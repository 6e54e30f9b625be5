# SPDX-License-Identifier: GPL-2.0
"""Rows of CPUs and of interrupts, from scripted events to every view."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from host_cli import BUILD, RecordingCase

FAULTS = "page-faults"
SERVER = "tid=10 start=1 comm=server cgroup=2"
OTHER = "tid=20 start=1 comm=other cgroup=1"
START = f"""
    cgroup time=1 id=1
    cgroup time=1 id=2 parent=1 name=service
    task time=1 {SERVER} parent=1
    task time=1 {OTHER} parent=1
    status time=1000
"""


def interval(end, faults):
    """The server runs on CPUs 0 and 1. CPU 10 is idle."""
    return f"""
        counts {SERVER} cpu=0 runtime=600 counts={faults}
        counts {OTHER} cpu=0 runtime=300 counts=1
        irq cpu=0 kind=2 number=3 name=NET_RX runtime=100 counts=0
        cpu cpu=0 runtime=1000 counts={faults + 1}
        counts {SERVER} cpu=1 runtime=200 counts=20
        irq cpu=1 kind=0 number=24 name=eth/rx runtime=50 counts=0
        cpu cpu=1 runtime=1000 counts=20 idle_runtime=750 idle_counts=0
        cpu cpu=10 runtime=1000 counts=0 idle_runtime=1000 idle_counts=0
        status time={end}
    """


class Cpus(RecordingCase):
    def replay(self, *target, path="perfledger.db", per_cpu=False, faults=5):
        Path("events").write_text("# --per-cpu\n" * per_cpu + START + interval(2000, faults) +
                                  interval(3000, faults))
        subprocess.run([BUILD / "tools/replay", "events", path, *(target or ["all"])], check=True)

    def rows(self, *options, keys):
        report = self.json("report", *options)
        self.assertTrue(report["balance"]["exact"])
        return [(*(row[key] for key in keys), row["on_cpu_ns"]) for row in report["rows"]]

    def sql(self, query):
        with closing(sqlite3.connect("perfledger.db")) as db:
            return db.execute(query).fetchall()

    def test_every_recording_has_a_row_for_each_cpu(self):
        self.replay()
        expected = [(0, 2000), (1, 500), (10, 0)]
        self.assertEqual(self.rows("--by", "cpu", keys=["cpu"]), expected)
        self.assertEqual(self.rows("-A", "--sort", FAULTS, keys=["cpu"])[0], (1, 500))
        self.assertRegex(self.perfledger("report", "-A").stdout, r"(?s)cpu\n.* 10\n.*\[idle\]")

    def test_the_rows_are_what_was_followed(self):
        self.replay("pid", "10")
        self.assertEqual(self.rows("-A", keys=["cpu"]), [(0, 1200), (1, 400), (10, 0)])
        self.assertEqual(self.json("report", "-A")["balance"]["on_cpu_ns"]["other"], 900)

    def test_a_list_of_cpus_narrows_the_balance_too(self):
        self.replay(per_cpu=True)
        self.assertEqual(self.rows("-C", "1,10", "--by", "comm", keys=["comm"]),
                         [("server", 400), ("[irq 24 eth_rx]", 100)])
        self.assertEqual(self.json("report", "-C", "1,10")["balance"]["on_cpu_ns"]["total"], 4000)

    def test_per_cpu_keeps_the_split_and_the_same_totals(self):
        self.replay()
        whole = self.rows("--by", "thread", keys=["comm"])
        self.replay(per_cpu=True)
        self.assertEqual(self.rows("--by", "thread", keys=["comm"]), whole)
        self.assertEqual(self.rows("--by", "thread", "-A", "-c", "server", keys=["tid", "cpu"]),
                         [(10, 0, 1200), (10, 1, 400)])
        self.assertEqual(self.rows("--by", "cpu", "-G", "/service", keys=["cpu"]),
                         [(0, 1200), (1, 400)])
        self.assertIn(("/service", 1, 400), self.rows("--by", "cgroup,cpu", keys=["cgroup", "cpu"]))

    def test_interrupts_have_a_tree_beside_the_cgroups(self):
        self.replay()
        self.assertEqual(self.rows("--by", "cgroup", keys=["cgroup"]),
                         [("/", 600), ("/service", 1600), ("[interrupts]", 0),
                          ("[interrupts]/softirq NET_RX", 200),
                          ("[interrupts]/irq 24 eth_rx", 100)])
        for by in "process", "tree":
            self.assertIn(("[softirq NET_RX]", 200), self.rows("--by", by, keys=["comm"]))

    def test_diff_pairs_cpus(self):
        self.replay(path="a.db", per_cpu=True)
        self.replay(path="b.db", per_cpu=True, faults=50)
        for by, comm, old, new in ("cpu", None, "12", "102"), ("comm,cpu", "server", "10", "100"):
            first = self.csv("diff", "a.db", "b.db", "--by", by, "-e", FAULTS)[0]
            self.assertEqual([first.get(key) for key in ("cpu", "comm", "old", "new")],
                             ["0", comm, old, new])

    def test_sql_views_agree(self):
        self.replay(per_cpu=True)
        self.assertEqual(self.sql("SELECT cpu, sum(raw) FROM cpu_balance WHERE kind = 'rows' "
                                  "GROUP BY cpu"), [(0, 12), (1, 40)])
        self.assertEqual(self.sql("SELECT cpu, count FROM per_cpu_totals WHERE tid = 10"),
                         [(0, 10), (1, 40)])
        self.assertEqual(self.sql("SELECT on_cpu_ns FROM balance WHERE kind = 'total'"),
                         [(3000,), (3000,)])

    def test_refusals_say_what_to_do(self):
        self.replay()
        self.assertRefused(["report", "--by", "thread,cpu"], "record with --per-cpu")
        self.assertRefused(["report", "-C", "0", "--by", "comm"], "record with --per-cpu")
        self.assertRefused(["report", "--by", "symbol,cpu"], "record with -C", status=2)
        self.assertRefused(["report", "-C", ""], "the list is empty", status=2)
        self.assertRefused(["stat", "-C", "60000", "true"], "there is no CPU 60000",
                           status=2)
        self.assertRefused(["stat", "-C", "0", "--waits", "true"], "give -C to report", status=2)
        with closing(sqlite3.connect("perfledger.db")) as db, db:
            db.execute("UPDATE balances SET cpu = -5 WHERE cpu = 1")
        self.assertRefused(["report", "-A"], "a CPU's number")
