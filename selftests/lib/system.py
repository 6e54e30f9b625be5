# SPDX-License-Identifier: GPL-2.0
"""For the tests of scripts/test-system, which use what it built as a user would."""

import json
import shutil
from pathlib import Path

from guest_cli import Case, only, run, total, wait_until

WORK = Path("/mnt/work")
LOADED = Path("/sys/module/perfledger")
STEPS = shutil.which("pl-steps")
# This must not refer to the checkout.
USERS_ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "LANG": "C.UTF-8"}


def sh(line, **options):
    return run("bash", "-ec", line, env=USERS_ENVIRONMENT, timeout=None, **options)


def traces():
    """Every file outside the checkout that has our name."""
    return sh("find /etc /usr /var -iname '*perfledger*' ! -path '/var/tmp/*'").stdout.split()


class SystemCase(Case):
    def unload(self):
        wait_until(lambda: sh("rmmod perfledger", check=False) and not LOADED.exists(),
                   "the module is unloaded")

    def assertWorksOnFirstUse(self):
        self.assertFalse(LOADED.exists())
        self.assertIn("balance: exact", sh("perfledger stat -- true").stdout)
        self.assertTrue(LOADED.exists())
        self.assertIn("page-faults", sh("perfledger stat --format json -- true").stdout)
        doctor = json.loads(sh("perfledger doctor --format json").stdout)["rows"]
        self.assertLessEqual({row["check"] for row in doctor if row["status"] != "ok"}, {"pmu"})

    def assertCounts(self, recordings, cgroup, pages):
        report = json.loads(sh(f"perfledger report {recordings} --by comm --cgroup {cgroup} "
                               "--format json").stdout)
        counted = total([only(report["rows"], comm="toucher")])
        print(f"# {pages} pages touched, {counted} faults recorded")
        self.assertWithin(pages, pages + 500, counted)

    def run_service(self, unit, pages):
        sh(f"systemd-run --service-type=oneshot -q --unit {unit} "
           f"{STEPS} name=toucher touch={pages}")
