# SPDX-License-Identifier: GPL-2.0
"""What LLVM says is inlined at an address, and what a recording says, in one form.

A chain is a list of (linkage name, file, line), the innermost function first. The compiled
function has None for a name, as it is named by the symbol table and not by DWARF.
"""

import json
import os
import subprocess


def place(name, source, line):
    return (name, os.path.normpath(source), line) if line else (name, None, 0)


def llvm_chains(path, addresses):
    text = subprocess.check_output(
        ["llvm-addr2line", "-i", "-f", "--output-style=JSON", "-e", path], text=True,
        input="".join(f"{address:#x}\n" for address in addresses))
    chains = []
    for line in text.splitlines():
        *inlined, outer = json.loads(line)["Symbol"]
        chains.append([place(each["FunctionName"], each["FileName"], each["Line"])
                       for each in inlined] + [place(None, outer["FileName"], outer["Line"])])
    return chains


def chain(source, line, calls):
    """Each of `calls` is the callee's name, and the file and line of the call; innermost first."""
    names = [call[0] for call in calls] + [None]
    places = [(source, line)] + [call[1:] for call in calls]
    return [place(name, *where) for name, where in zip(names, places, strict=True)]


def recorded_chains(database, binary):
    """Maps each recorded address of the binary at that path to its chain."""
    calls = {id: rest for id, *rest in database.execute(
        "SELECT c.id, caller, coalesce(linkage_name, name), path, c.line FROM inlined_calls c"
        " JOIN symbols s ON s.id = symbol LEFT JOIN sources f ON f.id = c.source")}
    chains = {}
    for address, source, line, call in database.execute(
            "SELECT addr, f.path, line, inlined_call FROM locations"
            " JOIN binaries b ON b.id = binary LEFT JOIN sources f ON f.id = source"
            " WHERE b.path = ?", [str(binary)]):
        found = []
        while call:
            call, *rest = calls[call]
            found.append(tuple(rest))
        chains[address] = chain(source, line, found)
    return chains
