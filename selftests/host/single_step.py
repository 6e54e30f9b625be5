# SPDX-License-Identifier: GPL-2.0
"""The unwinder gives no wrong frame at any instruction of the fixtures and of real programs."""

import unittest

from shadow_stack import ShadowStackCases


class SingleStep(ShadowStackCases, unittest.TestCase):
    def test_optimized_code_with_lazy_binding(self):
        self.step_fixture("optimized")

    def test_a_table_in_debug_frame(self):
        self.step_fixture("debug-frame")

    def test_frame_pointers_without_tables(self):
        self.step_fixture("frame-pointers", complete=0.99)

    def test_unoptimized_code(self):
        self.step_fixture("unoptimized")

    def test_gzip(self):
        self.step("gzip", "-c", __file__)
