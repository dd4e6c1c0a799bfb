# SPDX-License-Identifier: GPL-2.0-or-later
"""The host's folders, as a guest gets them."""
