# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12 arm64
"""doctor --verify."""

import json

import ktap
import test_pmu
from guest_cli import Case, needs_two_cpus, note, only, perfledger
from test_pmu import setting

SOFTWARE = {"cpu-clock", "page-faults", "context-switches", "cpu-migrations"}


class VerifyCase(Case):
    def verify(self, *options, status=0):
        result = perfledger("doctor", "--verify", "--format=json", *options, check=False)
        report = json.loads(result.stdout)
        for row in report["rows"]:
            if row["check"] in ("verify", "cost"):
                note(row["finding"])
        self.assertEqual(result.returncode, status, result.stdout)
        self.assertGreater(report["verify"]["counted_switch_ns"], 0)
        return report["verify"]

    def assertVerdicts(self, verified, status, events):
        self.assertEqual({event: only(verified["events"], event=event)["status"]
                          for event in events}, dict.fromkeys(events, status))


@ktap.kernels("arm64")
class EmulatedArm(VerifyCase):
    def test_defaults_pass(self):
        verified = self.verify()
        self.assertVerdicts(verified, "ok",
                            {"cycles", "instructions"} | SOFTWARE - {"cpu-migrations"})
        # With one CPU, no thread migrates.
        self.assertVerdicts(verified, "warn", ["cpu-migrations"])
        # Here a nanosecond is an instruction, so this is no matter of timing.
        self.assertGreater(verified["counted_switch_ns"], verified["switch_ns"])


@ktap.kernels("6.12")
@needs_two_cpus
class KnownPmu(VerifyCase):
    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(test_pmu.loaded("hybrid=1", "per_syscall=1000"))

    def test_defaults_pass(self):
        verified = self.verify()
        self.assertVerdicts(verified, "ok", {"cycles", "instructions"} | SOFTWARE)
        for event in "cycles", "instructions", "page-faults", "context-switches":
            self.assertEqual(only(verified["events"], event=event)["error"], 0)

    def test_counting_too_much_fails(self):
        with setting("miscount", 30):
            verified = self.verify("-e", "cycles,faults", status=1)
        self.assertVerdicts(verified, "fail", ["cycles"])
        self.assertVerdicts(verified, "ok", ["faults"])
        self.assertAlmostEqual(only(verified["events"], event="cycles")["error"], 0.3, places=3)

    def test_charging_the_wrong_thread_fails(self):
        with setting("stale_reads"):
            self.assertVerdicts(self.verify("-e", "instructions", status=1), "fail",
                                ["instructions"])

    @ktap.kernels("6.12")
    def test_more_events_than_fit_and_those_that_cannot_be_counted_twice(self):
        verified = self.verify("-M", "ipc", "-e", "branches,cache-misses,r11,r48,topdown-retiring")
        self.assertVerdicts(verified, "ok",
                            ["cycles", "instructions", "branches", "cache-misses", "r11"])
        self.assertVerdicts(verified, "warn", ["r48", "topdown-retiring"])


@ktap.kernels("6.12")
class Usage(Case):
    def test_events_need_verify(self):
        result = perfledger("doctor", "-e", "cycles", check=False)
        self.assertEqual(result.returncode, 2)
        self.assertIn("add --verify", result.stderr)

    def test_nothing_that_could_be_checked_is_a_failure(self):
        result = perfledger("doctor", "--verify", "-e", "alignment-faults", check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn("no event could be checked", result.stdout)
