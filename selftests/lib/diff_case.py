# SPDX-License-Identifier: GPL-2.0
"""Small recordings for the tests of diff."""

from collections import namedtuple

from host_cli import COMPLETE, FILE, RecordingCase

PERIOD = 10**6
Binary = namedtuple("Binary", "path build_id kind status content_id",
                    defaults=(None, FILE, COMPLETE, None))
# A Function without a name stands for code that no symbol covers.
Function = namedtuple("Function", "binary name addr code_hash", defaults=(None, 0x1000, 0))

APP = Binary("/bin/app", "a1" * 20)
HOT, COLD = Function(APP, "hot", 0x1000, 11), Function(APP, "cold", 0x2000, 22)


def sample(builder, count, function, thread=1, cgroup=1, period=PERIOD, **where):
    location = builder.location(builder.binary(*function.binary), function.name, function.addr,
                                code_hash=function.code_hash, **where)
    builder.samples(thread, cgroup, [location], count, period)
    builder.counts(thread, cgroup, count * period, 0)


class DiffCase(RecordingCase):
    def begin(self, path, counters=("page-faults",), **meta):
        builder = self.builder(path, counters, **{"scope": "command", "exit_status": 0, **meta})
        builder.cgroup(1, 0, "/")
        return builder

    def end(self, builder):
        builder.commit()
        builder.close()
        return builder.path

    def counted(self, path, by_comm, counters=("page-faults",), on_cpu=10**9, **meta):
        """Each comm has a count, or a tuple of them."""
        builder = self.begin(path, counters, **meta)
        for thread, (comm, counts) in enumerate(by_comm.items(), 1):
            builder.thread(thread, comm)
            builder.counts(thread, 1, on_cpu, *(counts if isinstance(counts, tuple) else [counts]))
        return self.end(builder)

    def sampling(self, path, event="cpu-clock", **meta):
        builder = self.begin(path, sample_event=event, **meta)
        builder.thread(1, "app")
        builder.counts(1, 1, 0, 100)
        return builder

    def sampled(self, path, counts, **meta):
        """Each key of counts is a Function, or a tuple of a Function and an offset in it."""
        builder = self.sampling(path, **meta)
        for where, count in counts.items():
            function, offset = (where, 0) if isinstance(where, Function) else where
            sample(builder, count, function, offset=offset)
        return self.end(builder)

    def series(self, make, old, new):
        """Calls make() to write a run for each value, and returns the arguments for diff."""
        return ["--old", *(make(f"old-{i}.db", run) for i, run in enumerate(old)),
                "--new", *(make(f"new-{i}.db", run) for i, run in enumerate(new))]

    def diff(self, *args, **kwargs):
        return self.json("diff", *args, **kwargs)


def rows(diff, *fields, measure=None):
    """Maps each row's key to some of its fields."""
    found = [row for row in diff["rows"] if measure in (None, row["measure"])]
    by_key = {row[diff["by"]]: tuple(row[field] for field in fields) for row in found}
    assert len(by_key) == len(found), f"keys repeat: {found}"
    return by_key
