# SPDX-License-Identifier: GPL-2.0
"""scripts/check-layers, on small trees that break each of its rules."""

import subprocess
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).resolve().parents[2] / "scripts/check-layers"
CLEAN = {
    "layers": "# bottom first\nbase:\nstore: base\n\nviews/top: base store\n",
    "base/a.h": "#include <stdio.h>\n",
    "store/b.h": '#include "base/a.h"\n',
    "views/top/c.h": '#include "store/b.h"\n#include "c.h"\n#include "generated.h"\n',
}


class Layers(unittest.TestCase):
    def check(self, changes):
        with tempfile.TemporaryDirectory() as root:
            for name, text in (CLEAN | changes).items():
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                Path(root, name).write_text(text)
            result = subprocess.run([CHECK, "."], cwd=root, capture_output=True, text=True)
        self.assertEqual(result.returncode, bool(result.stderr))
        return result.stderr

    def test_a_clean_tree_passes(self):
        self.assertEqual(self.check({}), "")

    def test_an_include_against_the_table_however_it_is_spelled(self):
        for include in '#include "store/b.h"', "# include <store/b.h>", '#include "../store/b.h"':
            self.assertIn("base/x.c:2: base may not include from store",
                          self.check({"base/x.c": f"\n{include}\n"}))

    def test_permission_is_not_inherited(self):
        self.assertIn("views/top may not include from base",
                      self.check({"layers": "base:\nstore: base\nviews/top: store\n",
                                  "views/top/d.c": '#include "base/a.h"\n'}))

    def test_a_cycle_in_the_table(self):
        self.assertIn("layers:1: base may depend only on directories that are listed before it",
                      self.check({"layers": "base: store\nstore: base\nviews/top: store\n"}))
        self.assertIn("once for each directory",
                      self.check({"layers": CLEAN["layers"] + "base: store\n"}))

    def test_the_table_has_exactly_the_directories(self):
        self.assertIn("views/new is not in layers", self.check({"views/new/e.c": ""}))
        self.assertIn("lists gone, which has no C files",
                      self.check({"layers": CLEAN["layers"] + "gone:\n"}))
