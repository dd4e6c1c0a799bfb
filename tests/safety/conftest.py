# SPDX-License-Identifier: GPL-2.0-or-later
"""Lets pytest explain the assertions in this suite's helpers."""

import pytest

pytest.register_assert_rewrite("machines", "streams", "traffic")
