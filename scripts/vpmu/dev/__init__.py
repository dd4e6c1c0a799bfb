# SPDX-License-Identifier: GPL-2.0-or-later
"""The tests and the benchmark, which no installed copy has."""
