# SPDX-License-Identifier: GPL-2.0-or-later
"""The names that the guest's perf has for events."""
