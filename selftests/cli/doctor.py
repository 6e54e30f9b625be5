# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""doctor, and the loading of an installed module on first use."""

import json
import os
import shutil
from pathlib import Path

from guest_cli import Case, perfledger, run

LOADED = Path("/sys/module/perfledger")
MODULES = Path("/lib/modules", os.uname().release)


class Doctor(Case):
    def doctor(self, *prefix, **options):
        result = run(*prefix, "perfledger", "doctor", "--format", "json", check=False, **options)
        rows = {row["check"]: row for row in json.loads(result.stdout)["rows"]}
        for row in rows.values():
            self.assertEqual(row["fix"] is None, row["status"] == "ok", row)
        self.assertEqual(result.returncode, any(row["status"] == "fail" for row in rows.values()))
        return {check: f"{row['status']}: {row['finding']}: {row['fix']}"
                for check, row in rows.items()}

    def test_a_machine_that_can_record(self):
        found = self.doctor()
        for check in "kernel", "module", "signature", "privileges", "cgroups":
            self.assertRegex(found[check], "^ok")
        counts = perfledger("stat", "-e", "cycles", "true", check=False).returncode == 0
        self.assertRegex(found["pmu"], "^ok" if counts else "^warn.*virtual machine")

    def test_callers_that_cannot(self):
        result = perfledger("doctor", user=65534, check=False)
        self.assertRegex(result.stdout, r"\nfail +privileges .*CAP_PERFMON.*\n +fix: run as root\n")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(self.doctor("unshare", "--pid", "--fork")["privileges"], "^fail.*pid")
        self.assertRegex(self.doctor("unshare", "--net")["privileges"], "^fail.*network.*the host")

    def test_no_cgroups(self):
        found = self.doctor("unshare", "--mount", "sh", "-c", 'umount -at cgroup2; exec "$@"', "sh")
        self.assertRegex(found["cgroups"], "^warn.*mount cgroup v2")

    def test_from_not_installed_to_loaded_on_first_use(self):
        run("mount", "-t", "tmpfs", "none", MODULES)
        self.addCleanup(run, "umount", MODULES)
        run("rmmod", "perfledger")
        found = self.doctor()
        self.assertRegex(found["module"], "^fail: not installed.*make install-module")
        self.assertRegex(found["headers"], f"^fail.*linux-headers-.*{MODULES.name[-5:]}")

        (MODULES / "perfledger.ko").symlink_to(os.environ["PERFLEDGER_KO"])
        run("depmod")
        (MODULES / "perfledger.ko").unlink()
        self.assertRegex(self.doctor()["module"], "^fail: installed, but.*modprobe")

        shutil.copy(os.environ["PERFLEDGER_KO"], MODULES)
        self.assertFalse(LOADED.exists())
        self.assertIn("page-faults", perfledger("stat", "--", "true").stdout)
        self.assertEqual(self.doctor()["module"], "ok: loaded: None")
