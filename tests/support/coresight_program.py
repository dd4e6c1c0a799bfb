# SPDX-License-Identifier: GPL-2.0-or-later
"""Random A64 programs, and an interpreter that says which way they go.

A program is a list of statements that only lead forwards, and that list runs
for some rounds. X0 is the random state, X5 and X6 say where and at which level
the exception handler returns, X7 is the context id that it sets, and X10
counts the rounds. coresight-frame.S has all else, which the flow leaves out.
"""

import random
from collections import defaultdict

from .opencsd import EXCEPTION, INSN, RETURN, Step

CALL, TRAP, INSN_DEBUG, DATA_FAULT, IRQ = 2, 3, 6, 12, 14

BASE = 0x40400000
# From there, as coresight-frame.S has them.
HANDLERS = {1: BASE + 0x1200, 0: BASE + 0x1400}
IRQ_HANDLERS = (BASE + 0x1280, BASE + 0x1480)
START = BASE + 0x2000

_EL0, _EL1, _EL1_MASKED = 0x340, 0x345, 0x3c5
_STATEMENTS = 300
_SEGMENT = 50
_SEGMENT_GAPS = (0x200, 0x4000, 0x20000)
_ALL_BITS = (1 << 64) - 1


class Program:
    def __init__(self, seed, rounds):
        self.rounds = rounds
        self._random = random.Random(seed)
        self._lines = []
        self._actions = {}
        self._labels = {}
        self._next = BASE
        self.statements = []

        for level, address in HANDLERS.items():
            self._lines.append(f".macro el{level}_handler")
            self._handler(address)
            self._lines.append(".endm")
        self._lines.append(".macro statements")
        self._move_to(START)
        for number in range(_STATEMENTS):
            self._label(f"s{number}")
            self.statements.append(self._next)
            self._statement(number)
        self._label(f"s{_STATEMENTS}")
        self._end_of_round()
        self._lines.append(".endm\n")

    @property
    def macros(self):
        """For coresight-frame.S, which puts its own code in between."""
        return "\n".join(self._lines)

    def flow(self, state):
        """The steps from START on, as far as a trace can show them."""
        cpu = _Cpu(state, self.rounds, self._labels)
        while cpu.pc != self._next:
            cpu.execute(self._actions[cpu.pc])
        return cpu.steps

    def _move_to(self, address):
        self._lines.append(f".org {address - BASE}")
        self._next = address

    def _label(self, name):
        self._lines.append(f"{name}:")
        self._labels[name] = self._next

    def _emit(self, text, *action):
        self._lines.append(text)
        self._actions[self._next] = action or ("plain",)
        self._next += 4

    def _set(self, register, value):
        self._emit(f"mov x{register}, #{value}", "set", register, value)

    def _point(self, register, label):
        self._emit(f"adr x{register}, {label}", "point", register, label)

    def _count_down(self, register, label):
        self._emit(f"sub x{register}, x{register}, #1", "add", register, -1)
        self._emit(f"cbnz x{register}, {label}", "test", register, -1, False,
                   label)

    def _handler(self, address):
        self._move_to(address)
        self._emit("mrs x9, esr_el1")
        self._emit("lsr x9, x9, #26")
        self._emit("sub x9, x9, #0x32")
        self._emit("cbz x9, stepped", "branch", None)
        self._emit("msr contextidr_el1, x7", "set_context")
        self._emit("msr elr_el1, x5")
        self._emit("msr spsr_el1, x6")
        self._emit("eret", "eret")

    def _prepare_trap(self, target, mode):
        self._point(5, target)
        self._set(6, mode)
        self._set(7, self._random.randrange(1, 1 << 16))

    def _end_of_round(self):
        self._prepare_trap("counted", _EL1_MASKED)
        self._emit("svc #0", "call")
        self._label("counted")
        self._emit("cmp x10, x11")
        self._emit("b.eq pause", "branch", None)
        self._label("paused")
        self._count_down(10, "s0")
        self._emit("b finish", "branch", None)

    def _statement(self, number):
        pick = self._random
        # The last of a segment leads to the next, which is beyond TBZ's reach.
        last = number - number % _SEGMENT + _SEGMENT - 1
        target = f"s{min(number + pick.randint(1, 4), last)}"
        kind = "far" if number == last else pick.choices(
            ["stir", "tbz", "cbz", "flags", "direct", "indirect", "loop",
             "trap", "context"], [8, 8, 4, 4, 4, 4, 1, 2, 1])[0]
        if kind == "stir":
            for shift in (13, -7, 17):
                self._emit(f"eor x0, x0, x0, {'lsl' if shift > 0 else 'lsr'} "
                           f"#{abs(shift)}", "stir", shift)
        elif kind == "tbz":
            bit, if_zero = pick.randrange(64), pick.random() < 0.5
            self._emit(f"{'tbz' if if_zero else 'tbnz'} x0, #{bit}, {target}",
                       "test", 0, 1 << bit, if_zero, target)
        elif kind == "cbz":
            mask = 3 << pick.randrange(62)
            self._emit(f"and x1, x0, #{mask}")
            self._emit(f"cbz x1, {target}", "test", 0, mask, True, target)
        elif kind == "flags":
            mask = 1 << pick.randrange(64)
            name = pick.choice(["eq", "ne", "al"])
            self._emit(f"tst x0, #{mask}")
            self._emit(f"b.{name} {target}", *(
                ("branch", target) if name == "al" else
                ("test", 0, mask, name == "eq", target)))
        elif kind == "direct":
            self._emit(f"{pick.choice(['b', 'bl'])} {target}", "branch",
                       target)
        elif kind == "indirect":
            self._point(2, target)
            self._emit(f"{pick.choice(['br', 'blr', 'ret'])} x2", "branch",
                       target)
        elif kind == "loop":
            self._set(4, pick.randint(1, 120))
            self._label(f"loop{number}")
            self._count_down(4, f"loop{number}")
        elif kind == "trap":
            self._prepare_trap(target, pick.choice([_EL0, _EL1]))
            self._emit(*pick.choice([
                ("svc #0", "call"), ("udf #0", "fault", TRAP),
                ("brk #0", "fault", INSN_DEBUG),
                ("ldr x1, [x12]", "fault", DATA_FAULT)]))
        elif kind == "context":
            self._prepare_trap(target, _EL0)
            self._emit("msr contextidr_el1, x7", "set_context")
            self._emit("isb", "isb")
        else:
            self._emit(f"b s{number + 1}", "branch", f"s{number + 1}")
            self._move_to(self._next + pick.choice(_SEGMENT_GAPS))


class _Cpu:
    """Each method is an action. A step's `type` is 1 if it ends a block."""

    def __init__(self, state, rounds, labels):
        self.x = defaultdict(int, {0: state, 10: rounds})
        self.labels = labels
        self.pc = START
        self.level = 1
        self.context_id = self.written_id = 0
        self.steps = []

    def execute(self, action):
        getattr(self, action[0])(*action[1:])

    def note(self, kind, value, type=0):
        # A new id may show at once, or only when the CPU is synchronised.
        known = self.context_id if self.context_id == self.written_id else None
        self.steps.append(Step(kind, value, type, self.level, known))

    def plain(self, ends_block=0):
        self.note(INSN, self.pc, ends_block)
        self.pc += 4

    def set(self, register, value):
        self.x[register] = value
        self.plain()

    def add(self, register, value):
        self.set(register, self.x[register] + value)

    def point(self, register, label):
        self.set(register, self.labels[label])

    def stir(self, shift):
        shifted = self.x[0] << shift if shift > 0 else self.x[0] >> -shift
        self.set(0, self.x[0] ^ shifted & _ALL_BITS)

    def branch(self, label):
        self.plain(1)
        self.pc = self.labels[label] if label else self.pc

    def test(self, register, mask, if_zero, label):
        self.branch(label if (self.x[register] & mask == 0) == if_zero
                    else None)

    def isb(self):
        self.plain(1)
        self.context_id = self.written_id

    def set_context(self):
        if self.level:
            self.plain()
            self.written_id = self.x[7]
        else:
            self.fault(TRAP)

    def fault(self, type):
        self.note(EXCEPTION, self.pc, type)
        self.pc, self.level = HANDLERS[self.level], 1

    def call(self):
        self.plain()
        self.fault(CALL)

    def eret(self):
        self.plain(1)
        self.note(RETURN, 0)
        self.pc, self.level = self.x[5], 0 if self.x[6] == _EL0 else 1
        self.context_id = self.written_id
