# SPDX-License-Identifier: GPL-2.0
"""doctor on a kernel that refuses unsigned modules. That cannot be undone, so this sorts last."""

from pathlib import Path

from guest_cli import perfledger, run
from system import WORK, SystemCase


class Signature(SystemCase):
    def test_enforced(self):
        self.unload()
        for path, value, cause in (("module/module/parameters/sig_enforce", "1", "sig_enforce"),
                                   ("kernel/security/lockdown", "integrity", "locked down")):
            Path("/sys", path).write_text(value)
            self.assertTrue(run("insmod", WORK / "clone/perfledger.ko", check=False).returncode)
            self.assertRegex(perfledger("doctor", check=False).stdout,
                             f"\nfail +signature .*{cause}.*\n +fix: mokutil")
