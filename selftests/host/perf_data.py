# SPDX-License-Identifier: GPL-2.0
"""export --format perf, as the host's perf reads it, and export --format script."""

import collections
import os
import pty
import re
import subprocess
from pathlib import Path

from host_cli import JIT, KERNEL, SAMPLED, SECOND, START, STRIPPED, RecordingCase

SOURCE = """int %s(int n) { return 3 * n; }
int cold(int n) { return n + 1; }
int main(int argc, char **argv) { return cold(argc); }
"""
KERNEL_TEXT = 0xffffffff81000000
READ_AND_EXECUTE = 5


def output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=120,
                          env={**os.environ, "HOME": os.getcwd()}, **options).stdout


def perf(verb, *args):
    return output("perf", verb, "-i", "perf.data", *args)


class Program:
    """A compiled program in a recording, with its layout as binutils read it."""

    def __init__(self, s, name, *flags, hot="hot"):
        self.s, self.path = s, os.path.abspath(name)
        output("gcc", *flags, "-Wl,--build-id", "-x", "c", "-o", name, "-", input=SOURCE % hot)
        headers = output("readelf", "-lnW", name)
        build_id = re.search(r"Build ID: (\w+)", headers)[1]
        offset, addr = (int(n, 16) for n in re.search(r"LOAD +(\S+) (\S+) .*R E", headers).groups())
        self.shift = addr - offset
        self.symbols = {name: int(addr, 16) for addr, name in
                        re.findall(r"(\w+) T (\w+)", output("nm", name))}
        self.binary = s.binary(self.path, build_id)
        file = s.define("file", self.path, 5, 0, build_id, None)
        base = 0 if "-no-pie" in flags else 0x555500000000
        s.send("mapping", 1, 10, 10, START, base + addr, 0x1000, offset, READ_AND_EXECUTE, file)

    def at(self, name):
        addr = self.symbols[name]
        symbol = self.s.define("symbol", self.binary, name, None, addr, 8, 0, 0, 0)
        return self.s.define("location", self.binary, addr + 4 - self.shift, addr + 4, symbol,
                             0, 0, 0, 0)


class PerfFormats(RecordingCase):
    def export(self, *args, **kwargs):
        with open("perf.data", "wb") as out:
            return self.perfledger("export", "--format", "perf", *args, stdout=out, **kwargs)

    def script(self, *args):
        return self.perfledger("export", "--format", "script", *args).stdout

    def samples(self, fields):
        """How often perf script prints each line, without the addresses."""
        lines = perf("script", "-G", "-F", fields).splitlines()
        return collections.Counter(" ".join(re.sub(r"\b[0-9a-f]{6,}\b", "", line).split())
                                   for line in lines)

    def known(self, *flags):
        s = self.builder(**SAMPLED, hostname="box", nr_cpus=2)
        s.cgroup(1, 0, "/")
        s.cgroup(2, 1, "/a")
        s.thread(1, "db", tid=10)
        s.thread(2, "worker", tid=11, pid=10, process=1)
        app = Program(s, "app", *flags)
        s.samples(1, 1, [app.at("main"), app.at("cold")], 3)
        s.samples(2, 2, [app.at("main"), app.at("hot")], 4)
        s.commit()
        s.send("samples", 2, 2, s.define("frame", 0, app.at("hot")), 3, 1000, 0, 0)
        s.loss("samples", 9, cpu=0)
        s.commit()
        s.close()
        return app

    def test_perf_has_our_rows(self):
        for flags in ("-fPIE", "-pie"), ("-no-pie",):
            app = self.known(*flags)
            self.export()
            self.assertEqual(self.samples("comm,pid,tid,ip,sym,symoff"),
                             {"worker 10/11 hot+0x4": 7, "db 10/10 cold+0x4": 3})
            report = perf("report", "--stdio", "--no-children", "-n", "--show-total-period",
                          "-s", "sym", "-g", "folded,0,caller,count")
            self.assertEqual(re.findall(r"% +(\d+) +(\d+) +\[\.\] (\w+)", report),
                             [(str(row["samples"]), str(row["period"]), row["symbol"]) for row in
                              self.json("report", "--by", "symbol")["rows"] if row["samples"]])
            self.assertRegex(report, "(?s)Lost Samples: 9\n.*Samples: 10 +of event 'cpu-clock'.*"
                                     "4 main;hot\n.*3 main;cold\n")
        self.assertIn(f"{app.symbols['hot'] + 4:x}", perf("script", "-G", "-F", "ip").split())

    def test_filters_and_times(self):
        self.known()
        self.export("-G", "/a", "--time", ",1")
        self.assertEqual(perf("script", "-G", "-F", "time").split(),
                         ["1000.125000:", "1000.375000:", "1000.625000:", "1000.875000:"])
        self.export("--symbol", "cold", "--no-callers")
        self.assertEqual(perf("script", "-F", "ip,sym").split()[1::2], ["cold"] * 3)
        self.assertIn("no sample matches", self.export("--symbol", "nonesuch").stderr)
        self.assertEqual(perf("script"), "")

    def test_it_says_what_is_missing(self):
        self.known()
        said = "(?s)lost: samples.*: 9.*estimated: the time of each sample"
        self.assertRegex(self.export("--strict", status=1).stderr, said + ".*left out: counts")
        self.assertRegex(perf("report", "--header-only"), "(?s)hostname : box.*" + said[4:])
        self.assertRegex(self.script(), said)

    def test_exec_and_reused_ids_within_an_interval(self):
        s = self.builder(**SAMPLED)
        one, two = Program(s, "one", "-no-pie", hot="ex"), Program(s, "two", "-no-pie", hot="why")
        s.thread(1, "before", tid=10)
        s.thread(2, "helper", tid=11, pid=10, process=1)
        s.thread(3, "after", tid=10)
        s.thread(4, "reuser", tid=11)
        s.samples(3, 1, [two.at("why")], 5)
        s.samples(1, 1, [one.at("ex")], 3)
        s.samples(2, 1, [one.at("ex")], 2)
        s.commit()
        s.samples(4, 1, [one.at("cold")], 1)
        s.samples(3, 1, [two.at("why")], 1)
        s.commit()
        s.close()
        self.export()
        self.assertEqual(self.samples("comm,pid,tid,ip,sym"),
                         {"before 10/10 ex": 3, "helper 10/11 ex": 2, "after 10/10 why": 6,
                          "reuser 11/11 cold": 1})

    def test_an_old_build_does_not_get_the_names_of_the_new(self):
        s = self.builder(**SAMPLED)
        for id, name in enumerate(["old", "new"], 1):
            s.thread(id, name)
            s.samples(id, 1, [Program(s, "app", hot=name).at(name)], id)
            s.commit()
        s.close()
        self.export()
        self.assertEqual(self.samples("comm,ip,sym"), {"old [unknown]": 1, "new new": 2})

    def test_kernel_modules_and_generated_code(self):
        s = self.builder(**{**SAMPLED, "sample_event": "page-faults"})
        pid = os.getpid()
        jit_map = Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(jit_map.unlink)
        jit_map.write_text("7f0000001000 100 compiled\n")
        Path("kallsyms").write_text("ffffffff90000000 T _stext\nffffffff90000100 T read\n"
                                    "ffffffff90000200 T _etext\n")
        s.thread(1, "vm", tid=pid)
        for path, addr in ("[kernel.kallsyms]", KERNEL_TEXT), ("[ext4]", 0xffffffffc0000000):
            file = s.define("file", path, 0, 0, None, None)
            s.send("mapping", 0, 0, 0, START, addr, 0x1000, 0, READ_AND_EXECUTE, file)
        compiled = s.location(s.binary("[jit]", kind=JIT), "compiled", 0x7f0000001000, 8)
        read = s.location(s.binary("[kernel]", kind=KERNEL), "read", KERNEL_TEXT + 0x100, 8)
        s.samples(1, 1, [compiled, read], 2)
        s.samples(1, 1, [s.location(s.binary("[ext4]", kind=KERNEL), "f", 0xffffffffc0000010)], 1)
        s.commit()
        s.close()
        self.export()
        text = perf("script", "--kallsyms", "kallsyms", "-F", "event,ip,sym,dso")
        self.assertEqual(len(re.findall(r"page-faults: *\n.* read \(\[kernel.kallsyms\]\)\n"
                                        r".* compiled \(/tmp/perf-", text)), 2, text)
        self.assertIn("([ext4])", text)

    def test_a_stack_too_deep_for_a_record(self):
        s = self.builder(**SAMPLED)
        s.thread(1, "deep")
        s.samples(1, 1, [Program(s, "app").at("hot")] * 8192, 2)
        s.commit()
        s.close()
        self.assertIn("outermost callers of 2 samples", self.export().stderr)
        self.assertEqual(self.samples("comm,ip,sym"), {"deep hot": 2})

    def test_script_is_what_perf_prints(self):
        self.known("-no-pie")
        self.export()
        ours = [line.split() for line in self.script().splitlines() if not line.startswith("#")]
        theirs = perf("script", "-F", "comm,pid,tid,time,period,event,ip,sym,symoff,dso")
        self.assertEqual(ours, [line.split() for line in theirs.splitlines()])
        self.assertEqual(len(re.findall(r"(?m)^\w.* cpu-clock: +\w+ (hot|cold)\+0x4 \(.*app\)$",
                                        self.script("--no-callers"))), 10)

    def test_script_keeps_names_and_they_stay_text(self):
        s = self.builder(**SAMPLED)
        s.thread(1, b"#a\n\xff")
        s.samples(1, 1, [s.location(s.binary("/gone/lib\n.so", status=STRIPPED), None),
                         s.location(s.binary("/gone/app"), "f\n\tg", offset=16)], 1)
        s.commit()
        s.close()
        self.assertEqual([line.split() for line in self.script().splitlines()[-4:]], [
            ["\\x23a\\n\\xff", "101/101", f"{START // SECOND}.500000:", "1000000", "cpu-clock:"],
            ["1010", "f\\n\\tg+0x10", "(/gone/app)"], ["1000", "[unknown]", "(/gone/lib\\n.so)"],
            []])

    def test_refusals(self):
        self.builder("counts.db").close()
        s = self.builder("huge.db", **SAMPLED)
        s.samples(1, 1, ["main"], 10**12, period=1)
        s.commit()
        s.close()
        self.known()
        for format in "perf", "script":
            export = ["export", "--format", format]
            self.assertRefused([*export, "counts.db"], "has no samples; record them with -F")
            self.assertRefused([*export, "huge.db"], "narrow them with --time")
            self.assertRefused([*export, "--counts"], "only with --format pprof", status=2)
            with open("/dev/full", "w") as full:
                self.assertRefused(export, "No space left", stdout=full)
        self.assertRefused(["export", "--no-callers"], "only with --format perf or", status=2)
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        self.assertRefused(["export", "--format", "perf"], "redirect", status=2, stdout=ends[1])
