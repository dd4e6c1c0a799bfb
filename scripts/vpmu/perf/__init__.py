# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/perf: the guest's perf on the host, for what guests leave."""
