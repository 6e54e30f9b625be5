# SPDX-License-Identifier: GPL-2.0
"""Which guests a test is for."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

KERNELS = ("6.1", "6.12", "7.3", "rt", "arm64", "arm64-pauth", "debug")
DECLARATION = re.compile(r"^(?:#|/\*) Kernels:([^*\n]*)", re.MULTILINE | re.IGNORECASE)


def declared_in(source: Path) -> list[str]:
    match = DECLARATION.search(source.read_text())
    return match[1].replace(",", " ").split() if match else []


def belongs_here(names: Sequence[str]) -> bool:
    """An empty list means all kernels. An unknown name is an error, as it would hide the test."""
    for name in names:
        if name not in KERNELS:
            raise ValueError(f"a test names the kernel '{name}': choose from {' '.join(KERNELS)}")
    return not names or os.environ.get("PERFLEDGER_KERNEL") in names
