# SPDX-License-Identifier: GPL-2.0
"""Go's compiler takes an exported profile for its profile-guided optimization."""

import os
from pathlib import Path

from guest_cli import Case, record, run

# mix() and cold() are too large to be inlined without a profile. step() is always inlined, so the
# hot call is found only if the profile has inlined frames and the first line of each function.
BODY = "".join(f"    x = x*{2 * i + 3} + x>>{i % 7 + 1}\n" for i in range(20))
PROGRAM = f"""package main

func mix(x uint64) uint64 {{
{BODY}    return x
}}

func cold(x uint64) uint64 {{
{BODY}    return x + 1
}}

func step(x uint64) uint64 {{
    x++
    return mix(x)
}}

func main() {{
    x := cold(1)
    for i := 0; i < 20000000; i++ {{
        x = step(x)
    }}
    println(x)
}}
"""


class Go(Case):
    def build(self, profile):
        """Returns the compiler's decisions on inlining."""
        return run("go", "build", "-gcflags=-m", f"-pgo={profile}", "-o", "busy", "busy.go",
                   env={**os.environ, "GOCACHE": str(self.directory / "cache")},
                   timeout=3600).stderr

    def test_the_hot_call_is_inlined(self):
        Path("busy.go").write_text(PROGRAM)
        plain = self.build("off")
        self.assertIn("inlining call to step", plain)
        self.assertNotIn("inlining call to mix", plain)

        recording = record("-F", 199, "-g", "--", "./busy")
        run("sh", "-c", 'perfledger export "$0" > cpu.pprof', recording.path)
        guided = self.build("cpu.pprof")
        self.assertIn("inlining call to mix", guided)
        self.assertNotIn("inlining call to cold", guided)
