# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/profile: exact counts for each function of a command.

hw/vpmu/profile does all that happens for each block or call, and knows no
name. This side tells it where functions begin, and writes the results.
"""
