# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""The kernel's YNL client, given only the spec, against the module."""

import contextlib
import io
import json
import os
import re
import runpy
import select
import shutil
import sys
from pathlib import Path

import yaml
from guest_cli import CGROUP_ROOT, PATIENCE, STARTUP_FAULTS, Case, cgroup, only, run, steps, words

YNL = Path(os.environ["PERFLEDGER_LINUX_SRC"], "tools/net/ynl")
DOCS = Path(__file__).resolve().parents[2] / "docs/netlink"
SPEC = DOCS / "perfledger.yaml"

# An emulated CPU takes seconds to parse the spec in Python.
yaml.SafeLoader = yaml.CSafeLoader
sys.path.insert(0, str(YNL))
from lib import NlError, YnlFamily  # noqa: E402


def records(replies, kind):
    return [reply[kind] for reply in replies if kind in reply]


def run_script(*command):
    """Runs in this interpreter, since a new one would take seconds to import YNL."""
    sys.argv = words(command)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        runpy.run_path(sys.argv[0], run_name="__main__")
    return output.getvalue()


class Ynl(Case):
    def connect(self):
        family = YnlFamily(str(SPEC), schema="")
        self.addCleanup(family.sock.close)
        return family

    def test_the_command_line_client_lists_cgroups(self):
        with cgroup("ynl") as path:
            output = run_script(YNL / "cli.py", "--spec", SPEC, "--no-schema", "--dump",
                                "get-cgroups", "--output-json")
            found = only(records(json.loads(output), "cgroup"), name="ynl")
            self.assertEqual((found["cgroup"], found["parent-cgroup"]),
                             (path.stat().st_ino, CGROUP_ROOT.stat().st_ino))

    def test_the_example_counts_a_known_workload(self):
        output = run_script(DOCS / "client.py", *steps("name=zählen touch=3000"))
        tid, faults = re.search(r"^faults (\d+) (\d+) 'zählen'$", output, re.M).groups()
        self.assertWithin(3000, 3000 + STARTUP_FAULTS, int(faults))
        notes = run("readelf", "-n", shutil.which("pl-steps")).stdout
        build_id = re.search(r"Build ID: (\w+)", notes)[1]
        self.assertRegex(output, f"mapped {tid} {build_id} '.*/pl-steps'\n")
        self.assertIn("lost 0\n", output)

    def test_a_held_file_wakes_the_client(self):
        family = self.connect()
        family.do("open", {"nr-counters": 1, "flags": ["exec-maps", "all-files"]})
        run("true")
        select.select([family.sock], [], [], PATIENCE)
        family.check_ntf()
        self.assertEqual(family.async_msg_queue, [{"name": "wake", "msg": {}}])

    def test_every_operation_decodes(self):
        family = self.connect()
        self.assertEqual(only(records(family.dump("get-tasks", {}), "task"), tid=1)["comm"],
                         Path("/proc/1/comm").read_text().strip())
        with self.assertRaisesRegex(NlError, "this socket has no session"):
            family.dump("read", {})

        granted = family.do("open", {"nr-counters": 2, "table-size": 1024,
                                     "flags": ["threads", "exec-maps", "all-files", "no-wake",
                                               "argv", "waits", "irqs"]})
        self.assertEqual((granted["table-size"], granted["hierarchy"]), (1024, 0))
        for cpu in os.sched_getaffinity(0):
            family.do("attach", {"cpu": cpu})
        python = only(records(family.dump("get-maps", {"pid": os.getpid()}), "mmap"),
                      path=os.path.realpath(sys.executable))
        self.assertEqual((python["build-id-status"], python["map-flags"]), ("ok", {"held"}))
        with open(family.do("take-file", {"file": python["file"]})["fd"]) as file:
            self.assertTrue(os.path.samefile(file.fileno(), sys.executable))

        with cgroup("ynl") as path:
            tid = int(run(*steps(f"join={path} name=ab tid")).stdout)
        replies = family.dump("read", {"snapshot": True})
        self.assertEqual({kind for reply in replies for kind in reply},
                         set(family.ops["read"]["dump"]["reply"]["attributes"]) -
                         {"cgroup-rename", "packed-task", "packed-mmap", "packed-counts"})
        self.assertEqual(only(records(replies, "rename"), tid=tid)["comm"], "ab")
        self.assertEqual(only(records(replies, "cpu-counts"), cpu=0)["idle-counts"], [0, 0])
        self.assertEqual(family.async_msg_queue, [])
