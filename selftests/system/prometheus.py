# SPDX-License-Identifier: GPL-2.0
"""Debian's Prometheus scrapes record --listen, on loopback."""

import json
import os
import subprocess
from pathlib import Path

from guest_cli import cgroup, run, steps, wait_until
from scraper import Listener
from system import SystemCase

PROMETHEUS = "127.0.0.1:19090"
# systemd starts a service through a program of its own, which runs in the service's cgroup.
EXECUTOR_FAULTS = 1000
CONFIGURATION = """
scrape_configs:
  - job_name: perfledger
    scrape_interval: 5s
    static_configs: [targets: ["%s"]]
"""


def query(expression):
    answer = run("curl", "-sf", f"http://{PROMETHEUS}/api/v1/query", "--data-urlencode",
                 f"query={expression}", check=False).stdout
    rows = json.loads(answer)["data"]["result"] if answer else []
    return [float(row["value"][1]) for row in rows]


class Prometheus(SystemCase):
    def test_scrape(self):
        run("insmod", "/mnt/work/clone/perfledger.ko")
        self.addCleanup(self.unload)
        container = "ab" * 32
        with Listener() as listener:
            Path("prometheus.yml").write_text(CONFIGURATION % listener.url.netloc)
            server = self.enterContext(subprocess.Popen(
                ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                 f"--web.listen-address={PROMETHEUS}", "--log.level=warn"]))
            self.addCleanup(server.terminate)

            self.run_service("known", 20000)
            for name in os.fsdecode(b'"}\\\xff\r'), f"docker-{container}.scope":
                with cgroup(name) as path:
                    run(*steps(), f"join={path}", "touch=7000")
            listener.catch_up()
            run("promtool", "check", "metrics", input=listener.request("GET /metrics")[1])

            for label, pages in (('unit="known.service"', 20000),
                                 (f'container_id="{container}"', 7000)):
                expression = f'sum(perfledger_events_total{{event="page-faults",{label}}})'
                wait_until(lambda: sum(query(expression)) >= pages, f"Prometheus has {expression}")
                print(f"# {expression} = {query(expression)}, of {pages} pages touched")
                self.assertWithin(pages, pages + EXECUTOR_FAULTS, query(expression)[0])
            self.assertEqual(query("up"), [1])
            self.assertEqual(query("sum(resets(perfledger_events_total[1h]))"), [0])
