# SPDX-License-Identifier: GPL-2.0-or-later
"""What the manual's charts share: tables from a page, and SVG."""

from collections.abc import Iterable
from html import escape
from pathlib import Path
from xml.etree import ElementTree

from ...util import paths, process


def tables(page: Path) -> dict[str, list[list[str]]]:
    """By their titles, and without their heads."""
    document = ElementTree.fromstring(process.capture(
        [paths.PYTHON, "-m", "docutils", "--writer=xml", page],
        f"cannot read {page}"))
    return {table.findtext("title", ""): [
        ["".join(cell.itertext()).strip() for cell in row]
        for row in table.iterfind(".//tbody/row")]
        for table in document.iter("table")}


def text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y + 4}"{style}>{escape(words)}</text>'


def picture(width: int, height: int, shapes: Iterable[str]) -> str:
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" '
        f'height="{height}" font-family="sans-serif" font-size="12">',
        "<!-- SPDX-License-Identifier: GPL-2.0-or-later -->",
        '<rect width="100%" height="100%" fill="white"/>', *shapes,
        "</svg>", ""])
