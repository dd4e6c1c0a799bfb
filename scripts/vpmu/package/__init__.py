# SPDX-License-Identifier: GPL-2.0-or-later
"""The tarball: an installed copy that needs only glibc of its host."""
