# SPDX-License-Identifier: GPL-2.0-or-later
"""The guests' kernels and disks."""
