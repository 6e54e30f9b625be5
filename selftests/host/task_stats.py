# SPDX-License-Identifier: GPL-2.0
"""The statistics that rows have beside their counters, in every view."""

import sqlite3
from contextlib import closing

from host_cli import RecordingCase

MS = 10**6
COLUMNS = ("page-faults", "user_ns", "system_ns", "runnable_ns", "runnable_max_ns")


class Stats(RecordingCase):
    def record(self, path="perfledger.db", runnable=7 * MS):
        rec = self.builder(path, COLUMNS)
        rec.cgroup(1, 0, "/")
        rec.cgroup(2, 1, "/a")
        for thread, comm in enumerate(["waiter", "worker", "uncounted"], 1):
            rec.thread(thread, comm)
        rec.counts(1, 2, 10 * MS, 1, 0, 8 * MS, runnable, 5 * MS)
        rec.counts(2, 1, 50 * MS, 1, 44 * MS, 4 * MS, 0, 0)
        rec.counts(3, 1, 90 * MS, 1, None, None, None, None)
        rec.commit()
        rec.counts(1, 2, 10 * MS, 1, 4 * MS, 4 * MS, 4 * MS, 3 * MS)
        rec.commit()
        rec.close()

    def test_rows_have_sums_and_maximums_and_null_where_not_counted(self):
        self.record()
        report = self.json("report", "--by", "comm", "--sort", "runnable")
        self.assertEqual([(row["comm"], row["waits"]["runnable_ns"],
                           row["waits"]["runnable_max_ns"], row["tick_estimate"]["user_ns"])
                          for row in report["rows"]],
                         [("waiter", 11 * MS, 5 * MS, 4 * MS), ("worker", 0, 0, 44 * MS),
                          ("uncounted", None, None, None)])
        self.assertEqual(list(report["rows"][0]["counts"]), ["page-faults"])
        self.assertTrue(report["balance"]["exact"])

    def test_a_cgroup_has_its_own_and_its_subtrees(self):
        self.record()
        root = self.csv("report", "--by", "cgroup")[0]
        self.assertEqual([root[key] for key in ("waits.runnable_ns", "subtree_waits.runnable_ns",
                                                "subtree_waits.runnable_max_ns")],
                         ["0", str(11 * MS), str(5 * MS)])

    def test_a_table_marks_estimates_and_shows_the_sorted_column(self):
        self.record()
        table = self.perfledger("report", "--by", "comm", "--sort", "runnable_max_ns").stdout
        self.assertRegex(table, r"user\(ms\)~ +sys\(ms\)~ +runnable\(ms\) .*runnable_max\(ms\)")
        self.assertIn("from timer ticks", table)

    def test_metrics_use_them(self):
        self.record()
        rows = self.json("report", "--by", "comm", "--metric", "delay=runnable_ns / 1e9 / cpu_time",
                         "--metric", "user=user_ns / 1e6", "--sort", "delay")["rows"]
        self.assertAlmostEqual(rows[0]["metrics"]["delay"], 0.55)
        self.assertEqual(rows[0]["estimates"], ["user"])
        self.assertIsNone(rows[2]["metrics"]["delay"])

    def test_a_recording_without_them_has_no_keys_and_says_what_to_do(self):
        rec = self.builder()
        rec.counts(0, 1, MS, MS, 1)
        rec.commit()
        rec.close()
        self.assertNotIn("waits", self.json("report")["rows"][0])
        self.assertRefused(["report", "--metric", "x=runnable_ns"], "record with --waits")
        with closing(sqlite3.connect("perfledger.db")) as db:
            self.assertEqual(db.execute("SELECT runnable_ns FROM stats").fetchall(), [(None,)])

    def test_diff_compares_them(self):
        self.record("a.db")
        self.record("b.db", runnable=18 * MS)
        table = self.perfledger("diff", "a.db", "b.db", "--by", "comm", "-e", "runnable_ns").stdout
        self.assertRegex(table, r"11\.00 +22\.00 .*waiter")

    def test_sql_views_agree(self):
        self.record()
        with closing(sqlite3.connect("perfledger.db")) as db:
            self.assertEqual(
                list(db.execute("SELECT comm, runnable_ns, runnable_max_ns FROM thread_stats")),
                [("waiter", 11 * MS, 5 * MS), ("worker", 0, 0), ("uncounted", None, None)])
            self.assertEqual(db.execute("SELECT cgroup, user_ns FROM cgroup_stats").fetchall(),
                             [("/", 44 * MS), ("/a", 4 * MS)])

    def test_an_unknown_stat_is_refused(self):
        self.record()
        with closing(sqlite3.connect("perfledger.db")) as db, db:
            db.execute("UPDATE counters SET event = 'x; --' WHERE event = 'user_ns'")
        self.assertRefused(["report"], "statistic of no known kind")
