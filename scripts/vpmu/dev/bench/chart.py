# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual's chart of the overhead, drawn from the tables beside it."""

import math
from collections.abc import Iterator

from ...arch import ARCHES
from ...util import paths
from ...util.report import Error
from . import svg
from .svg import text

PAGE = paths.ROOT / "docs/performance.rst"
CHART = paths.ROOT / "docs/overhead.svg"

_WIDTH, _LEFT, _RIGHT, _LINE, _GAP = 700, 230, 660, 20, 14
_TICKS = (1, 1.5, 2, 3, 5, 10, 20, 50)
_LEGEND = ("Run time over that with no device. Bar: geometric mean. "
           "Dots: workloads.")


def _x(ratio: float) -> int:
    return round(_LEFT + (_RIGHT - _LEFT) * math.log(ratio, _TICKS[-1]))


def _row(y: int, cells: list[str]) -> Iterator[str]:
    case, *workloads, mean = cells
    yield text(_LEFT - _GAP - 4, y, case, ' text-anchor="end"')
    yield (f'<path d="M{_LEFT} {y}H{_x(float(mean))}" stroke="#9cc3e6" '
           'stroke-width="12"/>')
    for ratio in filter(None, workloads):
        # Further left are the names.
        if (x := _x(float(ratio))) >= _LEFT - _GAP:
            yield f'<circle cx="{x}" cy="{y}" r="2.5"/>'


def draw() -> str:
    shapes, y = [text(10, _LINE, _LEGEND)], _LINE
    for title, rows in svg.tables(PAGE).items():
        if title not in ARCHES:
            continue
        y += 2 * _LINE
        shapes.append(text(10, y, title, ' font-weight="bold"'))
        for tick in _TICKS:
            shapes += [text(_x(tick), y, str(tick), ' text-anchor="middle"'),
                       f'<path d="M{_x(tick)} {y + _LINE // 2}'
                       f'v{len(rows) * _LINE}" stroke="#ddd"/>']
        for cells in rows:
            y += _LINE
            shapes += _row(y, cells)
    if y == _LINE:
        raise Error(f"{PAGE} has no table that is named after an architecture")
    return svg.picture(_WIDTH, y + _LINE, shapes)
