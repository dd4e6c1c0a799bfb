# SPDX-License-Identifier: GPL-2.0-or-later
"""The linters and test suites of scripts/test."""
