# SPDX-License-Identifier: GPL-2.0-or-later
"""The measurements of scripts/bench."""
