# SPDX-License-Identifier: GPL-2.0
# Kernels: arm64-pauth
"""The unwinder gives no wrong frame at any instruction, with return addresses signed."""

import unittest

from shadow_stack import ShadowStackCases


class SingleStep(ShadowStackCases, unittest.TestCase):
    tool = "pl-single-step"

    def step_fixture(self, name, **options):
        totals = super().step_fixture(name, **options)
        self.assertGreater(totals["signed_returns"], 100)
