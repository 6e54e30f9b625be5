# SPDX-License-Identifier: GPL-2.0
"""The shortest slices there can be, in a guest whose clock counts instructions."""

import json
import subprocess
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
TURNS = 3000
# The first read after the long thread's slice is slow, and that after the short thread's is not.
SCRIPT = f"""
insmod $PERFLEDGER_TEST_MODULES/test_pmu.ko slow_read_ns=500
chrt -f 2 perfledger stat --format=json --by=thread -e '{{cycles,instructions}},cs' -- sh -c '
    pl-steps realtime name=long times={2 * TURNS} loop=20000 work=1 yield end &
    pl-steps realtime work=0 thread name=short times={TURNS} yield end work=7 end &
    wait'
"""


class ShortSlices(unittest.TestCase):
    def test_coverage_is_exactly_one(self):
        output = subprocess.check_output([TOP / "scripts/vm", "--icount", "--",
                                          "sh", "-ec", SCRIPT])
        [row] = [row for row in json.loads(output)["rows"] if row["comm"] == "short"]
        slice_ns = row["on_cpu_ns"] / row["counts"]["cs"]
        print(f"# {row['counts']['cs']} slices of {slice_ns:.0f} ns: coverage {row['coverage']}")
        # A yield and its switch take about 4,000 instructions.
        self.assertLess(slice_ns, 6000)
        self.assertEqual(row["coverage"]["cycles"], 1)
        self.assertEqual(row["counts"]["cycles"], 7 * 3)
