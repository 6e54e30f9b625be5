# SPDX-License-Identifier: GPL-2.0
"""Builds recordings of known contents with the real writer, and runs perfledger on them."""

import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ.get("PERFLEDGER_BUILD", Path(__file__).resolve().parents[2] / "build"))
PERFLEDGER = str(BUILD / "sanitized/perfledger")
WRITE = str(BUILD / "tools/write")

SECOND = 10**9
START = 1000 * SECOND
TOTAL, IDLE, UNATTRIBUTED, OTHER = range(4)
LOSSES = ["task_records", "mmap_records", "cgroup_records", "unattributed_slices", "unmeasured_ns",
          "counter_off", "counter_reset", "files", "process_maps", "samples", "sample_throttles",
          "unsampled_ns", "argv_records", "waits", "wait_causes", "wait_stacks"]
FILE, VDSO, KERNEL, JIT = range(4)
COMPLETE, STRIPPED = range(2)
CPU, WAITS = range(2)
STACK_ENDS = ["unknown", "complete", "cut-depth", "cut-size", "cut-unreadable", "no-rules",
              "bad-rules", "no-binary", "unmapped", "busy", "unverified"]
SAMPLED = dict(sample_event="cpu-clock", sample_frequency=1000, sample_callers=1)


def field(value):
    """Encodes one argument of a command for tools/write."""
    if value is None:
        return "-"
    if isinstance(value, int):
        return str(int(value))
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(value))


class RecordingBuilder:
    """Builds a recording by sending commands to tools/write, which calls the collector's writer.

    Add rows, end each interval with commit(), and then call close(). Commands are queued until
    sync(), finish() or close(). Each of `counters` is an event's name, or a tuple of arguments for
    counter(). Other keyword arguments go in the meta table.
    """

    def __init__(self, path, counters=("cpu-clock", "page-faults"), publish=True, **meta):
        self.path = path
        self.lines = []
        self.intervals = 0
        self.now = START
        self.total = [0] * (len(counters) + 1)
        self.child = None
        self.ids = {}
        for counter in counters:
            self.counter(*([counter] if isinstance(counter, str) else counter))
        self.send("open", path)
        for key, value in {"scope": "all", "start_monotonic_ns": START, **meta}.items():
            self.send("meta", key, str(value))
        if publish:
            self.send("publish")

    def send(self, command, *args):
        self.lines.append("\t".join([command, *map(field, args)]) + "\n")

    def counter(self, event, group=-1, is_clock=False, is_enabled_clock=False, cpus=None):
        self.send("counter", event, group, is_clock, is_enabled_clock, cpus)

    def thread(self, id, comm, tid=None, pid=None, process=None, end=0):
        tid = tid or 100 + id
        self.send("thread", id, process or id, tid, pid or tid, comm, end)

    def cgroup(self, id, parent, path, created=0, removed=0):
        self.send("cgroup", id, parent, path, created, removed)

    def counts(self, thread, cgroup, *values):
        """The values are the time on a CPU, and then a raw count for each counter.

        A counter with the name of a stat is that stat, and None says that it was not counted.
        """
        self.send("counts", thread, cgroup, *values)
        self.total = [a + (b or 0) for a, b in zip(self.total, values)]

    def balance(self, kind, *values):
        self.send("balance", kind, *values)
        self.total = [a + (b or 0) for a, b in zip(self.total, values)]

    def loss(self, kind, amount, cpu=-1):
        self.send("loss", LOSSES.index(kind), cpu, amount)

    def define(self, command, *args):
        """Returns the id of the row with these columns, and adds the row if it is new."""
        if (command, *args) not in self.ids:
            self.ids[command, *args] = len(self.ids) + 1
            self.send(command, len(self.ids), *args)
        return self.ids[command, *args]

    def binary(self, path, build_id=None, kind=FILE, status=COMPLETE, content_id=None):
        return self.define("binary", path, kind, status, build_id, content_id)

    def source(self, path):
        return self.define("source", path) if path else 0

    def location(self, binary, name, addr=0x1000, offset=0, source=None, line=0, code_hash=0,
                 inlined=(), declared=(None, 0), bounded=False):
        """Returns the id of a place `offset` bytes into a function, whose name may be None.

        `inlined` lists the functions inlined there, outermost first. Each is a tuple of its name,
        the source and line of the call, and optionally those of its declaration.
        With `bounded`, the start of a function without a name is known.
        """
        symbol = name and self.define("symbol", binary, name, None, addr, 0x100, code_hash,
                                      self.source(declared[0]), declared[1])
        call = 0
        for callee, call_source, call_line, *rest in inlined:
            own_source, own_line = rest or (None, 0)
            callee = self.define("symbol", binary, callee, None, 0, 0, 0, self.source(own_source),
                                 own_line)
            call = self.define("inlined_call", call, callee, self.source(call_source), call_line)
        return self.define("location", binary, addr + offset, addr + offset, symbol or 0,
                           self.source(source), line, call, addr if bounded else 0)

    def samples(self, thread, cgroup, stack, count, period=10**6, end="unknown", profile=CPU):
        """The stack lists location ids, or names of functions in /bin/app, outermost first.

        The builder must have been given SAMPLED as its meta.
        """
        frame = 0
        for place in stack:
            if not isinstance(place, int):
                place = self.location(self.binary("/bin/app"), place)
            frame = self.define("frame", frame, place)
        self.send("samples", thread, cgroup, frame, count, count * period, STACK_ENDS.index(end),
                  profile)

    def clock(self, ns):
        """Sets the wall clock, as if it had shown `ns` at the start of the current interval."""
        self.send("clock", ns - self.now)

    def commit(self):
        """Ends an interval of one second, with a total that balances."""
        self.send("balance", TOTAL, *self.total)
        self.send("commit", self.now, self.now + SECOND)
        self.total = [0] * len(self.total)
        self.now += SECOND
        self.intervals += 1

    def take_script(self):
        script, self.lines = "".join(self.lines), []
        return script

    def start(self):
        self.child = self.child or subprocess.Popen(
            [WRITE], text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE)

    def sync(self):
        """Waits until every interval so far is on disk, and leaves the recording open."""
        self.start()
        self.child.stdin.write(self.take_script())
        self.child.stdin.flush()
        while int(self.child.stdout.readline()) < self.intervals:
            pass

    def finish(self):
        """Closes the recording, and returns the writer's exit status and error output."""
        self.start()
        errors = self.child.communicate(self.take_script())[1]
        return self.child.returncode, errors

    def close(self):
        status, errors = self.finish()
        assert status == 0, errors

    def kill(self):
        if self.child and self.child.returncode is None:
            self.child.kill()
            self.child.communicate()


class RecordingCase(unittest.TestCase):
    """Runs each test in an empty directory, with the sanitized build of perfledger."""

    def setUp(self):
        directory = self.enterContext(tempfile.TemporaryDirectory())
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory)

    def builder(self, path="perfledger.db", *args, **kwargs):
        builder = RecordingBuilder(path, *args, **kwargs)
        self.addCleanup(builder.kill)
        return builder

    def perfledger(self, *args, status=0, program=PERFLEDGER, **kwargs):
        kwargs.setdefault("stdout", subprocess.PIPE)
        result = subprocess.run([program, *args], stderr=subprocess.PIPE, timeout=300,
                                env={**os.environ, "LC_ALL": "C.UTF-8"}, **kwargs)
        # Decoded here so that invalid UTF-8 fails the test and newlines are not translated.
        result.stdout, result.stderr = (result.stdout or b"").decode(), result.stderr.decode()
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def json(self, *args, **kwargs):
        return json.loads(self.perfledger(*args, "--format", "json", **kwargs).stdout)

    def csv(self, *args):
        text = self.perfledger(*args, "--format", "csv").stdout
        return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))

    def assertRefused(self, args, pattern, status=1, **kwargs):
        result = self.perfledger(*args, status=status, **kwargs)
        self.assertRegex(result.stderr, rf"\Aperfledger: .*{pattern}.*\n\Z")
        self.assertEqual(result.stdout, "")


def faults(report, *keys, of="counts"):
    """The rows of a JSON report as tuples, each ending with its page faults."""
    return [(*(row.get(key) for key in keys), row[of]["page-faults"]) for row in report["rows"]]
