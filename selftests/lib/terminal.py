# SPDX-License-Identifier: GPL-2.0
"""Runs a command in a tmux pane, sends it keys, and reads its screen."""

import os
import re
import shlex
import subprocess
import tempfile
import time

# A timeout in seconds, long enough that only a failing test reaches it.
PATIENCE = 120


class Terminal:
    """After the command, the screen shows "exit STATUS" and whether the terminal still echoes."""

    def __init__(self, *command, width=120, height=24):
        self.directory = tempfile.TemporaryDirectory()
        script = (f"unset COLUMNS; trap : INT; {shlex.join(map(str, command))}; status=$?; "
                  "echo exit $status $(stty -a | grep -o -- '-\\?\\<echo\\>'); exec cat")
        self.tmux("new-session", "-d", "-x", width, "-y", height, "sh", "-c", script)

    def tmux(self, *args):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.directory.name}/socket", *args]
        return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE,
                              text=True, env={**os.environ, "LC_ALL": "C.UTF-8"}).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, pattern, *keys):
        """Types the keys, then waits for a screen that matches. Returns the match."""
        if keys:
            self.tmux("send-keys", *keys)
        deadline = time.monotonic() + PATIENCE
        while not (match := re.search(pattern, screen := self.screen(), re.MULTILINE)):
            if time.monotonic() > deadline or re.search(r"(?m)^exit \d+ -?echo$", screen):
                raise AssertionError(f"the screen does not match {pattern!r}:\n{screen}")
            time.sleep(0.05)
        return match

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.tmux("kill-server")
        self.directory.cleanup()
