# SPDX-License-Identifier: GPL-2.0-or-later
"""Building the emulators."""
