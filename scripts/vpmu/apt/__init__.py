# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's packages: fetching them, installing them, and their licences."""
