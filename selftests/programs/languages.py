# SPDX-License-Identifier: GPL-2.0
"""The recipes of docs/symbols.md give each language's own function names."""

import contextlib
import os
import re
import sqlite3
from pathlib import Path

from addr2line import llvm_chains, recorded_chains
from guest_cli import Case, note, perfledger, record, run

SOURCES = Path(__file__).resolve().parents[1] / "fixtures/sources"
JDK = Path("/usr/lib/jvm/default-java/bin")
PYTHON = """
import time
def inner_loop():
    return sum(i * i for i in range(2000))
def outer_loop():
    while time.process_time() < 4:
        inner_loop()
outer_loop()
"""
NODE = """
function innerLoop(n) { let x = 1; for (let i = 0; i < n; i++) x = (x * 31 + i) % 1009; return x; }
function outerLoop(until) { while (process.cpuUsage().user < until) innerLoop(1e6); }
outerLoop(3 * (process.cpuUsage().user + process.cpuUsage().system));
"""
JAVA = """
public class Busy {
    static int innerLoop(int n) {
        int x = 1;
        for (int i = 0; i < n; i++) x = (x * 31 + i) % 1009;
        return x;
    }
    public static void main(String[] args) {
        int sum = 0;
        for (int i = 0; i < 3000; i++) sum += innerLoop(100000);
        System.out.println(sum);
    }
}
"""
GO = """package main

//go:noinline
func innerLoop(n int) (x int) {
    for i := 0; i < n; i++ {
        x = (x*31 + i) % 1009
    }
    return
}

func main() {
    for i := 0; i < 200; i++ {
        innerLoop(1000000)
    }
}
"""


class Languages(Case):
    def profile(self, *command, **options):
        return record("-F", 199, "-g", "--", *command, **options)

    def assertShare(self, recording, pattern, least):
        """At least that share of the samples has a stack that matches."""
        folded = perfledger("export", "--format", "folded", recording.path).stdout
        stacks = [line.rsplit(" ", 1) for line in folded.splitlines()]
        share = (sum(int(weight) for stack, weight in stacks if re.search(pattern, stack)) /
                 sum(int(weight) for _, weight in stacks))
        note(f"{share:.1%} match {pattern}")
        self.assertGreater(share, least, sorted(stacks, key=lambda each: -int(each[1]))[:3])

    def test_python(self):
        Path("busy.py").write_text(PYTHON)
        for option in "perf", "perf_jit":
            with self.subTest(option):
                self.assertShare(self.profile("python3", "-X", option, "busy.py"),
                                 "py::outer_loop:.*;py::inner_loop:", 0.6)

    def test_node(self):
        Path("busy.js").write_text(NODE)
        for option in "--perf-basic-prof", "--perf-prof":
            with self.subTest(option):
                self.assertShare(self.profile("node", option, "--interpreted-frames-native-stack",
                                              "busy.js"), "outerLoop", 0.4)

    def test_java(self):
        Path("Busy.java").write_text(JAVA)
        run(JDK / "javac", "Busy.java")
        recording = self.profile(JDK / "java", "-XX:+PreserveFramePointer",
                                 "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "Busy")
        self.assertShare(recording, r"Busy\.(innerLoop|main)", 0.3)

    def test_go_without_symbols(self):
        Path("busy.go").write_text(GO)
        for mode in "exe", "pie":
            with self.subTest(mode):
                run("go", "build", f"-buildmode={mode}", "-ldflags=-s -w", "-o", mode, "busy.go",
                    env={**os.environ, "GOCACHE": str(self.directory / "cache")}, timeout=3600)
                recording = self.profile(f"./{mode}")
                self.assertShare(recording, r"runtime\.main;main\.main;main\.innerLoop", 0.6)
                top = recording.rows("symbol")[0]
                self.assertEqual(top["source"], str(self.directory / "busy.go"))
                self.assertIn(top["line"], (5, 6))
                self.assertEqual(recording.sql(
                    "SELECT DISTINCT stack_end FROM profile p JOIN stacks s USING (stack_id) "
                    "WHERE s.symbol = 'runtime.mstart'"), [("complete",)])

    def check_chains(self, function):
        recording = self.profile("./words", 1000)
        self.assertShare(recording, f"main.*;{function}", 0.6)
        with contextlib.closing(sqlite3.connect(recording.path)) as database:
            chains = recorded_chains(database, self.directory / "words")
        depth = max(map(len, chains.values()))
        note(f"{len(chains)} addresses, up to {depth} functions deep")
        self.assertGreater(depth, 5)
        self.assertEqual(chains, dict(zip(chains, llvm_chains("words", chains), strict=True)))

    def test_rust_has_the_inlined_calls_that_llvm_finds(self):
        run("rustc", "-O", "-g", "-o", "words", SOURCES / "words.rs")
        self.check_chains("words::count_words")

    def test_cxx_has_the_inlined_calls_that_llvm_finds(self):
        run("g++", "-O2", "-g", "-o", "words", SOURCES / "words.cpp")
        self.check_chains("(text::)?count_words")
