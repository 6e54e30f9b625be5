# SPDX-License-Identifier: GPL-2.0
# Kernels: 6.12
"""Events and metrics of workloads whose true counts are known."""

import json
import os
from pathlib import Path

from guest_cli import (CLOCK, FAULTS, SWITCHES, Case, Recording, needs_two_cpus, note, only,
                       perfledger, record, run, steps)

WRITE, PRCTL = "syscalls:sys_enter_write", "syscalls:sys_enter_prctl"
DEVICES = "/sys/bus/event_source/devices"


def renames(name, times):
    """Returns steps that call prctl() the given number of times."""
    return f"name={name} " * times


class Metrics(Case):
    def test_each_thread_has_its_own(self):
        recording = record(f"--metric=per_call=page-faults / {PRCTL}", "--metric=cpus=#num_cpus",
                           "--metric=per_ms=page-faults / cpu_time / 1000",
                           "-e", f"{SWITCHES},sched:sched_switch", "--",
                           *steps("thread", renames("dense", 2), "touch=4000 end",
                                  "thread", renames("sparse", 5), "touch=500 spin=500 end"))
        dense, sparse = (only(recording.rows(), comm=comm) for comm in ("dense", "sparse"))
        note(f"dense: {dense['metrics']}, sparse: {sparse['metrics']}")
        for row, pages, calls in (dense, 4000, 2), (sparse, 500, 5):
            self.assertEqual(row["counts"][PRCTL], calls)
            self.assertWithin(pages / calls, (pages + 20) / calls, row["metrics"]["per_call"])
            self.assertWithin(pages, pages + 20, round(row["metrics"]["per_ms"] *
                                                       row["on_cpu_ns"] / 1e6))
            self.assertEqual(row["metrics"]["cpus"], os.sysconf("SC_NPROCESSORS_CONF"))
        self.assertWithin(0, 520 / 500, sparse["metrics"]["per_ms"])
        for row in recording.rows():
            self.assertEqual(row["counts"]["sched:sched_switch"], row["counts"][SWITCHES])

        later = recording.listing("report", "--by=comm", f"--metric=x={PRCTL} * #num_cpus_online")
        self.assertEqual(only(later["rows"], comm="sparse")["metrics"]["x"], 5 * os.cpu_count())

    def test_stat_counts_calls_and_modes(self):
        Path("m.json").write_text(json.dumps([{"MetricName": "w", "MetricExpr": WRITE,
                                               "ScaleUnit": "1e-3kcalls"}]))
        report = perfledger("stat", "--format=json", "--metrics-file=m.json", "-e",
                            "{faults:u,faults:k},faults,duration_time", "--", "dd", "if=/dev/zero",
                            "of=/dev/null", "ibs=1M", "count=1", "obs=512", "status=none")
        row = only(json.loads(report.stdout)["rows"], comm="dd")
        counts = row["counts"]
        note(f"2048 writes: {counts}")
        self.assertEqual((counts[WRITE], row["metrics"]["w"]), (2048, 2.048))
        # read() is the first to touch dd's buffer of 256 pages.
        self.assertGreaterEqual(counts["faults:k"], 255)
        self.assertEqual(counts["faults:u"] + counts["faults:k"], counts["faults"])
        self.assertGreater(row["metrics"]["duration_time"], 0)

    def test_misleading_events_get_a_warning(self):
        warnings = {"cpu-clock:u,task-clock:k": "'cpu-clock:u' and 1 more: a clock counts all time",
                    "cs:u": "'cs:u': it happens only in the kernel",
                    f"{PRCTL}:k": f"'{PRCTL}:k': u, k and h do not divide",
                    "faults:G": "'faults:G': only hardware events can count in guests alone",
                    "faults:I": "'faults:I': the kernel ignores I",
                    "{minor-faults,major-faults:D}": "'major-faults:D': D and e are ignored",
                    "sched:sched_waking,sched:sched_wakeup*": "and 2 more: it is charged to the",
                    "sched:sched_stat_wait": "'sched:sched_stat_wait': the delay is charged"}
        recording = record("-e", ",".join([CLOCK, FAULTS, PRCTL, *warnings]), "--",
                           *steps("thread name=work touch=300 spin=50 end"))
        for output in recording.result.stderr, perfledger("report", "run.db").stdout:
            self.assertEqual(output.count("warning: "), len(warnings), output)
            for warning in warnings.values():
                self.assertIn(warning, output)

        # Each warning about a modifier is true of this kernel.
        counts = only(recording.rows(), comm="work")["counts"]
        for clock in "cpu-clock:u", "task-clock:k":
            self.assertWithin(0.9, 1.1, counts[clock] / counts[CLOCK])
        self.assertEqual((counts["cs:u"], counts[f"{PRCTL}:k"], counts["faults:G"]),
                         (0, counts[PRCTL], counts[FAULTS]))

    def test_only_misleading_events_get_one_and_once(self):
        result = perfledger("stat", "-e", f"faults:u,cs:k,{{cs,faults}}:D,{PRCTL},cpu-clock:u",
                            "true")
        self.assertEqual(result.stderr, "")
        self.assertEqual(result.stdout.count("warning: "), 1)
        self.assertIn("warning: 'cpu-clock:u': ", result.stdout)

    @needs_two_cpus
    def test_a_term_limits_an_event_to_some_cpus(self):
        recording = record("-e", "faults,faults/cpu=1/", r"--metric=x=faults@cpu=0@", "--",
                           *steps("thread name=both cpu=0 touch=500 cpu=1 touch=300 end"))
        row = only(recording.rows(), comm="both")
        self.assertWithin(300, 320, row["counts"]["faults/cpu=1/"])
        self.assertEqual(row["metrics"]["x"] + row["counts"]["faults/cpu=1/"],
                         row["counts"]["faults"])

    def test_list_shows_what_works(self):
        rows = json.loads(perfledger("list", "--format=json", "hw", FAULTS, WRITE).stdout)["rows"]
        self.assertLessEqual({FAULTS, WRITE}, {row["name"] for row in rows if row["works"]})
        self.assertEqual("cycles" in {row["name"] for row in rows}, Path(DEVICES, "cpu").exists())

    @needs_two_cpus
    def test_an_event_is_opened_for_each_type_of_core(self):
        """No guest is hybrid, so sysfs says that two of the kernel's PMUs are types of core."""
        prctl = Path("/sys/kernel/tracing/events", *PRCTL.split(":"), "id").read_text()
        for name, kind, cpu, config in ("cpu_core", 1, 0, 2), ("cpu_atom", 2, 1, prctl):
            Path("pmus", name, "events").mkdir(parents=True)
            for file, text in ("type", kind), ("cpus", cpu), ("events/work", f"config={config}"):
                Path("pmus", name, file).write_text(str(text))

        run("unshare", "-m", "sh", "-c", f'mount --bind pmus {DEVICES} && exec "$@"', "sh",
            "perfledger", "record", "-o", "run.db", "-e", "work,cpu_core/work/", "--",
            *steps("cpu=0 thread", renames("big", 3), "touch=500 end",
                   "cpu=1 thread", renames("little", 7), "touch=300 end"))
        rows = Recording("run.db").rows()
        big = only(rows, comm="big")["counts"]
        self.assertWithin(500, 520, big["work"])
        self.assertWithin(500, 520, big["cpu_core/work/"])
        self.assertEqual(only(rows, comm="little")["counts"], {"work": 7, "cpu_core/work/": None})
