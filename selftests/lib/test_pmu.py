"""The PMU of selftests/modules/test_pmu.c."""

import contextlib
import os
import unittest
from pathlib import Path

from guest_cli import run, wait_until

PARAMETERS = Path("/sys/module/test_pmu/parameters")
# What an event counts for a unit of work. CPU 0 is a big core and, if hybrid, CPU 1 a little one.
BIG = {"cycles": 3, "instructions": 2, "branches": 1, "cache-misses": 7, "slots": 12,
       "topdown-be-bound": 12}
LITTLE = {"cycles": 5, "instructions": 2, "branches": 1}


def plain(rate):
    """The event that any counter can take, and that counts 1 to 15 for each unit."""
    return f"r{0x10 + rate:x}"


def group(rates):
    return "{" + ",".join(map(plain, rates)) + "}"


@contextlib.contextmanager
def loaded(*parameters):
    if "PERFLEDGER_TEST_MODULES" not in os.environ:
        raise unittest.SkipTest("the PMU for tests is built only for the x86 guests of scripts/vm")
    if os.path.exists("/sys/bus/event_source/devices/cpu"):
        raise unittest.SkipTest("this guest has a real PMU, whose place the one for tests needs")
    run("insmod", f"{os.environ['PERFLEDGER_TEST_MODULES']}/test_pmu.ko", *parameters)
    try:
        yield
    finally:
        wait_until(lambda: not run("rmmod", "test_pmu", check=False).returncode, "the PMU is free")


@contextlib.contextmanager
def setting(name, value=1):
    (PARAMETERS / name).write_text(str(value))
    try:
        yield
    finally:
        (PARAMETERS / name).write_text("0")
