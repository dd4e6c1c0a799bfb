# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual's chart of modelled against real time, drawn from its table."""

import math
from collections.abc import Iterator

from ....util import paths
from .. import svg

PAGE = paths.ROOT / "docs/timing.rst"
CHART = paths.ROOT / "docs/accuracy.svg"

_TABLE = "Milliseconds in user mode"
# The table's columns that get a panel each.
_PANELS = {"Instructions": 2, "Valgrind's estimate": 3, "The timing model": 4}
_TICKS = (25, 50, 100, 200, 400)
_SIDE, _MARGIN, _TOP = 190, 45, 50
_MIDDLE = ' text-anchor="middle"'
_LEGEND = ("Milliseconds: real across, estimated up. The band is 20% each way."
           " Filled dots: programs that were held out from tuning.")


def _offset(milliseconds: float) -> int:
    share = math.log(milliseconds / _TICKS[0], _TICKS[-1] / _TICKS[0])
    return round(_SIDE * min(max(share, 0), 1))


def _frame(left: int, title: str) -> Iterator[str]:
    bottom, band = _TOP + _SIDE, _offset(1.2 * _TICKS[0])
    yield svg.text(left + _SIDE // 2, _TOP - 12, title,
                   f'{_MIDDLE} font-weight="bold"')
    yield (f'<path d="M{left} {bottom}v{-band}L{left + _SIDE - band} {_TOP}'
           f'h{band}v{band}L{left + band} {bottom}z" fill="#dcebf7"/>')
    for tick in _TICKS:
        x, y = left + _offset(tick), bottom - _offset(tick)
        yield (f'<path d="M{x} {_TOP}v{_SIDE}M{left} {y}h{_SIDE}" '
               'stroke="#ddd"/>')
        yield svg.text(x, bottom + 12, str(tick), _MIDDLE)
        yield svg.text(left - 5, y, str(tick), ' text-anchor="end"')


def draw() -> str:
    # The rows that sum up have no real time.
    rows = [row for row in svg.tables(PAGE)[_TABLE] if row[1]]
    shapes = [svg.text(10, 14, _LEGEND)]
    for number, (title, column) in enumerate(_PANELS.items()):
        left = _MARGIN + number * (_SIDE + _MARGIN)
        shapes += _frame(left, title)
        for row in rows:
            fill = "black" if row[0].endswith("(held out)") else "white"
            shapes.append(
                f'<circle cx="{left + _offset(float(row[1]))}" '
                f'cy="{_TOP + _SIDE - _offset(float(row[column]))}" r="3" '
                f'fill="{fill}" stroke="black"/>')
    return svg.picture(len(_PANELS) * (_SIDE + _MARGIN) + _MARGIN // 2,
                       _TOP + _SIDE + 30, shapes)
