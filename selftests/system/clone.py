# SPDX-License-Identifier: GPL-2.0
"""make install and make -C selftests install, from a clone."""

import re
import shutil

from system import STEPS, WORK, SystemCase, sh, traces

TREE = "/var/tmp/perfledger-tests"


class Clone(SystemCase):
    def test_make_install(self):
        self.addCleanup(self.unload)
        sh(f"make -C {WORK}/clone install")
        self.assertWorksOnFirstUse()
        sh(f"perfledger record -a -- {STEPS} name=toucher touch=5000")
        self.assertCounts("perfledger.db", "/", 5000)
        self.assertIn("--rotate", sh("man perfledger-record").stdout)
        sh("systemd-analyze verify --man=no perfledger.service")

        sh(f"make -C {WORK}/clone uninstall")
        self.assertEqual(traces(), [])
        self.unload()
        self.assertIn("not found", sh("modprobe perfledger", check=False).stderr)

    def test_installed_selftests(self):
        self.addCleanup(self.unload)
        shutil.copytree(WORK / "selftests", TREE)
        self.addCleanup(shutil.rmtree, TREE)
        self.assertEqual(sh(f"{TREE}/run", check=False).returncode, 2)
        # Not in a mount namespace: the kernel's modprobe must see what the tests mount.
        for hidden in "/perfledger", WORK, "/.host":
            sh(f"mount -t tmpfs none {hidden}")
            self.addCleanup(sh, f"umount {hidden}")
        output = sh(f"{TREE}/run --this-is-a-test-machine", check=False).stdout
        self.assertTrue(re.search(r"\n[1-9]\d+ passed, 0 failed", output), output)
        print("#", output.splitlines()[-1])
