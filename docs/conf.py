# SPDX-License-Identifier: GPL-2.0-or-later
"""Sphinx's settings. scripts/manual adds those that lead to QEMU's tree."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "sphinx"))

project = "vpmu"
extensions = ["page_links", "own_schema"]
highlight_language = "none"
# Quotes and dashes stay as they must be typed.
smartquotes = False

html_theme = "sphinx_rtd_theme"
html_copy_source = False
html_show_copyright = False
html_static_path = ["sphinx/wrap-tables.css"]
html_css_files = ["wrap-tables.css"]
