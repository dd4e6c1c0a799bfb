# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual's chart of the overhead, drawn from the tables beside it."""

import math
from collections.abc import Iterator
from html import escape
from xml.etree import ElementTree

from ...arch import ARCHES
from ...util import paths, process
from ...util.report import Error

PAGE = paths.ROOT / "docs/performance.rst"
CHART = paths.ROOT / "docs/overhead.svg"

_WIDTH, _LEFT, _RIGHT, _LINE, _GAP = 700, 230, 660, 20, 14
_TICKS = (1, 1.5, 2, 3, 5, 10, 20, 50)
_LEGEND = ("Run time over that with no device. Bar: geometric mean. "
           "Dots: workloads.")


def _tables() -> Iterator[tuple[str, list[list[str]]]]:
    """Those that are named after an architecture, without their heads."""
    page = ElementTree.fromstring(process.capture(
        [paths.PYTHON, "-m", "docutils", "--writer=xml", PAGE],
        f"cannot read {PAGE}"))
    for table in page.iter("table"):
        if (title := table.findtext("title", "")) in ARCHES:
            yield title, [["".join(cell.itertext()).strip() for cell in row]
                          for row in table.iterfind(".//tbody/row")]


def _x(ratio: float) -> int:
    return round(_LEFT + (_RIGHT - _LEFT) * math.log(ratio, _TICKS[-1]))


def _text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y + 4}"{style}>{escape(words)}</text>'


def _row(y: int, cells: list[str]) -> Iterator[str]:
    case, *workloads, mean = cells
    yield _text(_LEFT - _GAP - 4, y, case, ' text-anchor="end"')
    yield (f'<path d="M{_LEFT} {y}H{_x(float(mean))}" stroke="#9cc3e6" '
           'stroke-width="12"/>')
    for ratio in filter(None, workloads):
        # Further left are the names.
        if (x := _x(float(ratio))) >= _LEFT - _GAP:
            yield f'<circle cx="{x}" cy="{y}" r="2.5"/>'


def draw() -> str:
    shapes, y = [_text(10, _LINE, _LEGEND)], _LINE
    for title, rows in _tables():
        y += 2 * _LINE
        shapes.append(_text(10, y, title, ' font-weight="bold"'))
        for tick in _TICKS:
            shapes += [_text(_x(tick), y, str(tick), ' text-anchor="middle"'),
                       f'<path d="M{_x(tick)} {y + _LINE // 2}'
                       f'v{len(rows) * _LINE}" stroke="#ddd"/>']
        for cells in rows:
            y += _LINE
            shapes += _row(y, cells)
    if y == _LINE:
        raise Error(f"{PAGE} has no table that is named after an architecture")
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" '
        f'height="{y + _LINE}" font-family="sans-serif" font-size="12">',
        "<!-- SPDX-License-Identifier: GPL-2.0-or-later -->",
        '<rect width="100%" height="100%" fill="white"/>', *shapes,
        "</svg>", ""])
