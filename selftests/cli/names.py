# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""Names of threads, cgroups and files are arbitrary bytes, and must stay text in every output."""

import csv
import io
import os
import pty
import subprocess

from guest_cli import Case, cgroup, record

NAMES = [b'a"b\'c', b"a,b", b"two\nlines\r", b"\x1b[2J\x1b]0;x\x07", b"=1+cmd|x", b"back\\slash\\",
         b"\xff\xfe\xc3", b"\xc2\x9b31m\x9b", "\u202eevil".encode(), b"%s%n';--"]


def shown(name):
    return name.decode(errors="backslashreplace")


def on_a_terminal(*arguments):
    master, slave = pty.openpty()
    output = b""
    with subprocess.Popen(["perfledger", *arguments], stdout=slave, stderr=slave) as process:
        os.close(slave)
        try:
            while chunk := os.read(master, 65536):
                output += chunk
        except OSError:  # a pty reports end of file as EIO
            os.close(master)
    assert process.returncode == 0, output
    return output.decode()


class Names(Case):
    def test_every_format(self):
        # The kernel allows no newline in a cgroup's name.
        groups = [name.replace(b"\n", b"") for name in NAMES]
        with cgroup("names") as parent:
            steps, files = [], [os.fsdecode(name) for name in NAMES]
            for file, group in zip(files, groups):
                path = parent / os.fsdecode(group)
                path.mkdir()
                (self.directory / file).write_text("no build id")
                steps += ["fork", f"join={path}", f"name={file}", "touch=1", "end"]
            script = f'pl-map "${{@:1:{len(files)}}}" && exec pl-steps "${{@:{len(files) + 1}}}"'
            recording = record("--", "bash", "-c", script, "bash", *files, *steps)

        named = {(shown(name), f"/names/{shown(group)}") for name, group in zip(NAMES, groups)}
        paths = {f"{self.directory}/{shown(name)}" for name in NAMES}
        self.assertLessEqual(named, {(row["comm"], row["cgroup"]) for row in recording.rows()})
        self.assertLessEqual(paths, {row["path"] for row in recording.maps()})

        def column(name, *arguments):
            output = subprocess.check_output(["perfledger", *arguments, "--format=csv", "run.db"])
            rows = csv.DictReader(io.StringIO(output.decode(), newline=""), strict=True)
            return {row[name] for row in rows}

        self.assertLessEqual({"'" * name.startswith(b"=") + shown(name) for name in NAMES},
                             column("comm", "report", "--by=thread"))
        self.assertLessEqual(paths, column("path", "maps"))

        for arguments in (["report", "--by=thread"], ["report", "--by=cgroup"], ["maps"],
                          ["report", "--by=thread", "--format=csv"], ["maps", "--format=json"]):
            output = on_a_terminal(*arguments, "--limit=all", "run.db")
            self.assertIn("evil", output)
            self.assertNotRegex(output.replace("\r\n", "\n"), "[\0-\b\v-\x1f\x7f-\x9f\u202e]")
