# SPDX-License-Identifier: GPL-2.0
"""symbolize adds to a recording what its debug files and maps say, and changes nothing else."""

import os
import resource
import shutil
import sqlite3
import subprocess
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

import debuginfod
from addr2line import llvm_chains, recorded_chains
from host_cli import JIT, SAMPLED, STRIPPED, RecordingCase
from release_output import view_rows

ARCHIVE = Path(__file__).resolve().parent / "data/release-1.tar.xz"
SOURCE = """
static volatile long sink;
static inline __attribute__((always_inline)) void inner(void) { sink++; }
static __attribute__((noinline)) void outer(void) { inner(); }
int main(void) { outer(); }
"""
ID = "12" * 20
UNREADABLE, NO_JIT_MAP = 4, 8


def run(*command):
    return subprocess.check_output(list(map(str, command)), text=True)


def sql(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, parameters).fetchall()


class Symbolize(RecordingCase):
    @classmethod
    def setUpClass(cls):
        cls.dir = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.enterClassContext(mock.patch.dict(os.environ, HOME=str(cls.dir), DEBUGINFOD_URLS="",
                                              XDG_CACHE_HOME=str(cls.dir), no_proxy="*"))
        (cls.dir / "app.c").write_text(SOURCE)
        cls.app, cls.other, cls.debug = cls.dir / "app", cls.dir / "other", cls.dir / "app.debug"
        for path, build_id in (cls.app, ID), (cls.other, "34" * 20):
            run("gcc", "-O1", "-g", "-no-pie", f"-Wl,--build-id=0x{build_id}", "-o", path,
                cls.dir / "app.c")
        run("objcopy", "--only-keep-debug", cls.app, cls.debug)
        cls.addresses = {line.split()[2]: int(line.split()[0], 16)
                         for line in run("nm", "--defined-only", cls.app).splitlines()}
        cls.outer = cls.addresses["outer"]

    def record(self, status=STRIPPED, close=True):
        """Five samples in outer(), called by main(), of a program that is not on this machine."""
        builder = self.builder(**SAMPLED)
        builder.thread(1, "app")
        binary = builder.binary("/gone/app", ID, status=status)
        stack = []
        for address in self.addresses["main"], self.outer:
            offset = address - 0x400000
            stack.append(builder.define("location", binary, offset,
                                        address if status == STRIPPED else offset, 0, 0, 0, 0, 0))
        builder.samples(1, 0, stack, 5)
        builder.commit()
        if close:
            builder.close()
        return builder

    def rows(self, path="perfledger.db"):
        return [(row["symbol"], row["line"], row["samples"])
                for row in self.json("report", "--by", "line", path)["rows"]]

    def assertNamed(self, path="perfledger.db"):
        self.assertEqual(self.rows(path), [("outer", 3, 5)])
        with closing(sqlite3.connect(path)) as database:
            self.assertEqual([recorded_chains(database, "/gone/app")[self.outer]],
                             llvm_chains(self.app, [self.outer]))

    def test_a_debug_file_alone_gives_names_lines_and_inlined_calls(self):
        self.record()
        self.assertIn("perfledger symbolize", self.perfledger("report", "--by", "symbol").stdout)
        os.chmod("perfledger.db", 0o640)
        Path("perfledger.db.old").write_text("an earlier run")
        self.assertEqual(self.perfledger("symbolize", "-d", self.debug).stdout,
                         "/gone/app: of 2 addresses, 2 gained a name and 2 a line\n"
                         "wrote perfledger.db\n")
        self.assertNamed()
        self.assertEqual(os.stat("perfledger.db").st_mode & 0o777, 0o640)
        self.assertEqual(sorted(os.listdir()), ["perfledger.db", "perfledger.db.old"])
        self.assertEqual(Path("perfledger.db.old").read_text(), "an earlier run")
        self.assertIn("nothing to add", self.perfledger("symbolize", "-d", self.debug).stdout)

    def test_a_file_of_the_same_name_and_another_build_id_is_not_used(self):
        self.record()
        before = Path("perfledger.db").read_bytes()
        os.mkdir("debug")
        shutil.copy(self.other, "debug/app")
        self.assertIn(f"found no debug file with build id {ID}",
                      self.perfledger("symbolize", "-d", "debug").stdout)
        self.assertEqual(Path("perfledger.db").read_bytes(), before)
        shutil.copy(self.app, "debug/app")
        self.perfledger("symbolize", "-d", "debug")
        self.assertNamed()

    def test_offsets_in_a_file_that_was_never_read_need_the_binary_itself(self):
        self.record(UNREADABLE)
        self.assertIn("no copy of the binary",
                      self.perfledger("symbolize", "-d", self.debug).stdout)
        self.perfledger("symbolize", "-d", self.app)
        self.assertNamed()

    def test_debuginfod(self):
        url, _ = debuginfod.serve(self, {f"/buildid/{ID}/debuginfo": self.debug})
        self.record()
        with mock.patch.dict(os.environ, DEBUGINFOD_URLS=url, XDG_CACHE_HOME=os.getcwd()):
            self.perfledger("symbolize")
        self.assertNamed()

    def test_a_recording_of_format_1_keeps_all_its_other_values(self):
        with tarfile.open(ARCHIVE) as archive:
            for member in archive:
                Path(member.name).write_bytes(archive.extractfile(member).read())
        for path in "losses.db", "part-1.db":
            with self.subTest(path):
                [(location,)] = sql(path, "SELECT location FROM frames f JOIN samples s"
                                    " ON s.frame = f.id LIMIT 1")
                # Only the program that is put in here may be found, whatever the host has.
                sql(path, "UPDATE binaries SET build_id = NULL")
                sql(path, "INSERT INTO binaries VALUES (9999, '/gone/app', 0, 1, ?, NULL)",
                    bytes.fromhex(ID))
                sql(path, "UPDATE locations SET binary = 9999, addr = ?, symbol = NULL,"
                    " source = NULL, line = NULL, resolved = 1 WHERE id = ?", self.outer,
                    location)

                def values():
                    views = view_rows(path)
                    return ([self.json(*verb, path) for verb in (["report", "--by", "thread"],
                                                                 ["maps"])],
                            {(row["symoff"], row["line"], row["samples"])
                             for row in self.json("report", "--by", "symoff", path)["rows"]
                             if row["binary"] != "app"},
                            {name: len(views[name]) for name in names})

                names = view_rows(path)
                before = values()
                self.perfledger("symbolize", "-d", self.debug, path)
                self.assertIn("outer", [row[0] for row in self.rows(path)])
                self.assertEqual(values(), before)

    def test_a_killed_collector_s_file_stays_marked_as_such(self):
        builder = self.record(close=False)
        builder.sync()
        self.assertRefused(["symbolize", "-d", self.debug], "still writing")
        self.perfledger("symbolize", "-d", self.debug, "-o", "copy.db")
        self.assertNamed("copy.db")
        builder.kill()
        lost = self.json("report")["lost"]
        self.perfledger("symbolize", "-d", self.debug)
        self.assertEqual(sorted(os.listdir()), ["copy.db", "perfledger.db"])
        self.assertNamed()
        self.assertEqual(self.json("report")["lost"], lost)
        self.assertEqual(sql("perfledger.db", "SELECT * FROM meta WHERE key = 'complete'"), [])

    def test_a_failure_leaves_the_recording_as_it_was(self):
        self.record()
        before = Path("perfledger.db").read_bytes()
        limit = len(before) // 2
        self.assertRefused(
            ["symbolize", "-d", self.debug], "cannot write",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        self.assertEqual(Path("perfledger.db").read_bytes(), before)
        sql("perfledger.db", "CREATE TABLE notes(text)")
        self.assertRefused(["symbolize", "-d", self.debug], "'notes' was added")
        self.assertEqual(os.listdir(), ["perfledger.db"])

    def test_each_perf_map_names_only_its_own_process(self):
        builder = self.builder(**SAMPLED)
        for thread in 1, 2:
            builder.thread(thread, "java")
            binary = builder.binary("[jit]", kind=JIT, status=NO_JIT_MAP,
                                    content_id=f"{thread:064}")
            builder.samples(thread, 0, [builder.location(binary, None)], thread)
        builder.commit()
        builder.close()
        Path("perf-101.map").write_bytes(b"\xef\xbb\xbf\r\n0x1000 0x10 First.run()\r\n")
        Path("perf-1.map").write_text("1000 10 Second.run()")
        self.assertIn("--perf-map 102:FILE",
                      self.perfledger("symbolize", "--perf-map", "perf-101.map").stdout)
        self.assertEqual(self.rows(), [("[unknown]", None, 2), ("First.run()", None, 1)])
        self.assertIn("matches no process",
                      self.perfledger("symbolize", "--perf-map", "perf-1.map", status=1).stderr)
        self.perfledger("symbolize", "--perf-map", "102:perf-1.map")
        self.assertEqual(self.rows(), [("Second.run()", None, 2), ("First.run()", None, 1)])

    def test_a_function_without_a_name_has_its_own_row(self):
        builder = self.builder(**SAMPLED)
        builder.thread(1, "app")
        binary = builder.binary("/lib/libz.so", ID, status=STRIPPED)
        for start, offset, count in (0x1000, 1, 1), (0x1000, 2, 4), (0x2000, 0, 3), (0x3000, 0, 2):
            builder.samples(1, 0, [builder.location(binary, None, start, offset,
                                                    bounded=start < 0x3000)], count)
        builder.commit()
        builder.close()
        self.assertEqual([(row["symbol"], row["function_address"], row["samples"])
                          for row in self.json("report", "--by", "symbol")["rows"]],
                         [("[unknown]", "0x1000", 5), ("[unknown]", "0x2000", 3),
                          ("[unknown]", None, 2)])
        self.assertIn("[unknown] (0x2000)", self.perfledger("report", "--by", "symbol").stdout)
        self.assertIn("[libz.so+0x2000] ", self.perfledger("export", "--format=folded").stdout)

    def test_bad_input_is_refused(self):
        self.assertRefused(["symbolize"], "cannot read perfledger.db")
        builder = self.builder()
        builder.commit()
        builder.close()
        self.assertRefused(["symbolize"], "has no samples")
        self.assertRefused(["symbolize", "-d", "nowhere"], "cannot read nowhere", status=2)
        self.assertRefused(["symbolize", "--perf-map", "."], "not a regular file", status=2)
        self.assertRefused(["symbolize", "-o", "c", "a", "b"], "one recording", status=2)
