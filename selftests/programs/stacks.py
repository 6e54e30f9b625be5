# SPDX-License-Identifier: GPL-2.0
"""Debian's programs, which have no frame pointers, get whole stacks. perf records the same runs."""

import collections
import re
from pathlib import Path

from guest_cli import Case, note, record, run

RATE = ["-F", 99]
# A stack of perf's counts as complete if it gets as far as one of these.
PERFS_STARTS = re.compile(r"__libc_start_|start_thread|_dl_start|clone3")

PYTHON = """
import decimal, json, re, xml.dom.minidom as dom, zlib
for i in range(12):
    text = json.dumps([{"key": str(decimal.Decimal(n).sqrt())} for n in range(400)])
    zlib.compress(re.sub(r"\\d+", lambda found: found[0][::-1], text).encode())
    dom.parseString("<a>" + "<b c='d'/>" * 200 + "</a>").toprettyxml()
"""

NGINX = """
daemon off; pid nginx.pid; error_log /dev/null; user root;
events {}
http {
    access_log access.log; gzip on; gzip_types *;
    server { listen 127.0.0.1:8080; root /perfledger/docs; }
}
"""


class Stacks(Case):
    def compare(self, comms, script):
        ours = record("-g", *RATE, "--", "perf", "record", "-q", "-N", *RATE, "--call-graph",
                      "dwarf", "-o", "perf.data", "--", "sh", "-ec", script)
        ends = collections.Counter()
        for comm, end, samples in ours.sql("SELECT comm, stack_end, samples FROM profile"):
            if comm in comms:
                ends[end] += samples
        text = run("perf", "script", "-i", "perf.data", "--no-inline", "-F", "comm,ip,sym",
                   "--comms", ",".join(comms))
        perfs = [bool(PERFS_STARTS.search(stack)) for stack in text.stdout.strip().split("\n\n")]

        share = ends["complete"] / ends.total()
        note(f"{comms[0]}: {share:.1%} of {ends.total()} stacks are complete, and "
             f"{sum(perfs) / len(perfs):.1%} of perf's {len(perfs)}: {dict(ends)}")
        self.assertGreater(ends.total(), 100)
        self.assertGreaterEqual(share, 0.97)

    def test_python(self):
        Path("work.py").write_text(PYTHON)
        self.compare(["python3"], "python3 work.py")

    def test_gcc(self):
        self.compare(["cc1", "gcc", "as"], "gcc -O2 -g -c /perfledger/selftests/fixtures/frames.c")

    def test_git(self):
        run("cp", "-r", "/perfledger/kmod", "/perfledger/docs", "/perfledger/selftests/cli", ".")
        self.compare(["git"], """
            git init -q; git config user.name test; git config user.email test@localhost
            git add kmod docs cli; git commit -qm first; sed -i s/the/THE/ */*.md */*.c
            git commit -qam second; git log -p --word-diff >log; git gc -q --aggressive""")

    def test_nginx(self):
        Path("nginx.conf").write_text(NGINX)
        self.compare(["nginx"], """
            nginx -p "$PWD" -c nginx.conf -e /dev/null &
            until [ -s nginx.pid ]; do sleep 0.1; done
            wrk -t1 -c4 -d10 -H 'Accept-Encoding: gzip' http://127.0.0.1:8080/testing.md
            kill $!; wait""")
