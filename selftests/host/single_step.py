# SPDX-License-Identifier: GPL-2.0
"""The unwinder gives no wrong frame at any instruction of the fixtures and of real programs."""

import unittest

from shadow_stack import ShadowStackCases


class SingleStep(ShadowStackCases, unittest.TestCase):
    def test_unoptimized_code(self):
        self.step_fixture("unoptimized")

    def test_gzip(self):
        self.step("gzip", "-c", __file__)
