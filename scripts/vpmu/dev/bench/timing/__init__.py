# SPDX-License-Identifier: GPL-2.0-or-later
"""How well the timing model agrees with the host, and with llvm-mca."""
