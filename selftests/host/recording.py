# SPDX-License-Identifier: GPL-2.0
"""The file: its name, its views, and what is left of it when things go wrong."""

import contextlib
import gzip
import json
import os
import re
import resource
import shutil
import sqlite3
import subprocess
from pathlib import Path

from host_cli import PERFLEDGER, SECOND, START, WRITE, RecordingCase, faults

HERE = Path(__file__).resolve().parent
NOBODY = 65534


class Case(RecordingCase):
    def begin(self, path="perfledger.db", intervals=2, rows=1, **kwargs):
        """Each interval has as many page faults as rows."""
        s = self.builder(path, **kwargs)
        s.cgroup(1, 0, "/")
        s.thread(1, "sh")
        self.advance(s, intervals, rows)
        return s

    def advance(self, builder, intervals=1, rows=1):
        for _ in range(intervals):
            for _ in range(rows):
                builder.counts(1, 1, 2**40, 2**40, 1)
            builder.commit()

    def assertHolds(self, path, total, state=None, **kwargs):
        report = self.json("report", path, **kwargs)
        self.assertEqual(faults(report), [(total,)])
        self.assertTrue(report["balance"]["exact"])
        self.assertEqual([key for key, value in report["lost"].items() if value],
                         [state] if state else [])

    def connect(self, path="perfledger.db"):
        return self.enterContext(contextlib.closing(sqlite3.connect(path, isolation_level=None)))


class Writing(Case):
    def test_one_private_plain_file(self):
        self.begin().close()
        self.assertHolds("perfledger.db", 2)
        self.assertEqual(os.listdir(), ["perfledger.db"])
        self.assertEqual(os.stat("perfledger.db").st_mode & 0o777, 0o600)
        self.assertEqual([self.connect().execute(f"PRAGMA {name}").fetchone()[0]
                          for name in ("journal_mode", "user_version", "integrity_check")],
                         ["delete", 2, "ok"])

    def test_odd_file_names(self):
        for name in "file:a?mode=memory", ":memory:", "a %41#\n\udcff", "x" * 240:
            with self.subTest(name):
                self.begin(name).close()
                self.assertIn(name, os.listdir())
                self.assertHolds(name, 2)

    def test_an_earlier_file_stays_until_publication(self):
        self.begin(intervals=1).close()
        self.begin(publish=False).close()
        self.assertEqual(os.listdir(), ["perfledger.db"])
        s = self.begin(intervals=3, publish=False)
        s.send("publish")
        s.close()
        self.assertHolds("perfledger.db.old", 1)
        self.assertHolds("perfledger.db", 3)

    def test_refused_outputs(self):
        os.mkdir("dir")
        os.mkfifo("fifo")
        os.symlink("live.db", "link")
        live = self.begin("live.db")
        live.sync()
        before = sorted(os.listdir())
        for path, pattern in [("dir", "a directory"), ("fifo", "pipe"), ("link", "symbolic link"),
                              ("live.db", "still writing"), ("no/x.db", "No such file"),
                              ("new/", "No such file"), ("-", "name of a file"),
                              ("x" * 250, "too long")]:
            with self.subTest(path):
                status, errors = self.begin(path).finish()
                self.assertEqual(status, 1)
                self.assertRegex(errors, rf"\A.*{pattern}.*\n\Z")
        self.assertEqual(sorted(os.listdir()), before)
        live.close()
        self.assertHolds("live.db", 2)

    def pin(self, builder):
        """A reader that keeps later intervals in the log."""
        builder.sync()
        reader = self.connect()
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM counts").fetchall()
        return reader

    def test_a_reader_does_not_block_the_writer(self):
        s = self.begin()
        reader = self.pin(s)
        self.advance(s, 3)
        s.sync()
        self.assertHolds("perfledger.db", 5, "still_writing")
        self.perfledger("report", "--strict")
        status, errors = s.finish()
        self.assertEqual(status, 0)
        self.assertIn("keep the two together", errors)
        self.assertHolds("perfledger.db", 5)
        reader.close()
        self.assertHolds("perfledger.db", 5)

    def test_killed(self):
        s = self.begin()
        s.sync()
        # More than the writer keeps in memory, and never committed.
        s.child.stdin.write("counts\t1\t1\t9\t9\t9\n" * 200000)
        s.child.stdin.flush()
        s.kill()
        self.assertHolds("perfledger.db", 2, "ended_abruptly")
        shutil.copy("perfledger.db", "copy.db")
        self.assertHolds("copy.db", 2, "ended_abruptly")
        self.assertIn("ended abruptly", self.perfledger("report", "--strict", status=1).stdout)

    def leave_a_log(self):
        s = self.begin()
        reader = self.pin(s)
        self.advance(s, 3)
        s.sync()
        s.kill()
        os.mkdir("left")
        subprocess.run("cp perfledger.db perfledger.db-wal left", shell=True, check=True)
        reader.close()
        return "left/perfledger.db"

    def test_a_log_follows_its_file(self):
        path = self.leave_a_log()
        self.begin(path, intervals=1).close()
        self.assertHolds(path, 1)
        self.assertHolds(path + ".old", 5, "ended_abruptly")
        self.begin(path).close()
        self.assertHolds(path + ".old", 1)
        self.assertCountEqual(os.listdir("left"), ["perfledger.db", "perfledger.db.old"])

    def test_read_only_and_unprivileged(self):
        killed = self.leave_a_log()
        self.begin("left/whole.db").close()
        shutil.copy(killed, "left/alone.db")
        live = self.begin("left/live.db")
        live.sync()
        how = dict(program=shutil.copy(PERFLEDGER, "."), user=NOBODY if not os.getuid() else None)
        os.chmod(".", 0o755)
        os.chmod("left/whole.db", 0)
        self.assertRefused(["report", "left/whole.db"], "Permission denied", **how)
        for path in Path("left").iterdir():
            path.chmod(0o444)
        os.chmod("left", 0o555)
        self.addCleanup(os.chmod, os.path.abspath("left"), 0o755)
        self.assertHolds("left/whole.db", 2, **how)
        self.assertHolds(killed, 5, "ended_abruptly", **how)
        self.assertHolds("left/alone.db", 2, "ended_abruptly", **how)
        self.assertHolds("left/live.db", 2, "still_writing", **how)

    def assertKeptItsIntervals(self, report):
        self.assertTrue(report["lost"]["ended_abruptly"] and report["balance"]["exact"])
        self.assertEqual(faults(report), [(300 * report["time"]["intervals"],)])

    def test_a_full_disk(self):
        os.mkdir("small")
        script = self.begin("small/db", intervals=100, rows=300).take_script()
        result = subprocess.run(
            ["bwrap", "--dev-bind", "/", "/", "--size", "600000", "--tmpfs", f"{Path.cwd()}/small",
             "sh", "-c", '! "$0" >/dev/null && "$1" report small/db --format json',
             WRITE, PERFLEDGER],
            input=script, text=True, capture_output=True)
        self.assertRegex(result.stderr, r"\Acannot write small/db: No space left.*keeps.*\n\Z")
        self.assertKeptItsIntervals(json.loads(result.stdout))

    def test_a_limit_on_file_size(self):
        result = subprocess.run(
            [WRITE], input=self.begin(intervals=100, rows=300).take_script(), text=True,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400000, 400000)))
        self.assertRegex(result.stderr, r"\Acannot write perfledger.db: File too large.*\n\Z")
        self.assertKeptItsIntervals(self.json("report"))

    def test_most_counters(self):
        s = self.builder(counters=[f"e{i}" for i in range(512)])
        s.counts(1, 1, *range(513))
        s.commit()
        s.close()
        expected = {f"e{i}": i + 1 for i in range(512)}
        self.assertEqual(self.json("report")["rows"][0]["counts"], expected)
        self.assertEqual(dict(self.connect().execute("SELECT event, count FROM cgroup_totals")),
                         expected)
        self.assertIn("more than the 512", self.builder(counters=["e"] * 513).finish()[1])


class Reading(Case):
    def test_views(self):
        s = self.builder(counters=["page-faults", ("cycles", 0, 0), ("clock", 0, 1)])
        s.cgroup(1, 0, "/a")
        s.thread(1, b"x\xff")
        s.thread(2, "y")
        s.counts(1, 1, 100, 3, 10, 25)
        s.commit()
        s.counts(1, 1, 100, 4, 10, 25)
        s.counts(2, 1, 100, 1, 0, 0)
        s.loss("counter_off", 2, cpu=3)
        s.commit()
        s.close()
        db = self.connect()
        self.assertCountEqual(
            db.execute("SELECT comm, cgroup, event, count FROM thread_totals").fetchall(),
            [(r"x\xff", "/a", "page-faults", 7), (r"x\xff", "/a", "cycles", 80),
             ("y", "/a", "page-faults", 1), ("y", "/a", "cycles", None)])
        self.assertEqual(db.execute("SELECT * FROM lost").fetchall(),
                         [(2, 1.0, 2.0, "counter_off", 3, 2)])
        self.assertEqual(db.execute("SELECT end_s, kind, raw FROM balance "
                                    "WHERE event = 'page-faults'").fetchall(),
                         [(1.0, "total", 3), (2.0, "total", 5)])

    def test_the_manual_s_queries_run_on_format_1(self):
        with gzip.open(HERE / "data/format-1.db.gz") as kept:
            Path("perfledger.db").write_bytes(kept.read())
        self.assertEqual(faults(self.json("report", "--by", "thread"), "comm", "cgroup"),
                         [("cc1", "/build", 700), ("make", "/", 30)])
        self.assertEqual([row["build_id"] for row in self.json("maps")["rows"]], ["00c0ffee"])
        manual = (HERE / "../../docs/recording.md").read_text()
        queries = re.findall("```sql\n(.*?)```", manual, re.S)
        self.assertTrue(queries)
        for query in queries:
            self.assertTrue(subprocess.check_output(["sqlite3", "perfledger.db"], input=query,
                                                    text=True), query)

    def test_rotated_parts(self):
        for part, comm in (1, "early"), (2, "early"), (3, "late"):
            s = self.builder(f"{part}.db", run_id="r", part=part)
            s.now = START + (part - 1) * SECOND
            s.cgroup(1, 0, "/")
            s.thread(1, comm)
            s.thread(1 + part, "brief", end=s.now + 1)
            s.counts(1, 1, 10, 10, 10**part)
            s.counts(1 + part, 1, 1, 1, 1)
            s.commit()
            s.close()
        whole = self.json("report", "3.db", "1.db", "-i", "2.db", "--by", "comm", "--strict")
        self.assertEqual(faults(whole, "comm"), [("late", 1110), ("brief", 3)])
        self.assertEqual(faults(self.json("report", "2.db", "3.db", "--time", "2,")), [(1001,)])
        self.assertEqual(self.json("report", "1.db", "3.db", "--strict", status=1)
                         ["lost"]["missing_parts"], 1)
        self.assertRefused(["report", "1.db", "1.db"], "same part")
        self.begin(run_id="other", part=4).close()
        self.assertRefused(["report", "1.db", "perfledger.db"], "different runs")

    def test_no_interval(self):
        self.builder().close()
        self.assertEqual(self.json("report", "--intervals")["rows"], [])
        self.assertIn("no interval", self.perfledger("report").stdout)

    def test_what_is_no_recording(self):
        self.begin().close()
        whole = Path("perfledger.db").read_bytes()
        self.connect("foreign").execute("CREATE TABLE t(x)")
        os.mkfifo("fifo")
        for name, content in dict(empty=b"", text=b"hello\n", perf=b"PERFILE2" + bytes(200),
                                  stub=whole[:40], half=whole[:len(whole) // 2],
                                  most=whole[:-1]).items():
            Path(name).write_bytes(content)
        for name, pattern in dict(missing="No such file", empty="is empty", text="not a recording",
                                  perf="perf report", foreign="another program", fifo="pipe",
                                  stub="cut short", half="cut short", most="cut short").items():
            with self.subTest(name):
                self.assertRefused(["report", name], f"{name}.*{pattern}")
        self.assertRefused(["maps", "."], "a directory")

    def test_tampered(self):
        self.begin().close()
        endless = "WITH RECURSIVE r(x) AS (SELECT 1 UNION ALL SELECT x FROM r) SELECT x, x FROM r"
        for sql, pattern in [
                ("PRAGMA user_version = 3", "format 3, newer than 2; upgrade"),
                ("PRAGMA user_version = 1", "altered"),
                ("UPDATE cgroups SET parent = id", "own ancestor"),
                ("UPDATE cgroups SET parent = 2; INSERT INTO cgroups(id, parent) VALUES (2, 1)",
                 "own ancestor"),
                (f"DROP TABLE meta; CREATE VIEW meta(key, value) AS {endless}", "altered"),
                ("ALTER TABLE counts ADD x AS (zeroblob(1e9))", "altered"),
                ("DROP TABLE balances", "missing"),
                ("DELETE FROM counts WHERE rowid = 1", "rows are missing"),
                ("UPDATE intervals SET last_count = 1 << 62", "rows are missing"),
                ("UPDATE intervals SET end_ns = 0", "out of order"),
                ("UPDATE counters SET id = id + 7", "misnumbered"),
                ("UPDATE balances SET kind = -1", "no known kind")]:
            with self.subTest(sql):
                with contextlib.closing(sqlite3.connect(shutil.copy("perfledger.db", "x"))) as db:
                    db.executescript(sql)
                self.assertRefused(["report", "x"], pattern)

    def test_a_user_s_additions_are_ignored(self):
        self.begin().close()
        self.connect().executescript("CREATE INDEX mine ON counts(thread); CREATE TABLE notes(x);"
                                     "CREATE TRIGGER t AFTER INSERT ON meta BEGIN SELECT 1; END;"
                                     "DROP VIEW maps; VACUUM")
        self.assertHolds("perfledger.db", 2)
