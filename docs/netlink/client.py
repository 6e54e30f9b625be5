#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Runs a command, and prints the machine's new mappings and each thread's page faults meanwhile.

    sudo PYTHONPATH=linux/tools/net/ynl client.py COMMAND [ARGUMENT...]
"""

import collections
import ctypes
import os
import struct
import subprocess
import sys
from pathlib import Path

from lib import ynl  # type: ignore[import]

SYS_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[os.uname().machine]
PAGE_FAULTS = struct.pack("IIQ48x", 1, 64, 2)  # A perf_event_attr's type, size and config.

# YNL takes strings for ASCII, but names are any bytes.
ynl.NlAttr.as_strz = lambda attr: os.fsdecode(attr.raw[:-1])
family = ynl.YnlFamily(str(Path(__file__).with_name("perfledger.yaml")), schema="",
                       process_unknown=True)

family.do("open", {"nr-counters": 1, "flags": ["threads", "exec-maps", "no-wake"]})
for cpu in os.sched_getaffinity(0):
    fd = ctypes.CDLL(None, use_errno=True).syscall(SYS_PERF_EVENT_OPEN, PAGE_FAULTS, -1, cpu, -1, 0)
    if fd < 0:
        sys.exit(f"perf_event_open: {os.strerror(ctypes.get_errno())}")
    family.do("attach", {"cpu": cpu, "counter": [{"index": 0, "fd": fd}]})
    os.close(fd)
family.dump("read", {"snapshot": True})  # Counts start from here.

subprocess.run(sys.argv[1:])

faults: collections.Counter[tuple[int, str]] = collections.Counter()
for reply in family.dump("read", {"snapshot": True}):
    if (record := reply.get("mmap")) and "build-id" in record:
        print("mapped", record["pid"], record["build-id"].hex(), repr(record.get("path")))
    elif record := reply.get("thread-counts"):
        faults[record["tid"], record["comm"]] += record["counts"][0]
    elif (record := reply.get("cpu-counts")) and record["unattributed-slices"]:
        print("unattributed", record["unattributed-counts"][0])
    elif record := reply.get("status"):
        print("lost", record["lost-task"] + record["lost-mmap"] + record["lost-cgroup"])
for (tid, comm), count in faults.most_common():
    print("faults", tid, count, repr(comm))
