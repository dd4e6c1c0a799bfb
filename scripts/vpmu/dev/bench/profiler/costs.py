# SPDX-License-Identifier: GPL-2.0-or-later
"""What a profile takes of time and memory."""

from pathlib import Path

from ..timing.workloads import HALVES
from . import tools

_ALL = {**HALVES["tuning"], **HALVES["held-out"]}
_PROGRAMS = {**{name: _ALL[name] for name in ("sqlite3", "lua", "perl")},
             "bzip2": "bzip2 -c text", "xz": "xz -T1 -c text"}
_GROWING = {
    "one process": "lua5.4 -e 'local function f(n) return n < 2 and n or "
                   "f(n - 1) + f(n - 2) end for i = 1, {} do f(22) end'",
    "many processes": "for i in $(seq {}); do seq 999 | sort | wc; done",
}
_LENGTHS = (20, 200)


def print_times(folder: Path) -> None:
    # The first run saves the boot.
    start_up, _ = min(tools.vpmu("true", folder, "--no-timing")
                      for _ in range(2))
    print("Seconds for instructions and calls, with CPU time in brackets",
          f"{'program':<10}{'G insns':>8}{'vpmu':>14}{'Callgrind':>14}"
          f"{'ratio':>14}", f"{'true':<18}{start_up.seconds:>8.1f}", sep="\n")
    for name, command in _PROGRAMS.items():
        ours, profile = tools.vpmu(command, folder, "--no-timing")
        theirs = tools.callgrind(command, folder)
        print(f"{name:<10}{profile['totals']['instructions'] / 1e9:>8.1f}" +
              "".join(f"{each.seconds:>7.1f} ({each.cpu_seconds:4.1f})"
                      for each in (ours, theirs)) +
              f"{ours.seconds / theirs.seconds:>7.2f} "
              f"({ours.cpu_seconds / theirs.cpu_seconds:.2f})", flush=True)
    tools.vpmu("true", folder)
    timed, _ = tools.vpmu(_PROGRAMS["sqlite3"], folder)
    print(f"sqlite3 with the timing model: {timed.seconds:.1f}", end="\n\n")


def print_memory(folder: Path) -> None:
    print("QEMU's peak memory, with the guest's",
          f"{'program':<16}{'G insns':>8}{'functions':>10}{'MiB':>8}",
          sep="\n")
    tools.vpmu("true", folder, "--no-timing")
    for name, command in _GROWING.items():
        for length in _LENGTHS:
            usage, profile = tools.vpmu(command.format(length), folder,
                                        "--no-timing")
            print(f"{name:<16}{profile['totals']['instructions'] / 1e9:>8.2f}"
                  f"{len(profile['functions']):>10}{usage.megabytes:>8.0f}",
                  flush=True)
    print()
