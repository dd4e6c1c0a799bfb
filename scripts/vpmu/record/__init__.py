# SPDX-License-Identifier: GPL-2.0-or-later
"""Profiling a virtual machine from outside, for scripts/record."""
