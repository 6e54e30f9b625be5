# SPDX-License-Identifier: GPL-2.0
"""Makes the small recording that is kept of each format, so that later versions still read it.

    PYTHONPATH=selftests/lib python3 selftests/host/data/keep.py selftests/host/data/format-N.db.gz
"""

import gzip
import sys
import tempfile
from pathlib import Path

from host_cli import IDLE, SECOND, START, RecordingBuilder

with tempfile.TemporaryDirectory() as directory:
    path = Path(directory, "db")
    s = RecordingBuilder(str(path), run_id="1", part=1, target="all", mode="threads", maps="exec")
    s.cgroup(1, 0, "/")
    s.cgroup(2, 1, "/build", created=START + 1)
    s.thread(1, "make")
    s.thread(2, "cc1", end=START + SECOND)
    s.send("file", 1, "/usr/bin/cc1", 5, 0, "00c0ffee", None)
    s.send("mapping", 2, 102, 102, START + 5, 4096, 4096, 0, 5, 1)
    s.counts(1, 1, 1000, 1000, 10)
    s.counts(2, 2, 90000, 90000, 700)
    s.balance(IDLE, 5000, 5000, 0)
    s.commit()
    s.counts(1, 1, 2000, 2000, 20)
    s.loss("unmeasured_ns", 1000, 1)
    s.commit()
    s.close()
    Path(sys.argv[1]).write_bytes(gzip.compress(path.read_bytes(), mtime=0))
