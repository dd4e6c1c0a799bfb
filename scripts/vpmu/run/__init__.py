# SPDX-License-Identifier: GPL-2.0-or-later
"""Running one guest, behind vpmu.guest."""
