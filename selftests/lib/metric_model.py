# SPDX-License-Identifier: GPL-2.0
"""perf's metric language in Python, to check perfledger's against.

It shares no code or method with user/metrics: an expression is respelt as Python, and Python's own
parser gives the tree. None is "undefined".
"""

import ast
import functools
import json
import math
import operator
import os
import re
from pathlib import Path

ARCH = Path(os.environ["PERFLEDGER_LINUX_SRC"], "tools/perf/pmu-events/arch")
TOKEN = re.compile(r"\s*(?:(\d*\.?\d+(?:e-?\d+)?)(?![\w.])|(#?(?:\\.|[\w.:@?=])+)|(\S))",
                   re.ASCII)
WORDS = {"if", "else", "min", "max", "d_ratio", "source_count", "has_event", "strcmp_cpuid_str"}
SOFTWARE = re.compile(r"msr/|software/|tsc$|(cpu|task)-clock$")
# Python binds & | ^ tighter than < and >, and chains comparisons. Its shifts bind as perf's < and
# > do: looser than sums, tighter than & | ^, and from the left.
SIGNS = {"<": "<<", ">": ">>"}
OPERATORS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.Mod: lambda a, b: math.fmod(int(a), int(b)) if int(b) else None,
    ast.LShift: operator.lt, ast.RShift: operator.gt,
    ast.BitAnd: lambda a, b: bool(a and b), ast.BitOr: lambda a, b: bool(a or b),
    ast.BitXor: lambda a, b: bool(a) != bool(b),
}
FUNCTIONS = {"min": min, "max": max, "d_ratio": lambda a, b: a / b if b else 0}


@functools.cache
def parse(text):
    python = []
    for number, word, sign in TOKEN.findall(text):
        if word and word not in WORDS:
            word = repr(re.sub(r"\\", "", word).replace("@", "/"))
        python.append(repr(float(number)) if number else word or SIGNS.get(sign, sign))
    return ast.parse(" ".join(python), mode="eval").body


def entries(directory, standard=()):
    """The metrics of a directory, as they stand there, with those that only name a standard one."""
    return [entry for file in sorted(directory.glob("*.json"))
            for entry in json.loads(file.read_bytes()) if isinstance(entry, dict)
            if "MetricExpr" in entry or entry.get("ArchStdEvent") in standard]


def core_type(metric):
    return metric["Unit"] if metric.get("Unit", "").startswith("cpu_") else None


def label(metric):
    return "@".join(filter(None, [metric["MetricName"], core_type(metric)]))


class Metrics:
    def __init__(self, metrics):
        self.by_label = {label(metric).lower(): metric for metric in metrics}
        self.known_events = {}

    def __iter__(self):
        return iter(self.by_label.values())

    def resolve(self, user, name):
        """A metric, or else the name of an event."""
        metric = (self.by_label.get(f"{name}@{core_type(user)}".lower()) or
                  self.by_label.get(name.lower()))
        if metric and (metric is not user or name == metric["MetricName"]):
            return metric
        if core_type(user) and not re.search(r"[/:]|^(unc_.*|tsc|duration_time)$", name, re.I):
            return f"{core_type(user)}/{name}/".lower()
        return re.sub(r"^.*?(?=/R$|$)", lambda match: match[0].lower(), name)

    def counters(self, metric):
        """The events that need a hardware counter."""
        return {event for event in self.events(metric) if not SOFTWARE.match(event)}

    def events(self, metric, key="MetricExpr"):
        """Those of both sides of each condition, in lower case but for the modifier R."""
        if (label(metric), key) not in self.known_events:
            found = set()
            tree = parse(metric.get(key) or "0")
            questions = [node.args[0] for node in ast.walk(tree) if isinstance(node, ast.Call) and
                         node.func.id in ("has_event", "strcmp_cpuid_str", "source_count")]
            for node in ast.walk(tree):
                name = getattr(node, "value", None)
                if isinstance(name, str) and name[0] != "#" and node not in questions:
                    meant = self.resolve(metric, name)
                    found |= {meant} if isinstance(meant, str) else self.events(meant)
            self.known_events[label(metric), key] = found - {"duration_time"}
        return self.known_events[label(metric), key]


class Row:
    """Evaluates metrics on values for events, for "#literals" and for "cpuid PATTERN"."""

    def __init__(self, metrics, values):
        self.metrics, self.values, self.known = metrics, values, {}

    def unscaled(self, metric):
        if label(metric) not in self.known:
            self.known[label(metric)] = self.evaluate(metric, parse(metric["MetricExpr"]))
        return self.known[label(metric)]

    def value(self, metric):
        scale = re.match(r"[\d.]+(e-?\d+)?", metric.get("ScaleUnit") or "1", re.I)[0]
        return self.unscaled(metric) and self.unscaled(metric) * float(scale)

    def over_threshold(self, metric):
        return bool(self.evaluate(metric, parse(metric.get("MetricThreshold") or "0")))

    def name(self, user, name):
        meant = name.lower() if name[0] == "#" else self.metrics.resolve(user, name)
        return self.values[meant] if isinstance(meant, str) else self.unscaled(meant)

    def call(self, user, function, arguments):
        if function == "strcmp_cpuid_str":
            return self.values["cpuid " + arguments[0].value]
        if function in ("has_event", "source_count"):
            return 1
        values = [self.evaluate(user, argument) for argument in arguments]
        return None if None in values else FUNCTIONS[function](*values)

    def binary(self, op, a, b):
        if op is ast.BitOr and (a or b):
            return 1
        if op is ast.BitAnd and 0 in (a, b):
            return 0
        if None in (a, b) or (op is ast.Div and not b):
            return None
        result = OPERATORS[op](float(a), float(b))
        return float(result) if result is not None and math.isfinite(result) else None

    def evaluate(self, user, node):
        match node:
            case ast.Constant(value=str(name)):
                return self.name(user, name)
            case ast.Constant(value=number):
                return number
            case ast.UnaryOp(op=ast.USub()):
                return self.binary(ast.Sub, 0, self.evaluate(user, node.operand))
            case ast.BinOp():
                return self.binary(type(node.op), self.evaluate(user, node.left),
                                   self.evaluate(user, node.right))
            case ast.IfExp():
                test = self.evaluate(user, node.test)
                return None if test is None else self.evaluate(user,
                                                               node.body if test else node.orelse)
        return self.call(user, node.func.id, node.args)
