# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/check-host: trying each path to a host's counters and trace."""
