# SPDX-License-Identifier: GPL-2.0
"""Thousands of random stacks, repeated in files that number them differently, are summed right."""

import collections
import random

from host_cli import SAMPLED, RecordingCase


class ManyStacks(RecordingCase):
    def test_against_a_plain_count(self):
        rng = random.Random(1)
        stacks = [tuple(f"f{rng.randrange(30)}" for _ in range(rng.randint(1, 9)))
                  for _ in range(1500)]
        counts = collections.Counter()
        for part in 1, 2, 3:
            b = self.builder(f"{part}.db", run_id="one", part=part, **SAMPLED)
            b.now += (part - 1) * 10**9
            b.cgroup(1, 0, "/")
            b.thread(1, "app")
            for stack in rng.choices(stacks, k=1500):
                b.samples(1, 1, stack, part)
                counts[stack] += part
            b.commit()
            b.close()

        own, total, callers = (collections.Counter() for _ in range(3))
        for stack, count in counts.items():
            own[stack[-1]] += count
            total.update(dict.fromkeys(stack, count))
            if len(stack) > 1:
                callers[stack[-2:]] += count
        rows = self.json("report", "1.db", "2.db", "3.db", "--by", "symbol")["rows"]
        self.assertEqual({row["symbol"]: (row["samples"], row["total_samples"]) for row in rows},
                         {name: (own[name], total[name]) for name in own})
        self.assertEqual({(caller["symbol"], row["symbol"]): caller["samples"]
                          for row in rows for caller in row["callers"]}, callers)
