# SPDX-License-Identifier: GPL-2.0-or-later
"""Measuring the timing model's parameters on the host."""
