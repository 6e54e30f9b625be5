# SPDX-License-Identifier: GPL-2.0
"""The packages of make deb, from installation to removal."""

import re
from pathlib import Path

from guest_cli import wait_until
from system import WORK, SystemCase, sh, traces

STATE = Path("/var/lib/perfledger")


def parts():
    return set(STATE.glob("run-*.db"))


class Packages(SystemCase):
    def install(self):
        sh(f"dpkg -i {WORK}/clone/build/deb/perfledger{{_,-dkms_}}*.deb")
        self.assertRegex(sh("dkms status").stdout, r"^perfledger/.*: installed")
        self.assertIn("/updates/dkms/", sh("modinfo -n perfledger").stdout)
        self.assertEqual(sh("systemctl is-active perfledger", check=False).stdout, "inactive\n")
        self.assertIn("--rotate", sh("man perfledger-record").stdout)
        self.assertIn("_perfledger", sh(". /usr/share/bash-completion/bash_completion; "
                                        "_comp_load perfledger; complete -p perfledger").stdout)

    def record_with_the_defaults(self):
        self.unload()
        sh("systemctl enable --now perfledger")
        wait_until(parts, "the unit records")
        self.run_service("known", 5000)
        sh("systemctl stop perfledger")
        self.assertEqual(sh("systemctl show -P Result perfledger").stdout, "success\n")
        self.assertCounts(f"{STATE}/run-*.db", "/system.slice/known.service", 5000)
        build_id = re.search(r"Build ID: (\w+)", sh("readelf -n /usr/bin/systemd-run").stdout)[1]
        self.assertRegex(sh(f"perfledger maps {STATE}/run-*.db --files --format csv").stdout,
                         build_id)
        self.assertEqual(STATE.stat().st_mode & 0o777, 0o700)

    def rotate(self):
        defaults = Path("/etc/default/perfledger")
        defaults.write_text('PERFLEDGER_OPTIONS="-a -I 500 -o run.db --rotate 2s --keep 2"\n')
        sh("systemctl start perfledger")
        seen = set()
        wait_until(lambda: seen.update(parts()) or (len(seen) > 4 and len(parts()) == 2),
                   "parts come and go")
        defaults.unlink()

    def remove(self):
        sh("dpkg --remove perfledger perfledger-dkms")
        self.assertEqual(sh("pgrep -x perfledger", check=False).stdout, "")
        self.assertTrue(parts())
        sh("dpkg --purge perfledger perfledger-dkms")
        self.unload()
        self.assertEqual((traces(), sh("dkms status").stdout), ([], ""))

    def test_life(self):
        self.install()
        self.assertWorksOnFirstUse()
        self.record_with_the_defaults()
        self.rotate()
        self.remove()
