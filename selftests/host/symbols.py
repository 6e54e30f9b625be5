# SPDX-License-Identifier: GPL-2.0
"""Each source of symbols, against what binutils says of the same file."""

import http.server
import json
import os
import random
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

import debuginfod
from addr2line import chain, llvm_chains
from host_cli import BUILD

SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#ifdef MOVED
int early(int x) { return puts("early") + x; }
#endif
int counter;
static int hidden(int x)
{
    return x * STEP + counter;
}
int exported(int x)
{
    puts("called");
    return hidden(x) + atoi("1");
}
int cxx(int) __asm__("_ZN5space5Thing3runEi");
int cxx(int x) { return x + 1; }
int rust(int) __asm__("_ZN4core3fmt5write17h0123456789abcdefE");
int rust(int x) { return x + 2; }
int rust_v0(int) __asm__("_RNvCs15kBYyAo9fc_7mycrate7example");
int rust_v0(int x) { return x + 3; }
int main(void) { return exported(1); }
"""
ALIASES = r"""
int __internal_read(void) { return 1; }
int __GI_read(void) __attribute__((alias("__internal_read"), visibility("hidden")));
int public_read(void) __attribute__((weak, alias("__internal_read")));
static int ____parse(void) { return 2; }
static int __GI_____parse(void) __attribute__((used, alias("____parse")));
"""
WORDS = Path(__file__).resolve().parents[1] / "fixtures/sources/words.cpp"
ID, OTHER_ID = "12" * 20, "34" * 20


def output(*command):
    return subprocess.check_output(list(map(str, command)), text=True)


def compile_to(path, *flags, build_id=ID, step=3):
    output("gcc", "-g", "-rdynamic", f"-DSTEP={step}", "-o", path, path.with_name("app.c"),
           f"-Wl,--build-id={'0x' + build_id if build_id else 'none'}", *flags)
    return path


def labels(path):
    """Maps each name that objdump gives to code to its address and its offset in the file."""
    found = re.findall(r"^([0-9a-f]+) <(.+)> \(File Offset: 0x([0-9a-f]+)\):$",
                       output("objdump", "-dF", path), re.MULTILINE)
    return {name: (int(address, 16), int(offset, 16)) for address, name, offset in found}


def place(source, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, path)


class Case(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # Nothing of the user's, such as a server or a proxy, is passed on.
        self.env = {"HOME": str(self.home), "ASAN_OPTIONS": f"log_path={self.home}/crash",
                    "UBSAN_OPTIONS": f"log_path={self.home}/crash"}

    def tearDown(self):
        self.assertEqual([path.read_text() for path in self.home.glob("crash*")], [])

    def start(self, *arguments):
        return self.enterContext(subprocess.Popen(
            [BUILD / "tools/name", *map(str, arguments)], env=self.env, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))

    def ask(self, symbolizer, *offsets):
        print(*(f"{offset:x}" for offset in offsets), file=symbolizer.stdin, flush=True)
        return json.loads(symbolizer.stdout.readline())


class Binaries(Case):
    @classmethod
    def setUpClass(cls):
        cls.dir = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.dir / "app.c").write_text(SOURCE)
        cls.app = compile_to(cls.dir / "app")
        cls.other = compile_to(cls.dir / "other", "-Dhidden=impostor", build_id=OTHER_ID)
        cls.stripped, cls.debug = cls.split(cls.app)
        cls.hidden = labels(cls.app)["hidden"][1]

    @staticmethod
    def split(path):
        stripped, debug = path.with_suffix(".bare"), path.with_suffix(".dbg")
        output("objcopy", "--only-keep-debug", path, debug)
        output("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", path, stripped)
        return stripped, debug

    def find(self, contents, *offsets, build_id=ID, path="/gone/app"):
        with self.start("file", path, build_id, contents) as symbolizer:
            return self.ask(symbolizer, *offsets)

    def name_hidden(self, contents, **options):
        [answer] = self.find(contents, self.hidden, **options)
        return answer["symbol"] or answer["why"], bool(answer["source"])

    def test_symbols_stubs_and_lines_are_those_of_binutils(self):
        for flags in ("", "-no-pie", "-O2 -fno-inline -gz", "-gdwarf-4 -fuse-ld=gold",
                      "-fcf-protection -Wl,-z,ibtplt,-z,now", "-static"):
            with self.subTest(flags):
                path = compile_to(self.dir / "built", *flags.split())
                known = labels(path)
                names = ["hidden", "exported", "main"]
                names += [] if flags == "-static" else ["puts@plt"]
                names = [next(each for each in known if each.split(".")[0] == name)
                         for name in names]
                answers = self.find(path, *(known[name][1] + 1 for name in names))
                self.assertEqual([(each["symbol"], each["offset"]) for each in answers],
                                 [(name, 1) for name in names])
                lines = output("addr2line", "-e", path,
                               *(hex(known[name][0] + 1) for name in names[:3]))
                self.assertEqual([f"{each['source']}:{each['line']}" for each in answers[:3]],
                                 lines.split())

    def test_cxx_and_rust_are_demangled(self):
        known = labels(self.app)
        mangled = [name for name in known if name.startswith(("_Z", "_R"))]
        self.assertEqual(
            {each["linkage_name"]: each["symbol"]
             for each in self.find(self.app, *(known[name][1] for name in mangled))},
            dict(zip(mangled, ["space::Thing::run(int)", "core::fmt::write", "mycrate::example"],
                     strict=True)))

    def test_a_stripped_file_has_its_exports_and_lends_them_to_no_neighbour(self):
        known = labels(self.app)
        answers = self.find(self.stripped, *(known[name][1] for name in ("exported", "puts@plt",
                                                                         "hidden")))
        self.assertEqual([each["symbol"] or each["why"] for each in answers],
                         ["exported", "puts@plt", "stripped"])

    def test_a_stripped_function_has_the_bounds_that_its_symbol_had(self):
        [size] = re.findall(r"^\S+ (\S+) t hidden$", output("nm", "-S", self.app), re.MULTILINE)
        size = int(size, 16)
        answers = self.find(self.stripped, self.hidden, self.hidden + size - 1, 0)
        self.assertEqual([(each["symbol"], each["size"]) for each in answers],
                         [(None, size), (None, size), (None, 0)])
        self.assertEqual([each["offset"] for each in answers[:2]], [0, size - 1])

    def test_gnu_debugdata_names_what_was_stripped(self):
        mini, packed = self.home / "mini", self.home / "packed"
        output("objcopy", "--strip-all", "--keep-symbol=hidden", self.debug, mini)
        output("xz", mini)
        output("objcopy", f"--add-section=.gnu_debugdata={mini}.xz", self.stripped, packed)
        self.assertEqual(self.name_hidden(packed), ("hidden", False))
        Path(f"{mini}.xz").write_bytes(Path(f"{mini}.xz").read_bytes()[:100])
        output("objcopy", f"--add-section=.gnu_debugdata={mini}.xz", self.stripped, packed)
        self.assertEqual(self.name_hidden(packed), ("stripped", False))

    def test_the_public_alias_names_a_function(self):
        (self.home / "app.c").write_text(SOURCE + ALIASES)
        path = compile_to(self.home / "app")
        addresses = {name: int(address, 16) for address, name
                     in re.findall(r"^(\S+) . (\S+)$", output("nm", path), re.MULTILINE)}
        wanted = ["public_read", "____parse"]
        self.assertEqual([each["symbol"] for each in self.find(path, *map(addresses.get, wanted))],
                         wanted)

    def test_inlined_calls_are_those_of_llvm_at_every_instruction(self):
        for command in "g++ -g -gz", "g++ -gdwarf-4 -flto", "clang++ -g":
            with self.subTest(command):
                path = self.home / "words"
                output(*command.split(), "-O2", "-fPIE", "-pie", "-o", path, WORDS)
                addresses = [int(address, 16) for address in re.findall(
                    r"^ +([0-9a-f]+):\t", output("objdump", "-d", "-j", ".text",
                                                 "--no-show-raw-insn", path), re.MULTILINE)]
                # Where a linker keeps padding out of every function, DWARF may still cover it.
                answers = [(address, each) for address, each
                           in zip(addresses, self.find(path, *addresses, build_id=""))
                           if each["symbol"] and each["declared"]]
                expected = llvm_chains(path, [address for address, _ in answers])
                self.assertGreater(len(answers), 0.9 * len(addresses))
                self.assertGreater(max(map(len, expected)), 5)
                for (address, each), wanted in zip(answers, expected, strict=True):
                    calls = [(call["linkage_name"], call["source"], call["line"])
                             for call in reversed(each["inlined"])]
                    self.assertEqual(chain(each["source"], each["line"], calls), wanted,
                                     hex(address))

    def test_a_function_has_the_line_of_its_declaration(self):
        [answer] = self.find(self.app, self.hidden + 8)
        self.assertEqual(SOURCE.split("\n")[answer["declared"] - 1], "static int hidden(int x)")

    def test_a_helper_that_dies_over_a_debug_file_leaves_the_true_reason(self):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                pid = symbolizer.pid
                children = Path(f"/proc/{pid}/task/{pid}/children").read_text()
                os.kill(int(children), signal.SIGKILL)

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Handler))
        self.env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
        symbolizer = self.start("file", "/gone/app", ID, self.stripped)
        threading.Thread(target=server.handle_request, daemon=True).start()
        answers = self.ask(symbolizer, self.hidden, labels(self.app)["exported"][1])
        self.assertEqual([each["symbol"] or each["why"] for each in answers],
                         ["debug-failed", "exported"])

    def test_a_debug_file_is_found_in_each_place_but_only_with_the_right_id(self):
        self.env["PERFLEDGER_DEBUG_DIRS"] = f"/nowhere:{self.home}/debug"
        impostor = self.split(self.other)[1]
        for where in (f"debug/.build-id/12/{ID[2:]}.debug", f".debug/.build-id/12/{ID[2:]}/debug",
                      f".debug/.build-id/12/{ID[2:]}/elf", "bin/app.dbg", "bin/.debug/app.dbg",
                      "bin/app.debug"):
            with self.subTest(where):
                for source, expected in ((impostor, ("stripped", False)),
                                         (self.debug, ("hidden", True))):
                    place(source, self.home / where)
                    self.assertEqual(self.name_hidden(self.stripped, path=self.home / "bin/app"),
                                     expected)
                os.unlink(self.home / where)

    def test_the_cache_of_perf_serves_ids_of_any_length(self):
        for build_id, name in ("ab" * 8, "ab" * 8), ("cd" * 16, "cd" * 16 + "00" * 4), \
                              ("ef" * 32, "ef" * 20), ("56" * 32, "56" * 32):
            with self.subTest(build_id):
                path = compile_to(self.dir / "sized", build_id=build_id)
                entry = self.home / ".debug/bin/app" / name
                place(path, entry / "elf")
                link = self.home / ".debug/.build-id" / name[:2] / name[2:]
                link.parent.mkdir(parents=True)
                link.symlink_to(entry)
                offset = labels(path)["hidden"][1]
                self.assertEqual(self.find("", offset, build_id=build_id)[0]["symbol"], "hidden")
        self.assertEqual(self.name_hidden("", build_id="ef" * 31 + "00"), ("unreadable", False))

    def test_without_a_copy_the_path_serves_only_if_it_is_the_same_build(self):
        self.assertEqual(self.name_hidden("", path=self.app), ("hidden", True))
        self.assertEqual(self.name_hidden("", path=self.other), ("unreadable", False))
        self.assertEqual(self.name_hidden("", path=self.app, build_id=""), ("unreadable", False))
        self.assertEqual(self.name_hidden(self.other), ("changed", False))
        os.mkfifo(self.home / "fifo")
        self.assertEqual(self.name_hidden("", path=self.home / "fifo"), ("unreadable", False))

    def test_debuginfod_is_asked_only_when_set_up_and_is_not_believed(self):
        files = {f"/buildid/{ID}/debuginfo": self.debug, f"/buildid/{ID}/executable": self.stripped,
                 f"/buildid/{OTHER_ID}/debuginfo": self.debug}
        url, asked = debuginfod.serve(self, files)
        self.assertEqual(self.name_hidden(self.stripped), ("stripped", False))

        self.env["DEBUGINFOD_URLS"] = url
        self.assertEqual(self.name_hidden(self.app), ("hidden", True))
        self.assertEqual(asked, [])
        self.assertEqual(self.name_hidden(self.stripped), ("hidden", True))
        self.assertEqual(self.name_hidden(""), ("hidden", True))
        self.assertEqual(self.name_hidden(self.split(self.other)[0], build_id=OTHER_ID),
                         ("stripped", False))
        self.assertEqual(set(asked), set(files))

    def test_a_hash_tells_changed_code_from_moved_code(self):
        def hashes(path):
            known = labels(path)
            return [each["hash"]
                    for each in self.find(path, known["exported"][1], known["hidden"][1])]

        exported, hidden = hashes(self.app)
        self.assertEqual(hashes(compile_to(self.dir / "moved", "-DMOVED")), [exported, hidden])
        changed = hashes(compile_to(self.dir / "changed", step=1000))
        self.assertEqual(changed[0], exported)
        self.assertNotIn(changed[1], (0, hidden))

    def test_a_damaged_file_gets_an_answer(self):
        self.assertEqual(self.name_hidden(self.dir / "app.c", build_id=""), ("not-elf", False))
        image, rng = self.app.read_bytes(), random.Random(1)
        offsets = [offset for _, offset in labels(self.app).values()]
        for case in range(int(os.environ.get("PERFLEDGER_ROUNDS", 20))):
            damaged = bytearray(image[:rng.randrange(len(image))] if case % 10 == 0 else image)
            for _ in range(30):
                at = rng.choice([rng.randrange(2000), -rng.randrange(6000)]) % len(damaged)
                damaged[at] = rng.choice([0, 1, 0x7f, 0xff, rng.randrange(256)])
            (self.home / "damaged").write_bytes(damaged)
            self.assertEqual(len(self.find(self.home / "damaged", *offsets, build_id="")),
                             len(offsets))

    def test_the_vdso_is_our_own(self):
        answers = self.ask(self.start("vdso"), *range(0, 0x2000, 8))
        self.assertTrue(any("clock_gettime" in (each["symbol"] or "") for each in answers))


class Generated(Case):
    def setUp(self):
        super().setUp()
        self.process = self.enterContext(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        self.map = Path(f"/tmp/perf-{self.process.pid}.map")
        self.addCleanup(self.map.unlink, missing_ok=True)
        self.symbolizer = self.start("jit", self.process.pid, time.monotonic_ns())

    def names(self, *addresses):
        return [each["symbol"] or each["why"] for each in self.ask(self.symbolizer, *addresses)]

    def test_the_map_is_followed_as_it_grows(self):
        self.assertEqual(self.names(0x1000), ["no-jit-map"])
        with self.map.open("wb", buffering=0) as file:
            file.write(b"1000 100 Foo.bar(int, long) [JIT]\n2000 10 hal")
            self.assertEqual(self.names(0x10ff, 0x1100, 0x2000),
                             ["Foo.bar(int, long) [JIT]", "no-symbol", "no-symbol"])
            file.write(b"f\n1080 10 recompiled\n3000 10 last")
            self.assertEqual(self.names(0x2000, 0x1080), ["half", "recompiled"])
        self.process.communicate()
        self.assertEqual(self.names(0x3000), ["last"])

    def test_a_map_that_is_written_anew_is_read_anew(self):
        self.map.write_text("1000 10 first\n")
        self.assertEqual(self.names(0x1000), ["first"])
        self.map.write_text("1000 10 second\n2000 10 more\n")
        self.assertEqual(self.names(0x1000, 0x2000), ["second", "more"])

    def test_a_map_that_the_process_has_open_is_used_whatever_the_clock_did(self):
        script = "exec 3>/tmp/perf-$$.map; echo 1000 10 open >&3; echo; exec cat"
        process = self.enterContext(subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE,
                                                     stdout=subprocess.PIPE))
        process.stdout.readline()
        self.addCleanup(os.unlink, f"/tmp/perf-{process.pid}.map")
        os.utime(f"/tmp/perf-{process.pid}.map", (0, time.time() - 3600))
        self.symbolizer = self.start("jit", process.pid, time.monotonic_ns())
        self.assertEqual(self.names(0x1000), ["open"])

    def test_a_jitdump_tells_apart_functions_at_one_address(self):
        def record(kind, when, body):
            return struct.pack("<IIQ", kind, 16 + len(body), when) + body

        def load(when, address, name):
            return record(0, when, struct.pack("<IIQQQQ", 1, 1, address, address, 16, 0) +
                          name + b"\0" + bytes(16))

        def names(*queries):
            print(*queries, file=symbolizer.stdin, flush=True)
            return [each["symbol"] for each in json.loads(symbolizer.stdout.readline())]

        dump, last = self.home / "jit-1.dump", load(500, 0x3000, b"late")
        move = struct.pack("<IIQQQQQ", 1, 1, 0x2000, 0x1000, 0x2000, 16, 0)
        dump.write_bytes(struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, 0, 1, 1, 0) +
                         load(100, 0x1000, b"old") + record(2, 150, bytes(40)) +
                         load(200, 0x1000, b"new") +
                         record(1, 300, move) + last[:-20])
        symbolizer = self.start("jit", self.process.pid, 0, dump)
        self.assertEqual(names("1000@50 100f@199 1000@200 2000@250 2000@300 3000@600"),
                         [None, "old", "new", None, "new", None])
        with dump.open("ab") as file:
            file.write(last[-20:] + struct.pack("<IIQ", 0, 0, 0))
        self.assertEqual(names("3000@600", "1000@120", "1000"), ["late", "old", "new"])

    def test_runtimes_spell_it_in_many_ways(self):
        self.map.write_bytes(b"\xef\xbb\xbf0x1000 0x10 a\r\n\r\nnonsense\n"
                             b"00000000000020A0\t1F\tb \n3000 10 \xff\x1b\n"
                             b"ffffffffffffffff 10 wraps\n")
        self.assertEqual(self.names(0x1000, 0x20be, 0x3000, 1),
                         ["a", "b", "\\xff\x1b", "no-symbol"])

    def test_the_map_of_an_earlier_process_with_that_pid_is_not_used(self):
        self.map.write_text("1000 10 stale\n")
        os.utime(self.map, (0, time.time() - 60))
        self.assertEqual(self.names(0x1000), ["no-jit-map"])

    def test_a_link_is_not_followed(self):
        (self.home / "private").write_text("1000 10 secret\n")
        self.map.symlink_to(self.home / "private")
        self.assertEqual(self.names(0x1000), ["no-jit-map"])
