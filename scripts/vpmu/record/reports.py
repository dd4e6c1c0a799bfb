# SPDX-License-Identifier: GPL-2.0-or-later
"""What scripts/record leaves beside a perf.data, and shows as it runs."""

import os
import re
import shutil
import subprocess
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..perf import symbols
from ..profile import flame_graph
from ..profile.objects import KERNEL
from ..profile.results import CallPath, printable
from ..util import files, paths
from ..util.report import Error
from .naming import UNKNOWN, Namer, shown_names
from .perf_file import Stack
from .symbols import Function

MOST_BRANCHES = 1_000_000

# A path with less than one part in so many is too narrow to be drawn.
_RESOLUTION = 5000
_ADDRESS_SPACE = re.compile(r"0x[0-9a-f]+")
_BRANCH = re.compile(r"\[(\d+)\] +(.*?) +([0-9a-f]+) => +([0-9a-f]+)")

Weights = Mapping[Stack, int]


def _root_name(stack: Stack) -> str:
    """A kernel that runs with no task known may borrow any address space."""
    if not _ADDRESS_SPACE.fullmatch(stack.task.name):
        return printable(stack.task.name)
    return f"[address space {stack.task.name}]" if stack.user else "[guest]"


def _prune(root: CallPath) -> None:
    pending = [root]
    while pending:
        path = pending.pop()
        path.callees = {key: callee for key, callee in path.callees.items()
                        if callee.costs[0] > root.costs[0] // _RESOLUTION}
        pending += path.callees.values()


def flame_graph_of(weights: Weights, namer: Namer, title: str,
                   unit: str) -> str:
    named = {stack: namer.functions_of(stack) for stack in weights}
    shown = shown_names(each.name for functions in named.values()
                        for each in functions)
    root = CallPath([sum(weights.values())])
    for stack, functions in named.items():
        path = root
        for key in [(_root_name(stack), ""),
                    *((shown[each.name], printable(each.object))
                      for each in reversed(functions))]:
            path = path.callees.setdefault(key, CallPath([0]))
            path.costs = [path.costs[0] + weights[stack]]
    _prune(root)
    return flame_graph.drawn(root, title, unit, {KERNEL, *(
        printable(each.object) for each in namer.kernel)})


def table_of(weights: Weights, namer: Namer, rows: int) -> str:
    """The functions that have had the most themselves."""
    own: Counter[tuple[str, str, str]] = Counter()
    for stack, weight in weights.items():
        for leaf in namer.functions_of(stack)[:1]:
            own[_root_name(stack), leaf.object, leaf.name] += weight
    most = own.most_common(rows)
    shown = shown_names(name for (_, _, name), _ in most)
    total = sum(own.values()) or 1
    width = shutil.get_terminal_size().columns
    return "\n".join(line[:width] for line in [
        f"{'Share':>7}  {'Task':16}  {'Object':16}  Function",
        *(f"{weight / total:7.2%}  {task:16}  {printable(place):16}  "
          f"{shown[name]}" for (task, place, name), weight in most)])


def _plain(function: Function) -> str:
    return printable(function.name).replace(" ", "_")


def keep_symbols(profile: Path, weights: Weights, namer: Namer) -> Path | None:
    """Write what perf needs for names. Return the kernel's list, if any.

    perf would drop the symbols of a module that the file does not map, so the
    list has all as the kernel's own.
    """
    folder = symbols.folder_of(profile)
    folder.mkdir(parents=True, exist_ok=True)
    (folder.parent / ".gitignore").write_text("*\n")
    kernel = list(namer.kernel)
    for image in namer.images:
        if image.moved_by is not None:
            kernel += [each._replace(address=each.address + image.moved_by)
                       for each in image.table]
    of_process: dict[int, set[Function]] = {}
    for stack in weights:
        of_process.setdefault(stack.task.pid, set()).update(
            each for each in namer.functions_of(stack._replace(kernel=()))
            if each.name != UNKNOWN)
    for pid, functions in of_process.items():
        if functions:
            files.write_if_changed(folder / f"perf-{pid}.map", "".join(
                f"{each.address:x} {each.size or 1:x} {_plain(each)}\n"
                for each in sorted(functions)).encode())
    if not kernel:
        return None
    listing = beside(profile, ".kallsyms")
    write_private(listing, "".join(f"{each.address:016x} T {_plain(each)}\n"
                                   for each in sorted(kernel)))
    files.link(folder / "kallsyms", os.path.relpath(listing, folder))
    return listing


def beside(profile: Path, suffix: str) -> Path:
    return profile.with_name(profile.name.removesuffix(".data") + suffix)


def write_private(path: Path, text: str) -> None:
    """As private as the perf.data: it tells where the guest's kernel lies."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600),
              "w") as file:
        file.write(text)


def last_branches(profile: Path, namer: Namer) -> Iterator[str]:
    """The end of a trace, as perf decodes it, with names."""
    def place(text: str) -> str:
        address = int(text, 16)
        found = namer.function_at(address)
        return (f"{_plain(found)}+{address - found.address:#x}" if found
                else hex(address))

    with subprocess.Popen(
            [paths.SCRIPTS / "perf", "script", "--force", "--itrace=be",
             "--fields=cpu,flags,ip,addr", f"--input={profile.absolute()}"],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
            errors="replace") as perf:
        lines = deque(perf.stdout or (), MOST_BRANCHES)
    if perf.returncode:
        raise Error(f"perf cannot decode {profile}")
    for line in lines:
        if found := _BRANCH.match(line.strip()):
            cpu, kind, source, target = found.groups()
            yield f"{int(cpu)} {kind:9} {place(source)} => {place(target)}\n"
        else:
            yield f"{line.strip()}\n"
