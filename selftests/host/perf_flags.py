# SPDX-License-Identifier: GPL-2.0
"""An option of perf's gets a pointer to its equivalent, and that equivalent exists."""

import re
from pathlib import Path

from host_cli import RecordingCase

SOURCE = Path(__file__).resolve().parents[2] / "user/cli/perf_flags.c"


class Flags(RecordingCase):
    def test_pointers(self):
        for args, pattern in {"stat -x, true": "-x is an option of perf.*--format csv",
                              "stat --per-thread -p 1": "--by thread",
                              "record --switch-output=1h -a": "--rotate 1h",
                              "report --stdio": "not needed", "report -g": "--callers",
                              "maps --stdio": "has no option --stdio",
                              "stat --filter x -e cs true": "after the -e",
                              "stat -e cs --filter x true": "'cs' is not one",
                              "stat -r 2 -a": "runs that end",
                              "stat -r 2 --by comm true": "totals only",
                              "stat --append true": "add -o", "record -t 1 -a": "choose one",
                              "record -t 2147483647": "no thread 2147483647"}.items():
            with self.subTest(args):
                self.assertRefused(args.split(), pattern, status=2)

    def test_every_option_that_is_recommended_exists(self):
        helps = "".join(self.perfledger(verb, "--help").stdout
                        for verb in ("stat", "record", "report", "top"))
        for option in set(re.findall(r'[" ](--[a-z-]+|-[A-Za-z])\b', SOURCE.read_text())):
            self.assertTrue(re.search(rf"(?m)^  (-., |    )?{option}\b", helps), option)
