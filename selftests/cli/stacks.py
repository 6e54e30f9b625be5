# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.1 6.12 7.3 arm64-pauth
"""Whole stacks of programs without frame pointers, and how each stack ends."""

import collections
import os
import random
import re
import shutil
from pathlib import Path

import ktap
from guest_cli import Case, Recording, perfledger, record, run

FIXTURES = Path(os.environ["PERFLEDGER_BUILD"]) / "unwind"
PROGRAM, WITH_FRAME_POINTERS = FIXTURES / "stacks-omitted", FIXTURES / "stacks-frame-pointers"
EVERY_FAULT = ["--sample-event", "page-faults:u", "-c", 1, "--sample-buffer", "64M"]
PAGES = 20


def stacks(recording, leaf="touch"):
    """Counts samples by (how the stack ends, its names from the innermost). Those in libraries
    differ between releases, and are left out."""
    names = collections.defaultdict(list)
    for stack, name in recording.sql("""
            SELECT stack_id, iif(binary GLOB '[[]*', binary, symbol) FROM stacks
            WHERE binary NOT GLOB '*.so*' ORDER BY stack_id, depth"""):
        names[stack].append(name)
    counts = collections.Counter()
    for stack, end, samples in recording.sql("SELECT stack_id, stack_end, samples FROM profile"):
        if names[stack][:1] == [leaf]:
            counts[end, " ".join(map(str, names[stack]))] += samples
    return counts


def sample(*command, how="dwarf"):
    return record("--call-graph", how, *EVERY_FAULT, "--", *command)


class StackCase(Case):
    def assertStack(self, counts, end, pattern):
        """The touched pages have this stack, and at times so has a new page of the stack."""
        (found_end, names), samples = counts.most_common(1)[0]
        self.assertEqual(found_end, end, counts)
        self.assertRegex(names, f"^{pattern}$")
        self.assertWithin(PAGES, PAGES + 2, samples)


class EveryKernel(StackCase):
    def test_each_kind_of_frame(self):
        expected = {
            "calls 2": "touch down down down main _start",
            "signal": r"touch handler (\[vdso\] )?interrupted main _start",
            "thread": "touch thread",
            "coroutine": "touch coroutine",
            "jit": r"touch \[jit\] generate main _start",
        }
        script = "; ".join(f"{PROGRAM} {how}" for how in [*expected, "vdso"])
        ours = record("-g", *EVERY_FAULT, "--", "sh", "-c", script)
        counts = stacks(ours)
        for how, pattern in expected.items():
            with self.subTest(how):
                samples = sum(samples for (end, names), samples in counts.items()
                              if end == "complete" and re.fullmatch(pattern, names))
                self.assertTrue(PAGES <= samples <= PAGES + 2, counts)
        self.assertStack(stacks(ours, "[vdso]"), "complete", r"(\[vdso\] )+ask_time main _start")

    def test_a_kernel_stack_goes_on_into_its_caller(self):
        ours = record("-g", "-e", "syscalls:sys_enter_sigaltstack", "--", PROGRAM, "signal")
        (end, names), = stacks(ours, "[kernel]") or stacks(ours, "interrupted")
        self.assertEqual(end, "complete")
        self.assertRegex(names, r"^(\[kernel\] )*interrupted main _start$")


@ktap.kernels("6.12")
class Stacks(StackCase):
    def test_a_stack_is_deeper_than_the_kernel_would_go(self):
        self.assertStack(stacks(sample(PROGRAM, "calls", 300)), "complete",
                         "touch (down ){301}main _start")

    def test_a_stack_that_is_larger_than_the_copy_is_cut(self):
        self.assertStack(stacks(sample(PROGRAM, "calls", 100, how="dwarf,512")), "cut-size",
                         "touch( down){20,60}")

    def test_frame_pointers_go_on_past_the_copy(self):
        self.assertStack(stacks(sample(WITH_FRAME_POINTERS, "calls", 100, how="dwarf,512")),
                         "cut-size", "touch (down ){101}main")

    def test_a_handler_on_its_own_stack_is_cut_where_the_signal_came(self):
        (end, names), _ = stacks(sample(PROGRAM, "sigaltstack")).most_common(1)[0]
        self.assertIn(end, ("cut-size", "cut-unreadable"))
        self.assertEqual(names, "touch handler")

    def test_frame_pointers_alone_are_not_called_complete(self):
        self.assertStack(stacks(sample(WITH_FRAME_POINTERS, "calls", 2, how="fp")), "unverified",
                         "touch down down down main.*")
        self.assertStack(stacks(sample(WITH_FRAME_POINTERS, "calls", 300, how="fp")), "cut-depth",
                         "touch( down){126}")

    def test_a_binary_that_is_deleted_at_once(self):
        script = f"cp {PROGRAM} gone; exec 3<gone; rm gone; /proc/self/fd/3 calls 1"
        self.assertStack(stacks(sample("sh", "-c", script)), "complete",
                         "touch down down main _start")

    def test_damaged_tables_give_no_wrong_caller(self):
        sections = run("readelf", "-SW", PROGRAM).stdout
        at, size = (int(field, 16) for field in
                    re.search(r"\.eh_frame +\w+ +\w+ (\w+) (\w+)", sections).groups())
        for seed in range(8):
            image, chance = bytearray(PROGRAM.read_bytes()), random.Random(seed)
            for _ in range(size // 8):
                image[at + chance.randrange(size)] = chance.randrange(256)
            Path(shutil.copy(PROGRAM, f"damaged{seed}")).write_bytes(image)
            os.utime(f"damaged{seed}", (seed, seed))
        counts = stacks(sample("sh", "-c", "for each in damaged*; do ./$each calls 0; done"))
        self.assertWithin(8 * PAGES, 8 * PAGES + 16, sum(counts.values()))
        for _, names in counts:
            self.assertTrue("touch down main _start".startswith(names), counts)

    def test_no_byte_of_a_stack_is_stored(self):
        secret = "correct-horse-battery-staple"
        ours = record("-g", *EVERY_FAULT, "--", PROGRAM, "calls", 1,
                      env=os.environ | {"SECRET": secret})
        self.assertStack(stacks(ours), "complete", "touch down down main _start")
        self.assertNotIn(secret.encode(), ours.path.read_bytes())

    def test_each_rotated_part_has_its_own_stacks(self):
        script = f"for each in 1 2 3; do {PROGRAM} calls $each; sleep 1; done"
        record("-g", *EVERY_FAULT, "--rotate", "1s", "--", "sh", "-c", script)
        counts = sum((stacks(Recording(path)) for path in Path().glob("run-*.db")),
                     collections.Counter())
        for levels in 2, 3, 4:
            self.assertWithin(PAGES, PAGES + 2,
                              counts["complete", f"touch {'down ' * levels}main _start"])

    def test_bad_options_name_the_fix(self):
        for options, message in ((["--call-graph", "lbr"], "use dwarf, dwarf,SIZE or fp"),
                                 (["--call-graph", "dwarf,1M"], "from 256 to 64K"),
                                 (["--call-graph", "dwarf,"], "not a size"),
                                 (["-g", "--sample-buffer", "4K"], "no room for two stacks")):
            result = perfledger("record", *options, "true", check=False)
            self.assertEqual(result.returncode, 2)
            self.assertIn(message, result.stderr)
