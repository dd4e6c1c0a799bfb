# SPDX-License-Identifier: GPL-2.0-or-later
"""The session option branch-stack, as Debian's perf reads the file."""

import functools
import re
import subprocess
import tempfile
from dataclasses import dataclass, replace

import pytest
from support import bare
from support.host_perf import perf, script
from support.programs import compile_c
from support.qmp import QmpError
from support.vm import INSTRUCTIONS, Vm
from vpmu.arch import X86_64

DEPTH = 32
ROUNDS = 20
# The instructions of one round of branch-path.S, and perf's name for each that
# is a taken branch. The way to the kernel and back has none.
ROUND = [
    ("branch_path", None), ("not_taken", None), ("cond", "COND"),
    ("jump", "UNCOND"), ("load_target", None), ("indirect_jump", "IND"),
    ("call", "CALL"), ("leaf", "RET"), ("load_callee", None),
    ("indirect_call", "IND_CALL"), ("leaf", "RET"), ("system_call", ""),
    ("handler", None), ("handler_return", ""), ("count", None),
    ("again", "COND")]
KERNEL = {"handler", "handler_return"}
EACH_INSTRUCTION = {"name": "instructions:u", "period": 1}
NEVER = 1 << 60


@dataclass(frozen=True)
class Branch:
    source: int
    target: int
    type: str
    cycles: int


@functools.cache
def offsets(arch):
    with tempfile.NamedTemporaryFile(suffix=".o") as file:
        compile_c(arch, file.name, "-c",
                  bare.folder_of(arch) / "branch-path.S")
        symbols = subprocess.check_output(
            [f"{arch.triplet}-nm", "--defined-only", file.name], text=True)
    return {name: int(offset, 16)
            for offset, _, name in map(str.split, symbols.splitlines())}


def known_samples(vm, with_kernel=False):
    """Each user instruction but the last, and the branches up to its own."""
    address = {name: vm.path_address + offset
               for name, offset in offsets(vm.arch).items()}
    path = (ROUND * ROUNDS)[:-1] + [("again", None), ("leave", None)]
    known, stack, cycles = [], [], 0
    for (name, type), (next_name, _) in zip(path, path[1:]):
        cycles += 1
        before = stack[:DEPTH]
        if type is not None and (with_kernel or
                                 not {name, next_name} & KERNEL):
            stack.insert(0, Branch(address[name], address[next_name], type,
                                   cycles))
            cycles = 0
        if name == "system_call" and vm.arch != X86_64:
            # SVC is no branch. It retires, and then an exception is taken.
            known.append((address[name], before))
        elif name not in KERNEL:
            known.append((address[name], stack[:DEPTH]))
    return known


def samples(file):
    """Each one's address, its branches, and their M or P."""
    found = []
    for ip, *entries in script(file, "ip,brstack"):
        fields = [entry.split("/") for entry in entries]
        found.append((int(ip, 16), [
            Branch(int(source, 16), int(target, 16), type, int(cycles))
            for source, target, _, _, _, cycles, type, *_ in fields],
            "".join(field[2] for field in fields)))
    return found


def depths(file):
    return [len(branches) for _, branches, _ in samples(file)]


def path_vm(arch, *arguments, **options):
    return Vm(arch, *arguments, boot=False, **options,
              kernel=bare.build(arch, "branch-stack.c", "branch-path.S"))


def run_path(vm, *sessions):
    vm("cont")
    vm.path_address = vm.answer()
    vm.answer()
    for session in sessions or ["s"]:
        assert vm.stop_session(session)["lost"] == 0


def check(found, known):
    """What came before the path is not known, nor how long ago it was."""
    assert len(found) == len(known)
    for (ip, branches, _), (address, stack) in zip(found, known):
        branches = branches[:len(stack)]
        if branches:
            branches[-1] = replace(branches[-1], cycles=stack[-1].cycles)
        assert (ip, branches) == (address, stack)


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "perf.data")


@pytest.mark.parametrize("mode", [
    [], ["-icount", "shift=0"], ["-accel", "tcg,one-insn-per-tb=on"],
], ids=["plain", "icount", "one-insn-per-tb"])
def test_each_level_has_the_known_branches(arch, mode, file):
    with path_vm(arch, *mode) as vm:
        vm.start_session(EACH_INSTRUCTION, file=file, branch_stack=True)
        vm.start_session(EACH_INSTRUCTION,
                         {"name": "instructions:k", "period": NEVER},
                         id="both", file=f"{file}.both", branch_stack=True)
        run_path(vm, "s", "both")

    check(samples(file)[:-1], known_samples(vm))
    assert depths(file)[:-1] == [len(stack) for _, stack in known_samples(vm)]
    check(samples(f"{file}.both")[:-1], known_samples(vm, with_kernel=True))
    assert "Source Symbol" in perf("report", "-i", file, "--stdio")


def test_amd_needs_no_lbr(file):
    with path_vm(X86_64, cpu="EPYC-Rome") as vm:
        vm.start_session({"name": "instructions:u", "period": 11}, file=file,
                         branch_stack=True)
        run_path(vm)
    check(samples(file), known_samples(vm)[10::11])


def test_predictions(arch, file):
    with path_vm(arch) as vm:
        vm.start_session(EACH_INSTRUCTION, file=file, branch_stack=True)
        run_path(vm)
    flags = [found[2] for found in samples(file)]
    # Indirect targets are new at first. Firmware may have trained the rest.
    first_round = next(each for each in flags if len(each) == 8)
    assert re.fullmatch(".PMPPMP.", first_round[::-1])
    assert flags[-1] == "P" * DEPTH


def test_with_a_time_base_in_the_smallest_ring(arch, file):
    period = len(ROUND) - len(KERNEL)
    with path_vm(arch) as vm:
        vm.start_session(
            {"name": "instructions:u", "period": period, "time-base": True},
            *["cycles:u"] * 63, file=file, branch_stack=True, overwrite=True,
            buffer_size=4096)
        run_path(vm)
    # The ring holds two, and perf makes a sample of each event's reading.
    *_, older, newer = known_samples(vm)[period - 1::period]
    check(samples(file), [older] * 64 + [newer] * 64)
    assert script(file, "period")[64:] == [[str(period)]] * 64


def test_another_process_starts_afresh(arch, file):
    passes = 5
    event = {"name": "instructions:u", "period": INSTRUCTIONS * passes + 1}
    with Vm(arch) as vm:
        space = vm.guest("a", 0)
        vm.start_session(event, file=file, branch_stack=True)
        vm.start_session(event, id="bound", file=f"{file}.bound",
                         branch_stack=True, address_space=space)
        for n in (1, 1, 0, 0):
            vm.guest("a", n)
            vm.guest("l", passes)
        vm.stop_session()
        vm.stop_session("bound")

    taken = passes - 1
    assert depths(file) == [taken, 2 * taken] * 2
    assert depths(f"{file}.bound") == [taken, 2 * taken]


def test_refusals(arch, file, tmp_path):
    sampled = [{"name": "cycles", "period": 1009}]
    with Vm(arch, boot=False) as vm:
        for options in ({"events": sampled},
                        {"events": [{"name": "cycles"}], "file": file}):
            with pytest.raises(QmpError,
                               match="'branch-stack' needs.*'period'.*'file'"):
                vm("vpmu-session-create", id="s", branch_stack=True, **options)
        assert vm("query-vpmu-sessions") == []
    assert not any(tmp_path.iterdir())
