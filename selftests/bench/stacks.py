# SPDX-License-Identifier: GPL-2.0
"""What whole stacks cost, from the start of a recording to a finished report."""

import json
import os
import re
import statistics

from rig import Rig, heading, row, run

FREQUENCY = "499"
WORKLOAD = r"""
perl -e 'my %seen; $seen{join "", reverse split //, $_ * 7919}++ for 1 .. 120000; sort keys %seen'
jq -n '[range(30000) | {id: ., name: tostring}] | group_by(.id % 50) | map(length) | add'
sqlite3 :memory: 'CREATE TABLE t AS SELECT value, hex(value * 7919) h
    FROM generate_series(1, 90000);
    CREATE INDEX i ON t(h); SELECT count(DISTINCT substr(h, 3)) FROM t'
xz -c /usr/bin/bash | wc -c
"""


def our_samples(rig: Rig) -> int:
    report = run(["perfledger", "report", rig.output(), "--by", "binary", "--format", "json"])
    return int(json.loads(report)["profile"]["samples"])


def perfs_samples(rig: Rig) -> int:
    stats = run(["perf", "report", "-i", rig.output(), "--stats"])
    found = re.search(r"SAMPLE events: +(\d+)", stats)
    assert found
    return int(found[1])


def bench_stacks(rig: Rig) -> None:
    ours = f"perfledger report {rig.output()} --by symbol"
    perfs = f"perf report -i {rig.output()} --stdio --no-inline"
    workload = ["sh", "-ec", WORKLOAD]
    rig.busy(workload)
    base = rig.median_busy(workload)

    heading(f"Added to {base / 1e6:,.0f} million instructions", "", "samples",
            "recording, millions", "report, millions", "both, for each sample", "file, KiB")
    for tool, how, report, count in (("perfledger", "dwarf", ours, our_samples),
                                     ("perfledger", "fp", ours, our_samples),
                                     ("perf", "dwarf", perfs, perfs_samples)):
        record = [tool, "record", "-F", FREQUENCY, "--call-graph", how, "-o", rig.output(), "--"]
        rig.busy([*record, "true"])
        recording = rig.median_busy([*record, *workload]) - base
        reporting = statistics.median(rig.busy(report.split(), clean=False)
                                      for _ in range(rig.runs))
        samples = count(rig)
        row(f"{tool} record --call-graph {how}", f"{samples:,}", f"{recording / 1e6:,.0f}",
            f"{reporting / 1e6:,.0f}", f"{(recording + reporting) / samples:,.0f}",
            f"{os.path.getsize(rig.output()) // 1024:,}")
