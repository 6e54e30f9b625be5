# SPDX-License-Identifier: GPL-2.0
"""The YNL spec against the UAPI header, through the kernel's own schema and generator."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import yaml

TOP = Path(__file__).resolve().parents[2]
LINUX = Path(os.environ["PERFLEDGER_LINUX_SRC"])
SPEC = TOP / "docs/netlink/perfledger.yaml"
HEADER = TOP / "include/uapi/linux/perfledger.h"


class Spec(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.directory / "specs").mkdir()
        # The generator looks for this as the top of a kernel tree, for ever if need be.
        (self.directory / "MAINTAINERS").touch()
        shutil.copy(SPEC, self.directory / "specs")
        shutil.copy(LINUX / "Documentation/netlink/genetlink-c.yaml", self.directory)

    def generate(self, mode, part, name):
        subprocess.run([sys.executable, "-B", LINUX / "tools/net/ynl/ynl-gen-c.py", "--mode", mode,
                        part, "--spec", self.directory / "specs" / SPEC.name,
                        "-o", self.directory / name], check=True)
        return self.directory / name

    def values(self, header):
        """What the compiler makes of each name. The generator has no UNSPEC."""
        code = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
        names = set(re.findall(r"\bPERFLEDGER_\w+\b(?<!UNSPEC)", code))
        prints = "".join(f'printf(_Generic({name}, char *: "{name} %s\\n", '
                         f'default: "{name} %d\\n"), {name});' for name in sorted(names))
        subprocess.run(["cc", "-xc", "-include", "stdio.h", "-include", header, "-", "-o",
                        self.directory / "values"], input=f"int main(void) {{ {prints} }}",
                       text=True, check=True)
        output = subprocess.check_output(self.directory / "values", text=True)
        return dict(line.split() for line in output.splitlines())

    def test_every_name_has_the_headers_value(self):
        self.maxDiff = None
        values = self.values(HEADER)
        self.assertEqual(values["PERFLEDGER_FAMILY_NAME"], "perfledger")
        self.assertEqual(self.values(self.generate("uapi", "--header", "uapi.h")), values)

    def test_every_attribute_has_the_type_that_the_header_gives(self):
        # A comment follows its name, or stands above it if it is long.
        text = re.sub(r"\t/\*\n\t \* (.*)\n(?:\t \*.*\n)+\t(\w+),", r"\t\2, /* \1",
                      HEADER.read_text())
        documented = dict(re.findall(r"^\t(\w+),\s*/\* (u64 array|\w+)", text, re.M))
        documented["PERFLEDGER_REC_BUILD_ID"] = "binary"

        for space in yaml.safe_load(SPEC.read_text())["attribute-sets"]:
            for attr in space["attributes"]:
                name = (space["name-prefix"] + attr["name"]).upper().replace("-", "_")
                kind = f"{attr['sub-type']} array" if "sub-type" in attr else attr["type"]
                self.assertEqual(kind, documented.get(name, "nest"), name)

    def test_a_generated_c_client_compiles(self):
        self.generate("user", "--header", "perfledger-user.h")
        subprocess.run(["cc", "-fsyntax-only", "-Wall", "-Werror", f"-I{HEADER.parents[1]}",
                        f"-I{LINUX}/tools/net/ynl/lib",
                        self.generate("user", "--source", "perfledger-user.c")], check=True)
