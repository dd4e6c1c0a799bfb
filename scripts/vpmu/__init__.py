# SPDX-License-Identifier: GPL-2.0-or-later
"""The code behind the commands in scripts/."""
