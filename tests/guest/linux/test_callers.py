# SPDX-License-Identifier: GPL-2.0-or-later
"""A session's stacks, against a known program and the guest's own perf."""

from collections import defaultdict
from itertools import takewhile
from pathlib import Path

import pytest
from machines import ARM_MAX, ROME, SAPPHIRE, on
from operated_guest import OperatedGuest
from support import host_perf
from support.programs import compile_c
from vpmu.arch import AARCH64
from vpmu.record.symbols import Image, Table, read_kallsyms

SOURCE = Path(__file__).with_name("callers.c")
PROGRAM = {
    "in_plain": "inner plain main",
    "in_handler": "handler signalled main",
    "after_signal": "signalled main",
    "after_jump": "catcher main",
    "in_coroutine": "coroutine",
    "after_coroutine": "resumer main",
    "in_thread": "thread",
    "in_child": "take_turns forker main",
    "in_parent": "take_turns forker main",
}
OWN = {*PROGRAM, *" ".join(PROGRAM.values()).split(), "system_calls"}
# A small negative number is no address in the kernel.
_JUNK = (1 << 64) - (1 << 20)
# Without mitigations, no switch makes calls that never return.
MACHINES = [SAPPHIRE.but("mitigated-smp", vcpus=2, kernel_args=(
                "mitigations=auto", "pti=on", "spectre_v2=retpoline")),
            ARM_MAX.but("isolated-smp", vcpus=2, kernel_args=("kpti=1",)),
            ROME]


def chains_in(text):
    return [tuple(int(address, 16) for address in sample.split())
            for sample in text.split("\n\n") if sample.strip()]


def kernel_part(chain):
    """Without frame pointers, Linux goes on into any junk in user mode."""
    return tuple(takewhile(lambda address: 1 << 63 < address < _JUNK, chain))


class Recording:
    def __init__(self, machine, folder, flag):
        program = compile_c(machine.arch, folder / "callers", "-static", flag,
                            "-fno-optimize-sibling-calls", "-pthread", SOURCE)
        guest = OperatedGuest(machine, folder)
        try:
            path = guest.install(program)
            guest.run(f"cat /proc/kallsyms >{folder}/kallsyms")
            # The guest's perf takes long to start, so this runs under it.
            guest.run("mkfifo go done written; (perf record -g -c 50021 "
                      "-e instructions sh -c 'echo >done; read _ <go; "
                      f"{path}; echo >done'; echo >written) >/dev/null 2>&1 & "
                      "read _ <done")
            guest.start_session("s", {"name": "instructions", "period": 1009},
                                file=str(folder / "s.data"), **{
                                    "call-graph": True,
                                    "buffer-size": 64 << 20})
            guest.run("echo >go; read _ <done")
            guest.stop_session("s")
            self.guests = chains_in(guest.run(
                "read _ <written; perf script --comms callers -F ip "
                "2>/dev/null"))
        finally:
            guest.close()
        self.ours = set(chains_in(host_perf.perf(
            "script", "-i", folder / "s.data", "-F", "ip")))
        self._table = Table([*Image(program).table,
                             *read_kallsyms(folder / "kallsyms").functions])

    def names(self, chain):
        return [found.name if (found := self._table.at(address)) else "?"
                for address in chain]


def check_program(recording, arch):
    found = defaultdict(set)
    for names in map(recording.names, recording.ours):
        if names[0] in PROGRAM:
            found[names[0]].add(" ".join(name for name in names[1:]
                                         if name in OWN))
            assert names[-1] in ("_start", "coroutine", "thread_start",
                                 "clone3", "__clone3", "__clone", "clone")
    if arch is AARCH64:
        # glibc switches by a jump there, so a resumer can pass for a caller.
        found["in_coroutine"].discard("coroutine resumer main")
    assert found == {leaf: {callers} for leaf, callers in PROGRAM.items()}


def check_kernel(recording):
    """Under a system call, a switch and an interrupt lies the right task."""
    found = defaultdict(set)
    for names in map(recording.names, recording.ours):
        own = tuple(name for name in names if name in OWN)
        if any(name.endswith("_sys_getppid") for name in names) and own:
            found["call"].add(own)
        if names[0].startswith("finish_task_switch") and "pipe_read" in names:
            found["switch"].add(own)
        if "hrtimer_interrupt" in names and own[:1] == ("in_plain",):
            found["interrupt"].add(own)
    assert found["call"] == {("system_calls", "main")}
    assert found["switch"] - {()} == {("take_turns", "forker", "main")}
    assert found["interrupt"] <= {("in_plain", "inner", "plain", "main")}
    assert any("hrtimer_interrupt" in names and names[-1] == "_start"
               for names in map(recording.names, recording.ours))


def agreement(recording):
    """The share of the guest's stacks in the kernel that we have seen too.

    Frame pointers skip the caller of a function that has no record yet.
    """
    ours = {kernel_part(chain)[skipped:] for chain in recording.ours
            for skipped in (1, 2)}
    guests = [kernel_part(chain)[1:] for chain in recording.guests
              if len(kernel_part(chain)) > 1]
    assert len(guests) > 100
    return sum(chain in ours for chain in guests) / len(guests)


@on(*MACHINES, always=MACHINES[:2])
@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", pytest.param(
    "-fno-omit-frame-pointer", marks=pytest.mark.extended)])
def test_stacks(machine, tmp_path, flag):
    recording = Recording(machine, tmp_path, flag)
    check_program(recording, machine.arch)
    check_kernel(recording)
    share = agreement(recording)
    print(f"{share:.1%} of the guest's stacks in the kernel are ours too")
    # The rest are rare paths, which the one has sampled and the other not.
    assert share > 0.85
    if flag == "-fno-omit-frame-pointer":
        # On x86, a leaf with no frame record hides its caller from the guest.
        guests = {" ".join(name for name in names[1:] if name in OWN)
                  for names in map(recording.names, recording.guests)
                  if names[0] == "in_plain"}
        assert guests and guests <= {PROGRAM["in_plain"], "plain main"}
