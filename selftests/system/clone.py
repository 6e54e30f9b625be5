# SPDX-License-Identifier: GPL-2.0
"""make install and make -C selftests install, from a clone."""

import re
import shutil

from system import STEPS, WORK, SystemCase, sh, traces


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
        shutil.copytree(WORK / "selftests", "tree")
        self.assertEqual(sh("tree/run", check=False).returncode, 2)
        # With the checkout and the host's files out of sight.
        output = sh("unshare --mount sh -ec 'umount -l /perfledger /mnt/work /.host; tree/run "
                    "--this-is-a-test-machine'", check=False).stdout
        self.assertTrue(re.search(r"\n[1-9]\d+ passed, 0 failed", output), output)
        print("#", output.splitlines()[-1])
