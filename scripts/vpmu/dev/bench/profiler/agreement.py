# SPDX-License-Identifier: GPL-2.0-or-later
"""Does each function have the instructions and calls that Callgrind finds?

The two name functions differently, so they are matched by address. The C
library is left out: it picks its code by the CPU, and Valgrind shows another.
"""

import bisect
import re
from collections import Counter, defaultdict
from pathlib import Path, PurePath
from typing import Any

from ....util import process
from . import tools

_PROGRAMS = {
    "sqlite3 (C)": "sqlite3 -init orders.sql :memory: .quit",
    "cc1plus (C++)": "./cc1plus -quiet -O1 -o /dev/null sets.ii",
    "rg (Rust)": r"rg -j1 --no-mmap -ic '\b\w+_\w+\(self' text",
    "python3": "/usr/bin/python3 rank-words.py",
    "pipeline": "tr -cs a-z '\\n' <short-text | sort -S9M --parallel=1 "
                "| uniq -c | gzip",
}
_DEPENDS_ON_CPU = re.compile(r"lib[cm]\.so.*|ld-linux.*|\[.*|dash")
_OPTIONS = ("--dump-instr=yes", "--dump-line=no", "--compress-pos=no",
            "--compress-strings=no", "--separate-recs=1",
            # Python does more for an address above 4 GiB.
            "--aspace-minaddr=0x200000000")
# Callgrind counts each round of a rep. It leaves out a PLT entry that is
# jumped to, and takes one in .plt.got for a function.
_RULED = re.compile(r"^ +(\w+):\t(?:rep|(j\w+|call) +\w+ (<.*@plt>))", re.M)
_SHOWN = 3

# By the object's name and an address
_Counts = Counter[tuple[str, int]]


def _read_callgrind(path: Path, instructions: _Counts, calls: _Counts) -> None:
    place = callees = ""
    lines = iter(path.read_text(errors="replace").splitlines())
    for line in lines:
        if line.startswith("0x"):
            address, *count = line.split()
            instructions[place, int(address, 16)] += sum(map(int, count))
        elif line.startswith("ob="):
            place = PurePath(line[3:]).name
        elif line.startswith("cob="):
            callees = PurePath(line[4:]).name
        elif line.startswith("calls="):
            number, target = line.removeprefix("calls=").split()
            calls[callees or place, int(target, 16)] += int(number)
            callees = ""
            next(lines)


def _by_function(counts: _Counts, functions: list[Any]) -> _Counts:
    entries: dict[str, list[int]] = defaultdict(list)
    for place, entry in sorted(map(_key, functions)):
        entries[place].append(entry)
    sums: _Counts = Counter()
    for (place, address), count in counts.items():
        if index := bisect.bisect(entries[place], address):
            sums[place, entries[place][index - 1]] += count
    return sums


def _key(function: Any) -> tuple[str, int]:
    return function["object"], int(function["address"], 16)


def _counted_otherwise(functions: list[Any], has_run: _Counts) -> _Counts:
    """Where an instruction has run for which the two have other rules."""
    found: _Counts = Counter()
    for path in {function["path"] for function in functions}:
        code = process.capture(["objdump", "-d", "--no-show-raw-insn", path],
                               f"cannot disassemble {path}")
        odd_stubs = set(re.findall(r"^\w+ (<.*@plt>):", code.partition(
            "section .plt.got:")[2].partition("Disassembly")[0], re.M))
        for address, verb, target in _RULED.findall(code):
            key = PurePath(path).name, int(address, 16)
            if has_run[key] and (verb != "call" or target in odd_stubs):
                found[key] += 1
    return _by_function(found, functions)


def _print_row(name: str, functions: list[Any], folder: Path) -> None:
    by_address: _Counts = Counter()
    calls: _Counts = Counter()
    for path in (folder / "callgrind").iterdir():
        _read_callgrind(path, by_address, calls)
    own = _by_function(by_address, functions)
    ruled = _counted_otherwise(functions, by_address)
    gaps = [(gap, each) for each in functions
            if (gap := int(each["self"]["instructions"]) - own[_key(each)])]
    others = sorted(((gap, each["name"]) for gap, each in gaps
                     if not ruled[_key(each)]), key=lambda row: -abs(row[0]))
    # Callgrind sees no tail call to a function that has no symbol.
    named = [(each["calls"] - calls[_key(each)], each["name"])
             for each in functions if not each["name"].startswith("0x")]
    miscalled = sorted(filter(lambda row: row[0], named),
                       key=lambda row: -abs(int(row[0])))
    print(f"{name:<15}{len(functions):>10}{len(functions) - len(gaps):>7}"
          f"{len(gaps) - len(others):>9}{len(others):>7}"
          f"{sum(abs(gap) for gap, _ in others) / own.total():>11.4%}"
          f"{len(named):>7}{len(named) - len(miscalled):>12}")
    for rows, unit in ((others, "instructions"), (miscalled, "calls")):
        for gap, function in rows[:_SHOWN]:
            print(f"  {gap:>+12,} {unit} in {function[:50]}")


def print_table(folder: Path) -> None:
    print("Own instructions and calls, against Callgrind's",
          f"{'program':<15}{'functions':>10}{'same':>7}{'by rule':>9}"
          f"{'other':>7}{'their gap':>11}{'named':>7}{'same calls':>12}",
          sep="\n")
    for name, command in _PROGRAMS.items():
        _, profile = tools.vpmu(command, folder, "--no-timing", "--user")
        tools.callgrind(command, folder, *_OPTIONS)
        _print_row(name, [each for each in profile["functions"]
                          if not _DEPENDS_ON_CPU.fullmatch(each["object"])],
                   folder)
    print(flush=True)
