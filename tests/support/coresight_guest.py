# SPDX-License-Identifier: GPL-2.0-or-later
"""A bare machine that traces a random program, and what its trace must say."""

import subprocess

from vpmu.arch import AARCH64

from . import bare, opencsd
from .coresight_program import (BASE, HANDLERS, IRQ, IRQ_HANDLERS, START,
                                Program)
from .opencsd import EXCEPTION, INSN, RETURN
from .programs import compile_c
from .vm import Vm

SINKS = ("trbe", "etr")
EVERYWHERE, NOT_EL0, NOT_EL1, STOPPED = 0x201, 0x100201, 0x200201, 0x001

_BUFFER = 0x41000000
_BUFFER_SIZE = 0x400000
_FIRST_TRACE_ID = 0x10
_STATE = 0x2545f4914f6cdd1d
_TMC_RWP = 0x09f00018
_HANDLER_SIZE = 0x80
_DEFAULTS = dict(VICTLR=EVERYWHERE, VIIECTLR=0, VISSCTLR=0, FIRST_ADDRESS=0,
                 SECOND_ADDRESS=0, TRFCR=3, STEPS=0, COUNTS=0, TICKS=0,
                 PAUSE=0)


class Traced:
    def __init__(self, folder, sink, seed, rounds=20, cpus=1):
        self.program = Program(seed, rounds)
        self._folder, self._sink, self._cpus = folder, sink, cpus
        self._elf, self._image = folder / "program", folder / "image"

    def build(self, **settings):
        """The `settings` are coresight-frame.S's, in lower case."""
        macros = self._folder / "macros.S"
        macros.write_text(self.program.macros)
        values = dict(
            _DEFAULTS, PROGRAM=f'"{macros}"', ROUNDS=self.program.rounds,
            CPUS=self._cpus, STATE=_STATE, FIRST_TRACE_ID=_FIRST_TRACE_ID,
            BUFFER=_BUFFER, BUFFER_SIZE=_BUFFER_SIZE,
            **({"ETR": 1} if self._sink == "etr" else {}),
            **{name.upper(): value for name, value in settings.items()})
        compile_c(AARCH64, self._elf, "-nostdlib", "-static", "-Wl,-e,start",
                  f"-Wl,-Ttext={BASE:#x}", "-Wl,--build-id=none",
                  *(f"-D{name}={value}" for name, value in values.items()),
                  bare.SOURCES / "aarch64/coresight-frame.S")
        subprocess.run([f"{AARCH64.triplet}-objcopy", "-O", "binary",
                        self._elf, self._image], check=True)
        return self

    def machine(self, *arguments, cpu="max"):
        return Vm(AARCH64, "-smp", str(self._cpus), *arguments, cpu=cpu,
                  device=f"vpmu,coresight={self._sink}", kernel=self._elf,
                  boot=False)

    def run(self, *arguments, **options):
        """Return the decoded steps of each CPU."""
        with self.machine(*arguments, **options) as vm:
            vm("cont")
            assert vm.answer() == 0
            assert not any(status(vm, cpu)["lost"]
                           for cpu in range(self._cpus))
            return [self.decode(vm, cpu) for cpu in range(self._cpus)]

    def decode(self, vm, cpu=0):
        file = self._folder / "trace"
        if self._sink == "trbe":
            vm("pmemsave", val=_BUFFER + cpu * _BUFFER_SIZE,
               size=status(vm, cpu)["written"], filename=str(file))
            return opencsd.decode(file, self._image, BASE)
        end = int(vm.hmp(f"xp /1wx {_TMC_RWP:#x}").split()[-1], 16)
        vm("pmemsave", val=_BUFFER, size=end - _BUFFER, filename=str(file))
        return opencsd.decode(file, self._image, BASE, _FIRST_TRACE_ID + cpu)

    def expected(self, cpu=0):
        return self.program.flow(_STATE + cpu)


def status(vm, cpu=0):
    [trace] = [trace for trace in vm("query-vpmu-counters")[cpu]["traces"]
               if trace["unit"] == "coresight"]
    return trace


def _is_programs(address):
    return address >= START or any(
        0 <= address - handler < _HANDLER_SIZE
        for handler in HANDLERS.values())


def flow_of(decoded):
    """The program's own steps, without the frame's and without interrupts."""
    flow, is_own = [], False
    for step in decoded:
        if step.kind == INSN:
            is_own = _is_programs(step.value)
        if (step.kind in (INSN, RETURN) and is_own or
                step.kind == EXCEPTION and step.type != IRQ):
            flow.append(step)
    return flow


def interrupts_in(decoded):
    """Check the way into and out of each handler, and count them."""
    steps = [step for step in decoded
             if step.kind in (INSN, EXCEPTION, RETURN)]
    found = [at for at, step in enumerate(steps)
             if step.kind == EXCEPTION and step.type == IRQ]
    for at in found:
        taken, first, second, back, resumed = steps[at:at + 5]
        handler = IRQ_HANDLERS[taken.level == 0]
        assert (first.value, first.level) == (handler, 1)
        assert (second.value, back.kind) == (handler + 4, RETURN)
        assert (resumed.value, resumed.level) == (taken.value, taken.level)
    return len(found)


def check_flow(flow, expected):
    assert len(expected) > 100
    for at, (got, want) in enumerate(zip(flow, expected)):
        if want.kind == INSN:
            want = want._replace(type=0)
        if want.context_id is None:
            want = want._replace(context_id=got.context_id)
        assert got == want, f"step {at} of {len(expected)}"
    assert len(flow) == len(expected)
