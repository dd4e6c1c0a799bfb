# SPDX-License-Identifier: GPL-2.0-or-later
"""From the options of scripts/record to those of a session."""

import argparse
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..util.report import Error
from .monitor import Monitor
from .symbols import Image, KernelSymbols, read_kallsyms

_DEFAULT_FREQUENCY = 999
# It holds a little over a million branches of a kernel's.
_FLIGHT_BYTES = {"x86_64": 1 << 20}
_FLIGHT_BYTES_ELSEWHERE = 4 << 20
# A comma between the slashes of an event's terms does not end the event.
_EVENT = re.compile(r"(?:[^,/]|/[^/]*/|/)+")
_TRACE = re.compile(r"(intel_pt|cs_etm)//")


def _positive(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text) or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is no positive number")
    return int(text)


def _size(text: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,12})([KMG]?)", text.upper())):
        raise argparse.ArgumentTypeError(f"'{text}' is no size; try 16M")
    return int(found[1]) << 10 * " KMG".index(found[2] or " ")


def _cpus(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,4}(-\d{1,4})?(,\d{1,4}(-\d{1,4})?)*", text):
        raise argparse.ArgumentTypeError(f"'{text}' is no list such as 0,2-3")
    spans = [part.split("-") for part in text.split(",")]
    return sorted({cpu for span in spans
                   for cpu in range(int(span[0]), int(span[-1]) + 1)})


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what to record")
    add = group.add_argument
    add("-e", "--event", metavar="EVENT,...", action="append", default=[],
        help="default: cycles, or cpu-clock where there are none; the flame "
        "graph is of the first")
    pace = group.add_mutually_exclusive_group().add_argument
    pace("-c", "--count", metavar="N", type=_positive,
         help="events between two samples")
    pace("-F", "--freq", metavar="HZ", type=_positive,
         help=f"samples in a second (default: {_DEFAULT_FREQUENCY})")
    add("-g", "--call-graph", action="store_true",
        help="give each sample its callers")
    add("-b", "--branch-any", action="store_true",
        help="give each sample the last branches")
    add("-C", "--cpu", metavar="LIST", type=_cpus, help="default: all vCPUs")
    add("--trace", action="store_true",
        help="record every branch, as Intel PT or ETE")
    add("--overwrite", action="store_true",
        help="a flight recorder: keep the newest, and stop on a crash")
    add("--buffer-size", metavar="SIZE", type=_size,
        help="of each vCPU's ring")
    add = parser.add_argument_group(
        "names", "Those of Linux are found in the guest's memory."
        ).add_argument
    add("-s", "--symbols", "-k", "--vmlinux", "--kallsyms", action="append",
        metavar="FILE[@ADDRESS]", default=[],
        help="a program, firmware or vmlinux as an ELF file, or a copy of "
        "/proc/kallsyms; ADDRESS is added to an ELF file's own")


def _default_event(monitor: Monitor) -> str:
    [cycles] = monitor.execute("query-vpmu-events", {"names": ["cycles"]})
    return "cpu-clock" if cycles["quality"] == "unsupported" else "cycles"


def session_options(options: argparse.Namespace,
                    monitor: Monitor) -> dict[str, Any]:
    asked = [name for text in options.event for name in _EVENT.findall(text)]
    names = [name for name in asked if not _TRACE.fullmatch(name)]
    traces = options.trace or names != asked
    if not names and (not traces or options.count or options.freq or
                      options.call_graph or options.branch_any or options.top):
        names = [_default_event(monitor)]
    pace = ({"period": options.count} if options.count
            else {"frequency": options.freq or _DEFAULT_FREQUENCY})
    wanted = {
        "events": [{"name": name, **pace} for name in names],
        "x-tasks": bool(names), "call-graph": options.call_graph,
        "branch-stack": options.branch_any, "cpus": options.cpu,
        "trace": traces, "overwrite": options.overwrite,
        "stop-on-crash": options.overwrite,
        "buffer-size": options.buffer_size or (
            traces and options.overwrite and _FLIGHT_BYTES.get(
                monitor.execute("query-vpmu")["arch"],
                _FLIGHT_BYTES_ELSEWHERE))}
    return {name: value for name, value in wanted.items() if value}


def is_user_only(wanted: Mapping[str, Any]) -> bool:
    return "trace" not in wanted and all(
        re.search(r"[:/]u$", event["name"]) for event in wanted["events"])


def unit_of(wanted: Mapping[str, Any]) -> str:
    name: str = wanted["events"][0]["name"] if "events" in wanted else ""
    return "nanoseconds" if name.startswith("cpu-clock") else name


class GivenSymbols:
    def __init__(self, options: argparse.Namespace) -> None:
        self.kernel: KernelSymbols | None = None
        self.images: list[Image] = []
        for text in options.symbols:
            found = re.fullmatch(r"(.+)@(0x[0-9a-fA-F]{1,16})", text, re.S)
            path = Path(found[1] if found else text)
            if not path.is_file():
                raise Error(f"cannot take symbols from {path}: it is no file")
            with open(path, "rb") as file:
                is_elf = file.read(4) == b"\x7fELF"
            if is_elf:
                self._add(Image(path, int(found[2], 16) if found else None))
            else:
                self.kernel = read_kallsyms(path)

    def _add(self, image: Image) -> None:
        if kernel := image.as_kernel():
            self.kernel = kernel
        else:
            self.images.append(image)
