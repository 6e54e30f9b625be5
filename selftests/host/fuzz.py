# SPDX-License-Identifier: GPL-2.0
"""Runs each program of selftests/fuzz from well-formed seeds.

By default that is a fixed number of runs with a fixed seed. With PERFLEDGER_FUZZ_SECONDS, as in
"make fuzz", it is that long, and goes on from the inputs that earlier runs kept.
"""

import os
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PERFLEDGER_BUILD", TOP / "build")) / "fuzz"
SECONDS = os.environ.get("PERFLEDGER_FUZZ_SECONDS")

PMUS = {
    "cpu_core/type": 4, "cpu_core/cpus": 0, "cpu_core/format/event": "config:0-7,32-35",
    "cpu_core/format/umask": "config:8-15", "cpu_core/format/inv": "config:23",
    "cpu_core/format/ldlat": "config1:0-15", "cpu_core/events/slots": "event=0x00,umask=0x4",
    "cpu_core/events/topdown-retiring": "event=0x00,umask=0x80",
    "cpu_atom/type": 10, "cpu_atom/cpus": 1, "cpu_atom/format/event": "config:0-7",
    "msr/type": 11, "msr/format/event": "config:0-63", "msr/events/tsc": "event=0x00",
    "uncore_imc_0/type": 12, "uncore_imc_0/cpumask": 0, "uncore_imc_0/events/reads": "event=4",
}
MACHINE = {f"sys/bus/event_source/devices/{name}": text for name, text in PMUS.items()} | {
    "sys/kernel/tracing/events/sched/sched_switch/id": 300,
    "sys/kernel/tracing/events/sched/sched_wakeup/id": 301,
    "sys/devices/system/cpu/online": "0-1",
    "sys/devices/system/cpu/present": "0-1",
    "proc/cpuinfo": "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 151\nstepping\t: 2",
}

EVENTS = [
    "cycles:u,instructions:kh,page-faults", "{cycles,branch-misses}:uD, cs", "r1c0,r0x3c:G",
    "L1-dcache-load-misses,dTLB-stores", "cpu/event=0xfc0,umask=1,inv,name='x'/k", "msr/tsc/",
    "cpu_core/slots,ldlat=3,config2=0x1/", "{topdown-retiring,slots}", "sched:sched_*:k",
    "sched:sched_switch", "inst_retired.any,duration_time", "imc/reads/", "unc_m_cas_count.rd",
    "skl::UOPS_ISSUED:ANY:c=1", "mem:0x1000", "user_time",
]
METRICS = [
    "a=cycles / instructions", "a=-1.5e3 * (x + .5) % 7 - y", "a=min(x, max(y, 2)) if x > 1 else z",
    "a=d_ratio(x, y) | (x < y) & 1 ^ 0", r"a=cpu_core@event\=0xc0\,umask\=1@k / page\-faults:u",
    "a=#num_cpus * #smt_on / duration_time", "a=x if has_event(slots) else source_count(y)",
    r"a=strcmp_cpuid_str(GenuineIntel\-6\-97)", "a=x * 2\nb=a + a\nc=b / a + ipc", "a=b\nb=a",
]


def elf(wide, align):
    notes = b""
    for owner, desc in (b"Xen\0", b"decoy"), (b"GNU\0", bytes(range(20))):
        notes += struct.pack("<III", 4, len(desc), 3) + owner + desc
        notes += bytes(-len(notes) % align)
    segment = (struct.pack("<IIQQQQQQ", 4, 0, 128, 0, 0, len(notes), 0, align) if wide else
               struct.pack("<8I", 4, 128, 0, 0, len(notes), 0, 0, align))
    header = struct.pack("<4s3B9xHHI" + ("QQQ" if wide else "III") + "I6H", b"\x7fELF", 1 + wide, 1,
                         1, 3, 0, 1, 0, 64, 0, 0, 64, len(segment), 1, 0, 0, 0)
    return (header.ljust(64, b"\0") + segment).ljust(128, b"\0") + notes


def attribute(kind, payload):
    return struct.pack("=HH", 4 + len(payload), kind) + payload + bytes(-len(payload) % 4)


def records():
    """Of each type, one with every attribute that the protocol lists, and one with a thread's."""
    header = (TOP / "include/uapi/linux/perfledger.h").read_text()
    bodies = [b""]
    declared = re.findall(r"^\tPERFLEDGER_REC_(\w+),(.*)", header, re.M)
    for kind, (name, remark) in enumerate(declared):
        size = 16 if re.search("COUNTS|COMM|TICKS", name) else 4 if "u32" in remark else 8
        size = 8 * 33 if name == "WAITS" else size
        if name == "NAME":
            bodies.append(bodies[-1])
        bodies[-1] += attribute(kind, b"x" * (size - 1) + b"\0")
    kinds = re.findall(r"^\tPERFLEDGER_A_(\w+),", header, re.M)
    packed = {"TASK": struct.pack("=56xI12x", kinds.index("FORK")), "COUNTS": bytes(88 + 16),
              "MMAP": struct.pack("=116xHH", 2, 6) + b"id/path\0"}
    return ([attribute(kind | 0x8000, body) for body in bodies for kind in range(len(kinds))] +
            [attribute(kinds.index(f"PACKED_{name}"), body) for name, body in packed.items()])


def small_library():
    """Its code, its PLT and its unwind tables all fit in one input."""
    source = """
        void use(void *); int other(int);
        int plain(int n) { return other(n) + other(n + 1); }
        void realigned(int n) { _Alignas(64) char a[64], *b = __builtin_alloca(n); use(a), use(b); }
        asm("no_table: push %rbp; mov %rsp, %rbp; call plain; jz 1f; push %rbx; 1: leave; ret");
    """
    with tempfile.NamedTemporaryFile() as library:
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-nostdlib", "-s", "-xc", "-", "-o",
                        library.name, "-Wl,-z,noseparate-code,-z,norelro,--build-id=none"],
                       input=source, text=True, check=True)
        return Path(library.name).read_bytes()


def rule(*operations):
    return struct.pack("=BBHi", 0, len(operations), 1, 0) + b"".join(
        struct.pack("=HHi", *operation) for operation in operations)


class Fuzz(unittest.TestCase):
    def fuzz(self, target, seeds, runs):
        directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {f"machine/{name}": f"{text}\n".encode() for name, text in MACHINE.items()}
        for name, data in (files | {f"seeds/{i}": seed for i, seed in enumerate(seeds)}).items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(data)
        corpus = (BUILD if SECONDS else directory) / f"{target}.corpus"
        corpus.mkdir(exist_ok=True)

        limit = [f"-max_total_time={SECONDS}"] if SECONDS else [f"-runs={runs}", "-seed=1"]
        result = subprocess.run(
            [BUILD / target, *limit, "-max_len=4096", "-timeout=60", "-print_final_stats=1",
             f"-artifact_prefix={BUILD / target}.", corpus, "seeds"],
            cwd=directory, stderr=subprocess.PIPE, text=True, errors="backslashreplace",
            env=os.environ | {"G_SLICE": "always-malloc", "LIBPFM_FORCE_PMU": "skl"})
        self.assertEqual(result.returncode, 0, "\n".join(result.stderr.splitlines()[-100:]))
        done = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", result.stderr, re.M)
        print(f"# {target}: {int(done[1]):,} executions, {done[2]} edges", flush=True)

    def test_elf_notes(self):
        self.fuzz("elf_notes", [elf(wide, align) for wide in (0, 1) for align in (4, 8)], 20000)

    def test_records(self):
        self.fuzz("records", records(), 20000)

    def test_unwind(self):
        self.fuzz("unwind", [small_library(), rule((1, 7, 16), (9, 0, 0), (12, 17, -8))], 3000)

    def test_events(self):
        self.fuzz("events", [seed.encode() for seed in EVENTS], 3000)

    def test_metrics(self):
        self.fuzz("metrics", [seed.encode() for seed in METRICS], 1000)
