# SPDX-License-Identifier: GPL-2.0-or-later
"""Files, processes and messages, for all the other packages."""
