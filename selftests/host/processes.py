# SPDX-License-Identifier: GPL-2.0
"""Arguments, exit statuses, the tree of processes and their slices, from scripted events."""

import contextlib
import json
import os
import re
import sqlite3
import subprocess
from pathlib import Path
from unittest import mock
from urllib.parse import quote_from_bytes

from host_cli import BUILD, RecordingCase

AWKWARD = [b"odd", b"", b"it's \"quoted\"", b"two\nlines", b"</script><b>&amp;", b"\xff\xfe",
           b"\x1b[2J", b"=1+1", b"back\\slash", "é".encode()]
AS_TEXT = [word.decode(errors="backslashreplace") for word in AWKWARD]
CC1 = ("/usr/lib/gcc/cc1 -quiet -I include -imultiarch x86_64-linux-gnu -MMD build/a.d -D NDEBUG "
       "src/{}.c -quiet -dumpdir build/ -mtune=generic -O2 -o /tmp/ccAbCdEf.s")


class Script:
    """Events for tools/replay. Times are milliseconds. Process 10 is there from the start."""

    def __init__(self, uptime=0):
        self.uptime, self.lines, self.tasks = uptime, ["cgroup time=1 id=1"], {}
        self.found(10, "make", 1, "make -j2")

    def ns(self, time):
        return self.uptime + int(time * 10**6)

    def add(self, kind, pid, fields="", time=0):
        task = " ".join(f"{key}={value}" for key, value in self.tasks[pid].items())
        self.lines.append(f"{kind} time={time and self.ns(time)} {task} {fields}")

    def argv(self, kind, pid, argv, time, size=0):
        data = argv if isinstance(argv, bytes) else argv.replace(" ", "\0").encode() + b"\0"
        self.lines.append(f"{kind} time={self.ns(time)} pid={pid} exec={self.tasks[pid]['exec']} "
                          f"args={quote_from_bytes(data)} size={size}")

    def found(self, pid, comm, parent, argv):
        self.tasks[pid] = dict(tid=pid, pid=pid, start=pid, exec=0, comm=comm, cgroup=1)
        self.add("task", pid, f"parent={parent}", 1)
        self.argv("cmdline", pid, argv, 1)

    def fork(self, time, parent, tid, thread=False):
        self.tasks[tid] = self.tasks[parent] | dict(tid=tid, pid=parent if thread else tid,
                                                    start=self.ns(time))
        self.add("fork", tid, f"parent={parent}", time)

    def exec(self, time, pid, comm, argv, size=0):
        self.tasks[pid] |= dict(exec=self.tasks[pid]["exec"] + 1, comm=comm)
        self.add("exec", pid, time=time)
        if argv:
            self.argv("argv", pid, argv, time, size)

    def count(self, tid, faults):
        self.add("counts", tid, f"runtime={faults * 1000} counts={faults}")
        self.lines.append(f"cpu runtime={faults * 1000} counts={faults}")

    def exit(self, time, tid, status=0):
        self.add("exit", tid, "" if status is None else f"status={status}", time)

    def status(self, time, fields=""):
        self.lines.append(f"status time={self.ns(time)} {fields}")

    def record(self, *options):
        Path("events").write_text("\n".join(self.lines))
        subprocess.run([BUILD / "tools/replay", "events", "perfledger.db", "all", *options],
                       check=True, env=os.environ | {"G_SLICE": "always-malloc"})


def build(uptime=0):
    """make runs two compilers at once, the second through a shell's exec, and then a linker."""
    s = Script(uptime)
    s.status(1000)
    s.count(10, 1)
    jobs = (11, "big", 600, 1100, 1700), (13, "small", 50, 1200, 1400)
    for pid, name, faults, start, end in jobs:
        s.fork(start, 10, pid)
        s.count(pid, 2)
        if name == "small":
            s.exec(start + 1, pid, "sh", "sh -c exec")
            s.count(pid, 4)
        s.exec(start + 10, pid, "gcc", f"gcc -c src/{name}.c")
        s.count(pid, 10)
        s.fork(start + 20, pid, pid + 1)
        s.exec(start + 30, pid + 1, "cc1", CC1.format(name))
        s.count(pid + 1, faults)
        s.exit(end - 10, pid + 1)
        s.exit(end, pid, 0 if name == "big" else 2 << 8)
    s.fork(1700, 10, 15)
    s.exec(1710, 15, "ld", "ld big.o")
    s.count(15, 7)
    s.exit(1900.000123, 15, 9)
    s.status(2000)
    return s


def sql(query, path="perfledger.db"):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchall()


class Processes(RecordingCase):
    def rows(self, by, *keys, paths=()):
        return [tuple(row[key] for key in keys)
                for row in self.json("report", "--by", by, *paths)["rows"]]

    def slices(self, *options):
        events = json.loads(self.perfledger("export", "--format", "trace", *options).stdout)
        return [event for event in events["traceEvents"] if "on_cpu_ns" in event.get("args", {})]

    def test_each_program_has_its_arguments_time_and_status(self):
        build().record()
        rows = self.rows("process", "pid", "argv", "elapsed_ns", "running", "exit_code", "signal")
        self.assertEqual(rows[0], (12, CC1.format("big").split(), 560 * 10**6, False, 0, None))
        self.assertCountEqual([row for row in rows if row[0] == 13], [
            (13, ["make", "-j2"], 10**6, False, None, None),
            (13, ["sh", "-c", "exec"], 9 * 10**6, False, None, None),
            (13, ["gcc", "-c", "src/small.c"], 190 * 10**6, False, 2, None)])
        self.assertIn((15, ["ld", "big.o"], 190_000_123, False, None, 9), rows)
        self.assertIn((10, ["make", "-j2"], 2 * 10**9 - 10, True, None, None), rows)
        in_sql = sql("SELECT pid, argv, exit_code, signal FROM processes")
        for pid, argv, _, _, code, signal in rows:
            self.assertIn((pid, json.dumps(argv, separators=",:"), code, signal), in_sql)

    def test_a_table_names_the_source_files(self):
        build().record()
        table = self.perfledger("report", "--by", "process").stdout
        self.assertRegex(table, r"(?s)cc1 +\.\.\. .*?src/big\.c.*\n.*cc1 +\.\.\. .*?src/small\.c")
        self.assertRegex(table, r"13 +gcc +-c src/small\.c +exit 2")
        self.assertRegex(table, r"15 +ld +big\.o +SIGKILL")

    def test_a_narrow_table_keeps_the_names_of_the_files(self):
        s = Script()
        s.status(1000)
        s.fork(1100, 10, 11)
        s.exec(1110, 11, "cc1", CC1.format("of/a/very/deeply/nested/directory/of/the/tree/parser"))
        s.count(11, 5)
        s.exit(1200, 11)
        s.status(2000)
        s.record()
        with mock.patch.dict(os.environ, COLUMNS="80"):
            self.assertRegex(self.perfledger("report", "--by", "tree").stdout, r"cc1 .*/parser\.c")

    def test_a_tree_has_a_row_from_fork_to_exit(self):
        build().record()
        report = self.json("report", "--by", "tree")
        pids = {row["process_id"]: row["pid"] for row in report["rows"]}
        self.assertEqual(
            [(row["pid"], pids.get(row["parent_id"]), row["comm"], row["counts"]["page-faults"],
              row["subtree"]["page-faults"]) for row in report["rows"]],
            [(10, None, "make", 1, 686), (11, 10, "gcc", 12, 612), (12, 11, "cc1", 600, 600),
             (13, 10, "gcc", 16, 66), (14, 13, "cc1", 50, 50), (15, 10, "ld", 7, 7)])
        self.assertEqual(report["rows"][3]["elapsed_ns"], 200 * 10**6)
        self.assertEqual(self.rows("tree", "pid", paths=["--comm", "ld"]), [(10,), (15,)])
        self.assertEqual(self.rows("tree", "pid", paths=["--limit", "2"]), [(10,), (11,)])
        self.assertRefused(["report", "--by", "tree,comm"], "combines with no other", status=2)

    def test_a_tree_has_ancestors_that_never_ran(self):
        s = Script()
        s.found(20, "sshd", 10, "sshd")
        s.found(30, "bash", 20, "-bash")
        s.status(1000)
        s.count(30, 5)
        s.status(2000)
        s.record()
        self.assertEqual(self.rows("tree", "argv", "subtree_on_cpu_ns"),
                         [(["make", "-j2"], 5000), (["sshd"], 5000), (["-bash"], 5000)])

    def test_a_process_ends_with_its_last_thread(self):
        s = Script()
        s.status(1000)
        s.fork(1100, 10, 11)
        s.fork(1110, 11, 12, thread=True)
        s.count(12, 1)
        s.exit(1200, 11, None)
        s.status(2000)
        s.status(3000)
        s.exit(3100, 12, 3 << 8)
        s.status(4000)
        s.record()
        self.assertEqual(self.rows("process", "argv", "elapsed_ns", "exit_code"),
                         [(["make", "-j2"], 2 * 10**9, 3)])

    def test_a_rotated_part_has_inherited_arguments(self):
        s = Script()
        s.status(1000)
        s.fork(1100, 10, 11)
        s.fork(1100, 10, 12)
        s.status(2000)
        s.count(11, 2)
        s.count(12, 1)
        s.exec(2500, 12, "true", "true")
        s.status(3000)
        s.record("rotate")
        self.assertEqual(self.rows("process", "pid", "argv", paths=[max(Path().glob("*.db"))]),
                         [(11, ["make", "-j2"]), (12, ["make", "-j2"])])

    def test_cut_and_lost_arguments_are_marked(self):
        s = Script()
        s.status(1000)
        for pid, argv in (11, b"cat\0long-na"), (12, None):
            s.fork(1100, 10, pid)
            s.exec(1110, pid, "cat", argv, size=9000)
            s.count(pid, 20 - pid)
        s.status(2000, "lost_argv=1")
        s.record()
        self.assertEqual(self.rows("process", "argv", "argv_cut"),
                         [(["cat", "long-na"], 8989), (None, None)])
        self.assertRegex(self.perfledger("report", "--by", "process").stdout,
                         r"(?s)long-na \[cut\].*lost: records of programs' arguments: 1")
        self.assertEqual(self.slices()[1]["args"]["command"], "cat long-na [cut]")

    def awkward(self):
        s = Script()
        s.status(1000)
        for pid, argv in enumerate([AWKWARD, *([b"odd", word] for word in AWKWARD[1:])], 11):
            s.fork(1100, 10, pid)
            s.exec(1110, pid, "odd", b"\0".join(argv) + b"\0")
            s.count(pid, 100 - pid)
        s.status(2000)
        s.record()

    def test_awkward_arguments_stay_text(self):
        self.awkward()
        self.assertEqual(self.rows("process", "argv")[0], (AS_TEXT,))
        self.assertEqual(sql("SELECT value FROM processes, json_each(argv)"
                             " WHERE pid = 11 AND comm = 'odd'"), [(word,) for word in AS_TEXT])
        quoted = self.csv("report", "--by", "process")[0]["argv"]
        echoed = subprocess.run(["sh", "-c", f"printf '%s\\0' {quoted}"], capture_output=True)
        self.assertEqual(echoed.stdout.decode().split("\0")[:-1], AS_TEXT)

        table = self.perfledger("report", "--by", "tree").stdout
        commands = "\n".join(event["args"]["command"] for event in self.slices())
        for text in table, commands:
            self.assertFalse(re.search("[\0-\t\v-\x1f]", text))
            for shown in r"'two\nlines'", r"'\xff\xfe'", r"'\x1b[2J'", "'</script><b>&amp;'":
                self.assertIn(shown, text)
        page = self.perfledger("report", "--by", "tree", "--format", "html").stdout
        self.assertIn("&amp;", page.replace("\\u0026", "&"))
        self.assertNotIn("</script><b>", page)

    def test_no_argv_keeps_them_out_of_every_output(self):
        build().record()
        for command in ("report --by tree", "report --by process --format json",
                        "report --format html", "export --format trace"):
            with self.subTest(command):
                self.assertIn("big.o", self.perfledger(*command.split()).stdout)
                self.assertNotIn("big.o", self.perfledger(*command.split(), "--no-argv").stdout)

    def test_slices_nest_in_a_lane_for_each_job(self):
        build().record()
        slices = self.slices()
        self.assertEqual([(event["args"]["pid"], event["tid"] - event["pid"], event["ts"] // 1000,
                           event["dur"] // 1000) for event in slices],
                         [(10, 0, 1000, 1000), (11, 0, 1100, 600), (12, 0, 1120, 570),
                          (13, 1, 1200, 200), (14, 1, 1220, 170), (15, 0, 1700, 200)])
        self.assertEqual(slices[3]["name"], "gcc -c src/small.c")
        self.assertEqual(slices[3]["args"]["status"], "exit 2")
        self.assertEqual(slices[5]["dur"], 200_000.123)

    def test_slices_touch_exactly_after_a_long_uptime(self):
        build(uptime=400 * 86400 * 10**9 + 777).record()
        slices = self.slices()
        self.assertEqual({type(event[key]) for event in slices for key in ("ts", "dur")}, {int})
        self.assertEqual(slices[1]["ts"] + slices[1]["dur"], slices[5]["ts"])

    def test_damage_is_survived(self):
        build().record()
        with contextlib.closing(sqlite3.connect("perfledger.db")) as database, database:
            database.execute("UPDATE threads SET parent = (SELECT max(id) FROM threads)"
                             " WHERE id = 1")
        root = self.json("report", "--by", "tree")["rows"][0]
        self.assertEqual(root["subtree"]["page-faults"], 686)
        with contextlib.closing(sqlite3.connect("perfledger.db")) as database, database:
            database.execute("UPDATE programs SET argv = '[1]'")
        self.assertIn("damaged", self.perfledger("report", "--by", "tree", status=1).stderr)
