# SPDX-License-Identifier: GPL-2.0
"""Sampling. Most cases sample every page fault, so that each function's number is exact."""

import json
import math
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import ktap
from elf_file import readelf_id
from guest_cli import (Case, Recorder, Recording, cgroup, needs_two_cpus, note, only, perfledger,
                       record, run, select, wait_until, words)

EVERY_FAULT = ["--sample-event", "page-faults:u", "-c", 1]
BURN = Path(shutil.which("pl-burn"))
CPU1 = Path("/sys/devices/system/cpu/cpu1/online")


def build(path, letter, build_id):
    """Copies pl-burn with a new build id, and with touch_pages renamed after the letter."""
    image = BURN.read_bytes().replace(b"touch_pages\0", f"touch_page{letter}\0".encode())
    if letter == "N":
        image = image.replace(b"\3\0\0\0GNU\0" + build_id, b"\0\0\0\0GNU\0" + build_id)
    Path(path).write_bytes(image.replace(build_id, letter.encode() * len(build_id)))
    os.chmod(path, 0o755)


def named(recording, prefix="touch_"):
    return dict(recording.sql("SELECT symbol, sum(samples) FROM profile WHERE symbol GLOB ? "
                              "GROUP BY symbol", prefix + "*"))


class Burn(subprocess.Popen):
    """Runs pl-burn, which pauses at each "wait" step until go_on() is called."""

    def __init__(self, *steps):
        super().__init__(words([BURN, *steps]), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                         bufsize=0)
        self.stdout.readline()

    def go_on(self):
        self.stdin.write(b"\n")
        self.stdout.readline()


@ktap.kernels("6.12")
class Samples(Case):
    def test_binaries_that_are_gone_keep_their_symbols(self):
        build_id = bytes.fromhex(readelf_id(BURN))
        for letter in "ABCDMNUXY":
            build(letter, letter, build_id)
        # The rings hold every fault of the machine, so it does not matter how late they are read.
        with Recorder(*EVERY_FAULT, "--call-graph", "dwarf,1024", "--sample-buffer", "32M",
                      "-I", 100, "--", "sh") as recorder:
            def shell(script):
                recorder.process.stdin.write(script + "\n")
                recorder.process.stdin.flush()

            memfd = os.memfd_create("program")
            self.addCleanup(os.close, memfd)
            os.write(memfd, Path("M").read_bytes())
            shell(f"""rm M; /proc/{os.getpid()}/fd/{memfd} faults 101
                exec 9<D; rm D; /proc/self/fd/9 faults 102
                mv A app; ./app faults 103; mv B app; ./app faults 104
                mkdir mnt; unshare -m sh -c 'mount -t tmpfs none mnt; mv U mnt; mnt/U faults 105'
                ./N faults 106; rm N
                pl-burn borrow X 107 borrow Y 108 borrow X 2 fork jit touch_jit 110 faults 111""")
            wait_until(lambda: len(named(recorder)) == 10, "each program has been named")
            shell("cat C >app; ./app faults 112; rm app C X Y; exit")
            recorder.process.wait()

        rows = recorder.listing("report", "--by", "symbol")["rows"]
        self.assertEqual(
            {row["symbol"][6:]: (row["binary"], row["samples"]) for row in rows
             if row["symbol"].startswith("touch_")},
            {"pageM": ("memfd:program", 101), "pageD": ("D", 102), "pageA": ("app", 103),
             "pageB": ("app", 104), "pageU": ("U", 105), "pageN": ("N", 106), "pageX": ("X", 109),
             "pageY": ("Y", 108), "jit": ("[jit]", 110), "pages": ("pl-burn", 111),
             "pageC": ("app", 112)})
        row = only(rows, symbol="touch_pageU")
        self.assertEqual((row["build_id"], Path(row["source"]).name), ("55" * 20, "burn.c"))
        self.assertEqual([(each["symbol"], each["samples"]) for each in row["callers"]],
                         [("via_faults", 105)])
        self.assertEqual([only(rows, symbol="touch_pageN")["content_id"]],
                         [row["content_id"] for row in select(recorder.maps(), comm="N")
                          if not row["build_id"]])
        self.assertEqual(select(rows, why_unnamed="unmapped"), [])

    def test_a_cgroup_has_its_samples_with_no_controller_enabled(self):
        with cgroup("plain") as path:
            recording = record(*EVERY_FAULT, "--", "sh", "-c",
                               f"echo 0 >{path}/cgroup.procs; exec pl-burn faults 60")
        self.assertEqual(recording.sql("SELECT cgroup, sum(samples) FROM profile "
                                       "WHERE symbol = 'touch_pages' GROUP BY 1"), [("/plain", 60)])

    def test_a_process_that_enters_the_cgroup_is_named_from_its_first_sample(self):
        # perf reports a sample's cgroup only once some controller has been enabled.
        controllers = Path("/sys/fs/cgroup/cgroup.subtree_control")
        if not controllers.read_text().strip():
            controllers.write_text("+pids")
            controllers.write_text("-pids")
        with cgroup("sampled") as path, Burn("wait", "faults", 50, "cgroup", path, "faults", 200,
                                             "wait") as burn:
            with Recorder(*EVERY_FAULT, "-G", path) as recorder:
                burn.go_on()
        self.assertEqual(recorder.sql("SELECT cgroup, tid, sum(samples) FROM profile "
                                      "WHERE symbol = 'touch_pages' GROUP BY 1, 2"),
                         [("/sampled", burn.pid, 200)])

    def test_each_rotated_file_stands_alone(self):
        def parts():
            return sorted(self.directory.glob("run-*.db"))

        with Burn(*["wait", "faults", 100] * 3) as burn, subprocess.Popen(words(
                ["perfledger", "record", "-q", "-o", "run.db", *EVERY_FAULT, "-I", 100,
                 "--rotate", "0.3s", "-p", burn.pid])) as recorder:
            for _ in range(3):
                wanted = len(parts()) + 2
                wait_until(lambda: len(parts()) >= wanted, "it has rotated")
                burn.go_on()
        self.assertEqual(recorder.returncode, 0)
        alone = [named(Recording(part)).get("touch_pages", 0) for part in parts()]
        self.assertEqual(sum(alone), 300)
        self.assertLessEqual(max(alone), 100)
        whole = json.loads(perfledger("report", *parts(), "--by", "symbol", "--format", "json",
                                      "--strict").stdout)
        self.assertEqual(only(whole["rows"], symbol="touch_pages")["samples"], 300)

    def test_reading_a_ring_causes_no_faults(self):
        recording = record(*EVERY_FAULT, "-a", "-g", "--sample-buffer", "64M", "--",
                           BURN, "faults", 1000)
        [(faults,)] = recording.sql("SELECT total(samples) FROM profile "
                                    "WHERE comm = 'perfledger' AND binary GLOB '*/perfledger'")
        self.assertEqual(named(recording), {"touch_pages": 1000})
        self.assertLess(faults, 300)

    def test_lost_samples_are_counted(self):
        with Burn("wait", "faults", 3000, "wait") as burn:
            with Recorder(*EVERY_FAULT, "--sample-buffer", "4K", "-a") as recorder:
                recorder.process.send_signal(signal.SIGSTOP)
                burn.go_on()
                recorder.process.send_signal(signal.SIGCONT)
        report = recorder.listing("report", "--by", "symbol")
        kept, lost = report["profile"]["samples"], report["lost"]["samples"]
        [(faults,)] = recorder.sql("SELECT sum(raw) FROM balance "
                                   "WHERE kind = 'total' AND event = 'page-faults'")
        self.assertGreater(lost, 2500)
        # The count includes the kernel's faults, and starts before sampling does.
        self.assertWithin(3000, faults, kept + lost)
        self.assertIn(f"{lost} samples", recorder.stderr)

    @needs_two_cpus
    def test_a_cpu_that_comes_back_is_sampled(self):
        self.addCleanup(CPU1.write_text, "1")
        with Burn("wait", "cpu", 1, "faults", 100, "wait", "cpu", 1, "faults", 200) as burn:
            with Recorder(*EVERY_FAULT, "-I", 50, "-p", burn.pid) as recorder:
                burn.go_on()
                CPU1.write_text("0")
                CPU1.write_text("1")
                recorder.next_interval()
                burn.go_on()
                recorder.process.wait()
        self.assertEqual(named(recorder), {"touch_pages": 300})

    def test_stat_takes_the_options_of_perf_record(self):
        output = perfledger("stat", "-e", "page-faults", "-c", 1, "--call-graph", "fp",
                            "--format", "json", "--", BURN, "faults", 77)
        row = only(json.loads(output.stdout)["rows"], symbol="touch_pages")
        self.assertEqual((row["samples"], row["callers"][0]["symbol"]), (77, "via_faults"))

    def test_a_tracepoint_that_counts_an_amount_has_one_weighted_sample_for_each_hit(self):
        event = "sched:sched_stat_runtime"
        for rate in [], ["-F", 999], ["-c", 1000]:
            with self.subTest(rate):
                recording = record("-e", event, "-g", *rate, "--sample-buffer", "64M", "--",
                                   BURN, "alpha", 300)
                [(samples, period)] = recording.sql("SELECT sum(samples), sum(period) FROM profile")
                [(counted,)] = recording.sql("SELECT sum(raw) FROM thread_totals")
                note(f"{samples} samples stand for {period} ns, of {counted} ns counted")
                self.assertNothingLost(recording.report())
                self.assertGreater(period, 1000 * samples)
                self.assertAlmostEqual(period, counted, delta=counted / 10)
                self.assertEqual("weighted sample" in recording.result.stderr, bool(rate))

    def test_a_period_that_the_timer_would_stretch_is_refused(self):
        result = perfledger("record", "-e", "cpu-clock", "-c", 9999, "true", check=False)
        self.assertRegex(result.stderr, "more than once in 10000 ns")
        self.assertNotEqual(result.returncode, 0)

    def test_shares_agree_with_perf_on_the_same_run(self):
        ours = record("-F", 999, "-e", "cpu-clock:u", "--", "perf", "record", "-q", "-N", "-B",
                      "--no-bpf-event", "--synth=no", "-o", "perf.data", "-e", "cpu-clock:u",
                      "-F", 1103, "--", BURN, "alpha", 600, "beta", 200)
        report = ours.listing("report", "--by", "symbol", "--comm", "pl-burn")
        text = run("perf", "report", "-i", "perf.data", "--stdio", "--kallsyms", "/dev/null",
                   "-F", "sample,period,sym").stdout
        theirs = {name: (int(samples), int(period)) for samples, period, name
                  in re.findall(r"(\d+) +(\d+) +\[\.\] (burn_\w+)", text)}
        mine = {row["symbol"]: (row["samples"], row["period"]) for row in report["rows"]
                if row["symbol"].startswith("burn_")}
        shares, variance = [], 0
        for side in mine, theirs:
            samples, period = map(sum, zip(*side.values()))
            shares.append(side["burn_alpha"][1] / period)
            variance += 0.75 * 0.25 / samples
        note(f"burn_alpha against burn_beta: {shares[0]:.1%}, and {shares[1]:.1%} in perf")
        self.assertAlmostEqual(*shares, delta=5 * math.sqrt(variance))


class EveryKernel(Case):
    def test_the_default_event_gives_stacks_that_cross_into_the_kernel(self):
        ours = record("-g", "--", BURN, "alpha", 200, "kernel", 200)
        report = ours.listing("report", "--by", "symbol")
        has_pmu = ours.sql("SELECT 1 FROM balance WHERE event = 'cycles'")
        self.assertEqual(report["profile"]["event"], "cycles" if has_pmu else "cpu-clock")
        self.assertEqual(only(report["rows"], symbol="burn_alpha")["callers"][0]["symbol"],
                         "via_alpha")
        self.assertTrue(ours.sql("SELECT 1 FROM stacks WHERE binary = '[kernel]' "
                                 "AND symbol = 'vfs_read' AND build_id IS NOT NULL"))
