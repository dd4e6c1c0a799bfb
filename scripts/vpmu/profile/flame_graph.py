# SPDX-License-Identifier: GPL-2.0-or-later
"""A flame graph, as one SVG file that needs no network."""

import shlex
import zlib
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

from .results import CallPath, Profile, printable

NAME = "flamegraph.svg"
DIFFERENTIAL_NAME = "flamegraph-diff.svg"

_SCRIPT = Path(__file__).with_suffix(".js")
_WIDTH = 1200
_MARGIN = 10
_TOP = 58
_ROW = 17
_LETTER = 7.3
_STYLE = ("text { font: 12px monospace; fill: #111; } "
          "g { cursor: pointer; } g:hover rect { stroke: #111; }")


class _Frame(NamedTuple):
    depth: int
    start: int
    name: str
    object: str
    path: CallPath
    before: CallPath | None


def _frames(root: CallPath, before: CallPath | None,
            event: int) -> Iterator[_Frame]:
    pending = [_Frame(0, 0, "all", "", root, before)]
    while pending:
        frame = pending.pop()
        yield frame
        start = frame.start
        for key, callee in sorted(frame.path.callees.items()):
            if callee.costs[event]:
                pending.append(_Frame(
                    frame.depth + 1, start, *key, callee,
                    frame.before.callees.get(key) if frame.before else None))
            start += callee.costs[event]


def _change(frame: _Frame, event: int) -> int:
    return frame.path.costs[event] - (frame.before.costs[event]
                                      if frame.before else 0)


def _colour_by_place(frame: _Frame, kernel_objects: set[str]) -> str:
    shade = zlib.crc32(frame.name.encode()) % 20
    if not frame.object:
        return "hsl(0,0%,82%)"
    hue = 195 if frame.object in kernel_objects else 22
    return f"hsl({hue + shade},80%,{64 + shade // 2}%)"


def _colour_by_change(change: int, largest: int) -> str:
    return (f"hsl({0 if change > 0 else 215},{85 if change else 0}%,"
            f"{92 - 32 * abs(change) // largest}%)")


def _box(frame: _Frame, event: int, total: int, y: int, colour: str,
         note: str) -> str:
    cost = frame.path.costs[event]
    scale = (_WIDTH - 2 * _MARGIN) / total
    x, width = _MARGIN + frame.start * scale, cost * scale
    room = int((width - 6) / _LETTER)
    label = (frame.name if len(frame.name) <= room else
             frame.name[:room - 1] + "…" if room > 2 else "")
    place = f" in {frame.object}" if frame.object else ""
    return (
        f'<g data-name="{escape(frame.name)}" data-start="{frame.start}" '
        f'data-cost="{cost}"><title>{escape(frame.name + place)}: {cost:,} '
        f'({cost / total:.2%}){note}</title><rect x="{x:.2f}" y="{y}" '
        f'width="{width:.2f}" height="{_ROW - 1}" fill="{colour}"/>'
        f'<text x="{x + 3:.2f}" y="{y + 12}">{escape(label)}</text></g>')


def text_of(profile: Profile, event_name: str,
            baseline: Profile | None = None) -> str:
    event = profile.events.index(event_name)
    return drawn(profile.root, shlex.join(profile.setting["command"]),
                 "modelled cycles" if event else "instructions",
                 {function.object for function in profile.functions
                  if function.in_kernel},
                 event, baseline.root if baseline else None)


def drawn(root: CallPath, title: str, unit: str, kernel_objects: set[str],
          event: int = 0, baseline: CallPath | None = None) -> str:
    """With a baseline, the colours show what has changed."""
    frames = list(_frames(root, baseline, event))
    total = max(root.costs[event], 1)
    largest = max(1, *(abs(_change(frame, event)) for frame in frames))
    boxes = [
        _box(frame, event, total, _TOP + frame.depth * _ROW,
             *((_colour_by_change(_change(frame, event), largest),
                f", {_change(frame, event):+,}") if baseline else
               (_colour_by_place(frame, kernel_objects), "")))
        for frame in frames]

    height = _TOP + _MARGIN + _ROW * (1 + max(each.depth for each in frames))
    title = escape(printable(title)[:110])
    key = ("Red has grown, and blue has shrunk." if baseline
           else "The kernel is blue.")
    unit = escape(printable(unit))
    return "\n".join([
        '<svg xmlns="http://www.w3.org/2000/svg" '
        f'width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" data-margin="{_MARGIN}" '
        f'data-letter="{_LETTER}">', f"<style>{_STYLE}</style>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{_MARGIN}" y="22" style="font-size:16px">{title}</text>',
        f'<text x="{_MARGIN}" y="44">Widths are {unit}. {key} Click to zoom; '
        'press / to search.</text>',
        f'<text id="found" x="{_WIDTH - _MARGIN}" y="44" text-anchor="end"/>',
        *boxes, f"<script>{escape(_SCRIPT.read_text(), False)}</script>",
        "</svg>", ""])
