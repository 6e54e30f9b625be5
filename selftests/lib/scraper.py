# SPDX-License-Identifier: GPL-2.0
"""Runs record --listen on loopback, and scrapes it."""

import re
import socket
import subprocess
from urllib.parse import urlsplit

from guest_cli import FAULTS, PATIENCE, select, wait_until, words

LABEL = r'(\w+)="((?:[^"\\\n]|\\[n"\\])*)"'
SAMPLE = re.compile(rf"perfledger_(\w+)(?:\{{((?:{LABEL},?)*)\}})? ([\d.]+)")


def unescape(text):
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)


def parse(text):
    """Each sample is a dictionary of its labels, "name" and "value"."""
    samples = []
    for line in text.split("\n")[:-1]:
        if not line.startswith("#"):
            name, labels, *_, value = SAMPLE.fullmatch(line).groups()
            samples.append({key: unescape(text) for key, text in re.findall(LABEL, labels or "")}
                           | {"name": name, "value": float(value)})
    return samples


def value(samples, name, **labels):
    return sum(sample["value"] for sample in select(samples, name=name, **labels))


def faults(samples, **labels):
    return value(samples, "events_total", event=FAULTS, **labels)


class Listener(subprocess.Popen):
    def __init__(self, *arguments, where=0):
        super().__init__(words(["perfledger", "record", "--listen", where, *arguments]),
                         stderr=subprocess.PIPE, text=True)
        self.url = urlsplit(re.search(r"serving (\S+)", self.stderr.readline())[1])

    def __enter__(self):
        self.catch_up()
        return self

    def request(self, line):
        """Returns the status and the body."""
        with socket.create_connection((self.url.hostname, self.url.port), PATIENCE) as server:
            server.sendall(f"{line} HTTP/1.0\r\n\r\n".encode())
            head, _, body = server.makefile("rb").read().partition(b"\r\n\r\n")
        return int(head.split()[1]), body.decode()

    def scrape(self):
        return parse(self.request("GET /metrics")[1])

    def catch_up(self):
        """Returns a scrape that includes everything that happened before this call."""
        def progress():
            return value(self.scrape(), "elapsed_seconds_total")

        # The interval being written may have ended before the call, and so may a queued one.
        for _ in range(3):
            before = progress()
            wait_until(lambda: progress() > before, "an interval ends")
        return self.scrape()

    def __exit__(self, error, *rest):
        self.terminate()
        self.farewell = self.stderr.read()
        super().__exit__(error, *rest)
        if not error and self.returncode:
            raise AssertionError(f"record exited with {self.returncode}: {self.farewell}")
