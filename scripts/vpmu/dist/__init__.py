# SPDX-License-Identifier: GPL-2.0-or-later
"""What users receive: an installed copy, the tarball and the manual."""
