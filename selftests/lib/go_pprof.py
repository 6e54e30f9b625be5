# SPDX-License-Identifier: GPL-2.0
"""Runs "go tool pprof". On the host it uses the static binary from the guests' root."""

import functools
import os
import re
import subprocess
from pathlib import Path


@functools.cache
def go_root():
    if "PERFLEDGER_KERNEL" in os.environ:
        return Path("/usr/lib/go")
    setup = Path(__file__).resolve().parents[2] / "scripts/setup"
    root = subprocess.run([setup, "root", "amd64"], stdout=subprocess.PIPE, text=True, check=True)
    return Path(root.stdout.strip()) / "tree/usr/lib/go"


def pprof(*args):
    # Its own settings go to HOME, and with a mode of "off" Go starts no telemetry.
    home = Path("go-home").absolute()
    (home / ".config/go/telemetry").mkdir(parents=True, exist_ok=True)
    (home / ".config/go/telemetry/mode").write_text("off")
    result = subprocess.run([go_root() / "bin/go", "tool", "pprof", *args], capture_output=True,
                            text=True, env={"GOROOT": go_root(), "HOME": home})
    assert result.returncode == 0, result.stderr
    return result.stdout


def top(path, quantity, *args):
    """Each function's (flat, cumulative) weight, in full."""
    unit = ["-unit=ns"] * quantity.endswith("-clock")
    text = pprof("-top", "-nodefraction=0", f"-sample_index={quantity}", *unit, *args, path)
    rows = re.findall(r"(?m)^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$", text)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}
