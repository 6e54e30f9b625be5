# SPDX-License-Identifier: GPL-2.0
"""A command's output in a form that two releases can be compared in: its values, without prose."""

import contextlib
import json
import re
import sqlite3
import subprocess
from pathlib import Path

import go_pprof


def from_folded(text):
    lines = (line.rsplit(" ", 1) for line in text.splitlines())
    return sorted([stack, int(weight)] for stack, weight in lines
                  if not stack.startswith("[perfledger]"))


def from_trace(text):
    """Each process's counters, and the times at which it has a caveat."""
    events = json.loads(text)["traceEvents"]
    processes = {str(event["pid"]): {"name": event["args"]["name"], "counters": {}, "caveats": []}
                 for event in events if event["name"] == "process_name"}
    for event in events:
        process = processes[str(event["pid"])]
        if event["ph"] == "C":
            process["counters"].setdefault(event["name"], []).append(
                [event["ts"], *event["args"].values()])
        elif event["ph"] == "X" and [event["ts"], event["dur"]] not in process["caveats"]:
            process["caveats"].append([event["ts"], event["dur"]])
    return processes


def from_pprof(data):
    """The flat and cumulative weight of each function, as pprof itself adds them up."""
    Path("profile.pb.gz").write_bytes(data)
    text = go_pprof.pprof("-top", "-nodefraction=0", "-unit=ns", "profile.pb.gz")
    return sorted(map(list, re.findall(r"(?m)^ *(\d\S*) +\S+% +\S+% +(\d\S*) +\S+%  (.*)$", text)))


def output_of(program, arguments):
    result = subprocess.run([program, *arguments], capture_output=True, timeout=300)
    if not result.stdout:
        raise AssertionError(f"{arguments} printed nothing: {result.stderr.decode()}")
    read = {"json": json.loads, "folded": lambda data: from_folded(data.decode()),
            "trace": from_trace, "pprof": from_pprof}[arguments[arguments.index("--format") + 1]]
    return {"status": result.returncode, "output": read(result.stdout)}


def query(path, sql):
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql)]


def names_of(path, kind):
    return [row["name"] for row in
            query(path, f"SELECT name FROM sqlite_schema WHERE type = '{kind}'")]


def view_rows(path):
    return {view: sorted(query(path, f"SELECT * FROM {view}"), key=repr)
            for view in names_of(path, "view")}
