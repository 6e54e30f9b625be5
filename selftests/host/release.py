# SPDX-License-Identifier: GPL-2.0
"""Real recordings of the first release give the values that it gave. See data/keep_release.py."""

import collections
import json
import os
import re
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from release_output import names_of, output_of, query, view_rows
from host_cli import PERFLEDGER, RecordingCase

ARCHIVE = Path(__file__).resolve().parent / "data/release-1.tar.xz"
TABLES_IN_FORMAT_1 = 17
# Lists of sentences. They may be reworded or added to, but not dropped.
PROSE = {"notes", "warnings"}
# The release's report had a row for each of these functions of losses.db, but its exports merged
# those of one name. Their sums must still be what it gave.
TOLD_APART = {"@plt (0x28080)", "@plt (0x28090)", "@plt (0x281a0)", "memcpy (kernel)",
              "memcpy (libc.so.6)"}


def merged_by_name(line, rows):
    """The rows of a folded or pprof export, with the functions of TOLD_APART merged again."""
    def plain(stack):
        return ";".join(re.sub(r" \(.*", "", name) if name in TOLD_APART else name
                        for name in stack.split(";"))

    sums = collections.defaultdict(list)
    if line.endswith("folded"):
        for stack, weight in rows:
            sums[plain(stack)].append(weight)
        return sorted([stack, sum(weights)] for stack, weights in sums.items())
    for *weights, name in rows:
        sums[plain(name)].append([int(weight.removesuffix("ns")) for weight in weights])
    return sorted([*(f"{sum(column)}ns" if any(column) else "0" for column in zip(*weights)), name]
                  for name, weights in sums.items())


def differences(old, new, where=""):
    """Yields each value of old that new lacks or has changed. Objects may gain keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{where}.{key} is gone"
            elif key not in PROSE:
                yield from differences(value, new[key], f"{where}.{key}")
            elif len(new[key]) < len(value):
                yield f"{where}.{key} was {value}, and is {new[key]}"
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{where} had {len(old)} items, and has {len(new)}"
        for index, pair in enumerate(zip(old, new)):
            yield from differences(*pair, f"{where}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{where} was {old!r}, and is {new!r}"


class Release(RecordingCase):
    def setUp(self):
        super().setUp()
        with tarfile.open(ARCHIVE) as archive:
            for member in archive:
                Path(member.name).write_bytes(archive.extractfile(member).read())
        self.expected = json.loads(Path("expected.json").read_text())
        self.recordings = sorted(Path().glob("*.db"))

    def check_commands(self, wanted, threads=len(os.sched_getaffinity(0))):
        lines = [line for line in self.expected["commands"] if wanted(line)]
        self.assertTrue(lines)
        with ThreadPoolExecutor(threads) as pool:
            outputs = pool.map(lambda line: output_of(PERFLEDGER, line.split()), lines)
            for line, output in zip(lines, outputs):
                with self.subTest(line):
                    if re.fullmatch("export losses.db --format (folded|pprof)", line):
                        output["output"] = merged_by_name(line, output["output"])
                    found = list(differences(self.expected["commands"][line], output))
                    self.assertFalse(found, "\n".join(["", *found[:10]]))

    def test_report(self):
        self.check_commands(lambda line: line.startswith("report"))

    def test_maps(self):
        self.check_commands(lambda line: line.startswith("maps"))

    def test_diff(self):
        self.check_commands(lambda line: line.startswith("diff"))

    def test_export(self):
        self.check_commands(lambda line: line.startswith("export"), threads=1)

    def test_views_keep_their_rows_after_a_report(self):
        for path in self.recordings:
            self.json("report", path)
            found = differences(self.expected["views"][path.name], view_rows(path), path.name)
            self.assertEqual(list(found)[:10], [])

    def test_a_new_recording_has_every_view_and_column(self):
        def columns(path):
            return {(view, column["name"]) for view in names_of(path, "view")
                    for column in query(path, f"PRAGMA table_info({view})")}

        builder = self.builder("today.db")
        builder.commit()
        builder.close()
        self.assertEqual(columns("counts.db") - columns("today.db"), set())

    def test_together_they_fill_every_column_of_every_table(self):
        tables = names_of("counts.db", "table")
        self.assertEqual(len(tables), TABLES_IN_FORMAT_1)
        for table in tables:
            rows = [row for path in self.recordings
                    for row in query(path, f"SELECT * FROM {table}")]
            columns = {row["name"] for row in query("counts.db", f"PRAGMA table_info({table})")}
            filled = {column for row in rows for column, value in row.items() if value}
            with self.subTest(table):
                self.assertEqual(columns - filled, set())
        for view in names_of("counts.db", "view"):
            self.assertTrue(any(views[view] for views in self.expected["views"].values()), view)

    def test_a_changed_value_is_noticed(self):
        old = {"rows": [{"a": 1, "b": None}], "notes": ["x"]}
        self.assertFalse(list(differences(old, {"rows": [{"a": 1, "b": None, "c": 2}],
                                                "notes": ["y"]})))
        for rows in [], [{"a": 2, "b": None}], [{"a": 1}], [{"a": True, "b": None}]:
            self.assertTrue(list(differences(old, {"rows": rows, "notes": ["x"]})), rows)
        self.assertTrue(list(differences(old, {**old, "notes": []})))
