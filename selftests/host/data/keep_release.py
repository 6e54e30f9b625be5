# SPDX-License-Identifier: GPL-2.0
"""Makes release-1.tar.xz: real recordings by the first release, and what that release made of them.

With RELEASE a built checkout of commit 3208488, and a copy of this script in an empty directory:

    RELEASE/scripts/vm -- python3 keep_release.py record
    RELEASE/scripts/vm --kernel arm64 -- python3 keep_release.py multiplex
    PYTHONPATH=selftests/lib python3 keep_release.py pack RELEASE/build/perfledger ARCHIVE

The archive is never made again: host/release.py holds every later version to it.
"""

import json
import os
import shutil
import signal
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from guest_cli import Recorder, cgroup, perfledger, record, run, scratch_directory, steps, words

KEPT = Path("kept").absolute()
FIXTURES = Path(os.environ.get("PERFLEDGER_BUILD", "")) / "fixtures"
METRIC = "--metric=faults_per_ms=page-faults / cpu_time / 1000"


def record_counts():
    """Cgroups that come and go, renames, exec, awkward names, and files of each kind."""
    with Recorder("-a", "-I", 400, METRIC, "-e",
                  "cpu-clock,page-faults,cs,syscalls:sys_enter_write", path="counts.db"):
        for pages in 300, 500:
            with cgroup("build") as build:
                (build / "cc").mkdir()
                run(*steps(f"join={build} name=first touch={pages} name=second name=third",
                           f"thread name=worker touch=70 end fork join={build}/cc touch=40 exec",
                           "spin=150 tid end"))
        run("pl-steps", "name=a\"b;<i>\udcff\t", "touch=25")
        run("pl-map", FIXTURES / "no-id", FIXTURES / "32-byte", "/etc/passwd", "--memfd",
            FIXTURES / "md5")
    with cgroup("service") as service:
        record("-a", "--cgroups-only", "--", *steps(f"join={service} touch=200"), path="cgroups.db")


def record_data_mappings():
    record("-d", "--", "python3", "-S", "-c", "import mmap; mmap.mmap(-1, 4096)", path="data.db")


def record_samples():
    for side, alpha in ("old", 60), ("new", 180):
        for number in 1, 2, 3:
            record("-F", 299, "-g", "-I", 200, "--", "pl-burn", "alpha", alpha, "beta", 60, "vdso",
                   20, "kernel", 20, "fork", "name", "child", "beta", 30,
                   path=f"{side}-{number}.db")


def record_faults():
    """Samples in generated code, and in a program with a C++ name and no build id."""
    run("objcopy", "--remove-section=.note.gnu.build-id",
        "--redefine-sym=touch_pages=_ZN4heap11touch_pagesEl", shutil.which("pl-burn"), "no-id")
    record("-e", "page-faults", "-c", 5, "--", "./no-id", "faults", 200, "jit", "generated", 100,
           path="faults.db")


def record_losses():
    with Recorder("-a", "--queue-size", 16384, "--table-size", 16, "-F", 499, "--sample-buffer",
                  "4K", path="losses.db") as recording:
        recording.process.send_signal(signal.SIGSTOP)
        run("pl-threads", 200, 4)
        run(*steps("spin=500"))
        recording.process.send_signal(signal.SIGCONT)
        for state in "01":
            Path("/sys/devices/system/cpu/cpu1/online").write_text(state)
        time.sleep(0.5)
    with Recorder("-a", "--no-maps", "-I", 200, path="killed.db",
                  status=-signal.SIGKILL) as recording:
        run(*steps("thread name=early touch=300 end"))
        recording.next_interval()
        recording.process.kill()
        recording.process.wait()
    Path("killed.db-shm").unlink()


def record_rotation():
    perfledger("record", "-o", "part.db", "-I", 250, "--rotate", "500ms", "-F", 99, "-g", "--",
               "pl-burn", "alpha", 600, "name", "renamed", "faults", 300, "beta", 900)
    for number, path in enumerate(sorted(Path().glob("part-*.db")), 1):
        path.rename(f"part-{number}.db")


def record_multiplexing():
    def unused(first, count):
        return "+".join(f"r{0x100 + first + i:x}" for i in range(count))

    record(f"--metric=a=instructions:u / cycles:u + {unused(0, 3)}",
           f"--metric=b=instructions:u + {unused(10, 4)}", f"--metric=c={unused(20, 4)}",
           "--metric=mixed=cycles:u / cpu-clock", "-e", "cpu-clock,cs", "-I", 100, "--",
           "sh", "-c", "pl-loop 60000000; pl-steps thread name=brief end", path="multiplexed.db")


def in_guest(*recorders):
    KEPT.mkdir(exist_ok=True)
    with scratch_directory("/var/tmp"):
        for recorder in recorders:
            recorder()
        for path in Path().glob("*.db*"):
            shutil.copy(path, KEPT)


def commands():
    parts = " ".join(path.name for path in sorted(KEPT.glob("part-*.db")))
    counted = ["counts.db", "old-1.db", "losses.db", "killed.db", "multiplexed.db", parts]
    sampled = ["old-1.db", "faults.db", "losses.db", parts]
    runs = "--old old-1.db old-2.db old-3.db --new new-1.db new-2.db new-3.db"
    as_json = [f"report {files}" for files in [*counted, "cgroups.db", "data.db", "part-2.db",
                                               "part-1.db part-3.db"]]
    as_json += [f"report {files} --by {key}" for files in counted
                for key in ("cgroup", "thread", "process", "comm")]
    as_json += [f"report {files} --by {key}" for files in sampled
                for key in ("binary", "symbol", "symoff", "line")]
    as_json += [f"report {files} --intervals" for files in counted]
    as_json += [f"report counts.db {options}" for options in (
        "--by thread --comm worker,third", "--cgroup /build/cc", "--time 0.5,1", "--strict",
        "--by comm --sort page-faults --limit 3", "--by process --sort pid --reverse",
        "-M Rates,cpus_used", "--by comm --metric x=page-faults/cs --sort x")]
    as_json += [f"report old-1.db --by {options}" for options in (
        "symbol --callers 4", "symbol --intervals", "symbol --sort total", "symbol --comm child",
        "line --symbol burn_alpha", "symbol --binary pl-burn --sort symbol", "binary --limit 1")]
    as_json += ["report losses.db --strict", "report killed.db --strict",
                "report multiplexed.db -M a,mixed --by thread --intervals"]
    as_json += [f"maps {files} {option}" for files in ("counts.db", "data.db", parts)
                for option in ("", "--files")] + ["maps counts.db --comm pl-map"]
    as_json += [f"diff {files} --by {key}" for files in ("old-1.db new-1.db", runs)
                for key in ("cgroup", "comm", "binary", "symbol", "symoff")]
    as_json += [f"diff {runs} -e samples --fail-above 20%", "diff counts.db losses.db",
                "diff multiplexed.db multiplexed.db --by comm"]

    exports = [f"{files} --format {kind}" for files in counted
               for kind in ("folded", "trace", "pprof")]
    exports += [f"old-1.db --format folded --by {key}" for key in ("cgroup", "process", "thread")]
    exports += ["old-1.db --format folded -e samples", "faults.db --format folded",
                "counts.db --format folded --counts -e page-faults",
                "counts.db --format trace --by comm --limit 3"]
    return [f"{line} --format json" for line in as_json] + [f"export {line}" for line in exports]


def pack(program, archive):
    from release_output import output_of, view_rows

    def anonymous(member):
        member.uid = member.gid = member.mtime = 0
        member.uname, member.gname, member.mode = "", "", 0o644
        return member

    program, archive = Path(program).absolute(), Path(archive).absolute()
    with tempfile.TemporaryDirectory() as directory, tarfile.open(archive, "w:xz") as tar:
        for path in sorted(KEPT.iterdir()):
            tar.add(path, path.name, filter=anonymous)
            shutil.copy(path, directory)
        os.chdir(directory)
        expected = {"commands": {" ".join(line.split()): output_of(program, words(line.split()))
                                 for line in commands()},
                    "views": {path.name: view_rows(path) for path in sorted(Path().glob("*.db"))}}
        Path("expected.json").write_text(json.dumps(expected))
        tar.add("expected.json", filter=anonymous)


if sys.argv[1:] == ["record"]:
    in_guest(record_counts, record_data_mappings, record_samples, record_faults, record_losses,
             record_rotation)
elif sys.argv[1:] == ["multiplex"]:
    in_guest(record_multiplexing)
elif sys.argv[1:2] == ["pack"] and len(sys.argv) == 4:
    pack(*sys.argv[2:])
else:
    sys.exit(__doc__)
