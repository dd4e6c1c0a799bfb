# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeded random x86 programs, each with the path that it must take.

A program reads its decisions from a tape. Each method that writes a statement
returns a function that plays it: that makes the decisions, and notes which
instructions they lead through.
"""

import random
import subprocess
from dataclasses import dataclass

from vpmu.arch import X86_64

from .programs import compile_c

CODE = 0x800000
_FUNCTIONS = 12
# Both decoders and the device keep 64 return addresses.
_DEEP = 70
# The device collects 48 outcomes before it looks at them.
_LONG = 110


@dataclass(frozen=True)
class Step:
    address: int
    # Of a near branch that is taken: "jump", "call" or "return".
    branch: str | None


@dataclass(frozen=True)
class Program:
    file: object
    steps: list
    # The first and last address of each function.
    functions: list
    # How many steps come before each HLT, on a bare machine.
    halts: list
    system_calls: int

    @property
    def path(self):
        return [step.address for step in self.steps]

    def branches(self, *kinds):
        """From where and to where each one leads."""
        return [(step.address, target.address)
                for step, target in zip(self.steps, self.steps[1:])
                if step.branch in (kinds or ("jump", "call", "return"))]


def _play_all(*parts):
    return lambda: [part() for part in parts]


class _Writer:
    def __init__(self, seed, bits, bare, cpus, room, unit):
        self._random = random.Random(seed)
        self._bits, self._bare, self._cpus, self._room = bits, bare, cpus, room
        self._unit = unit
        self._labels = 0
        self._functions = {}
        self.code, self.data, self.tape = [], [], []
        self.steps, self.halts = [], []
        self.system_calls = 0

    def _insn(self, *texts, branch=None):
        """Instructions in a row. @ stands for the size of a register."""
        labels = [self._label() for _ in texts]
        for label, text in zip(labels, texts):
            self.code.append(
                f"{label}: {text.replace('@', 'er'[self._bits == 64])}")
        return lambda taken=True: self.steps.extend(
            (label, branch if taken and label == labels[-1] else None)
            for label in labels)

    def _label(self):
        self._labels += 1
        return f"at{self._labels}"

    def _place(self, label):
        self.code.append(f"{label}:")

    def _read_tape(self):
        read = self._insn("mov cursor, %eax", "movzbl (%eax), %eax",
                          "incl cursor", "test %eax, %eax")

        def play(decision):
            read()
            self.tape.append(decision)
            return decision
        return play

    def _dispatch(self, verb, labels):
        """Jump to, or call, the one that the tape names."""
        table = self._label()
        self.data.append(f"{table}: .long {', 0, '.join(labels)}, 0")
        read = self._read_tape()
        go = self._insn(f"{verb} *{table}(, %@ax, 8)",
                        branch="call" if verb == "call" else "jump")

        def play():
            choice = read(self._random.randrange(len(labels)))
            go()
            return choice
        return play

    def plain(self):
        return self._insn(*self._random.choices(
            ("nop", "add $3, %edx", "lea 1000(%edx), %esi", "pause"),
            (3, 3, 3, 1), k=self._random.randint(1, 4)))

    def string(self):
        return self._insn("mov $room, %edi",
                          f"mov ${self._room // self._unit}, %ecx",
                          {1: "rep stosb", 2: "rep stosw"}[self._unit])

    def tight_loop(self):
        rounds = self._random.choice((1, 5, 6, 7, 47, 48, 49, _LONG))
        start = self._insn(f"mov ${rounds}, %ecx")
        close = self._insn("loop .", branch="jump")
        return lambda: [start(), *map(close, reversed(range(rounds)))]

    def own_address(self):
        return _play_all(self._insn("call .+5", branch="call"),
                         self._insn("pop %@ax"))

    def return_without_call(self):
        target = self._label()
        play = self._insn(f"push ${target}", "ret", branch="return")
        self._insn("ud2")
        self._place(target)
        return play

    def return_elsewhere(self):
        return _play_all(self._insn("call skip_two", branch="call"),
                         self._never("ud2"), self._named("skip_two"))

    def return_past_a_frame(self):
        return _play_all(self._insn("call outer", branch="call"),
                         self._named("outer"))

    def recursion(self):
        depth = self._random.choice((2, 9, _DEEP))
        call = self._insn(f"mov ${depth}, %ecx", "call recurse", branch="call")
        return lambda: [call(), self._functions["recurse"](depth)]

    def system_call(self):
        """It moves to a CPU of its choice, where there is a kernel."""
        mask = f"cpu_masks + {8 * self._random.randrange(self._cpus)}"
        if self._bits == 64:
            call = self._insn("xor %edi, %edi", "mov $8, %esi",
                              f"mov ${mask}, %edx", "mov $203, %eax",
                              "syscall")
        else:
            call = self._insn("xor %ebx, %ebx", "mov $8, %ecx",
                              f"mov ${mask}, %edx", "mov $241, %eax",
                              "int $0x80")

        def play():
            call()
            self.system_calls += 1
        return play

    def fault(self):
        """The bare machine goes on at %ebp."""
        after = self._label()
        prepare = self._insn(f"mov ${after}, %ebp")
        opcode = self._random.choice(("ud2", "hlt"))
        self._insn(opcode)
        self._place(after)
        return lambda: [prepare(),
                        opcode == "hlt" and self.halts.append(len(self.steps))]

    def overflow_trap(self):
        return self._insn("mov $0x7fffffff, %eax", "inc %eax", "into")

    def far_call(self):
        return _play_all(self._insn("lcall *far_pointer"),
                         self._named("narrow"))

    def _never(self, text):
        self._insn(text)
        return lambda: None

    def _named(self, name):
        return lambda: self._functions[name]()

    def _choice(self, body):
        otherwise, end = self._label(), self._label()
        read = self._read_tape()
        skip = self._insn(f"jz {otherwise}", branch="jump")
        first = _play_all(body(), self._insn(f"jmp {end}", branch="jump"))
        self._place(otherwise)
        second = body()
        self._place(end)

        def play():
            skips = not read(self._random.randrange(2))
            skip(skips)
            (second if skips else first)()
        return play

    def _switch(self, body):
        *labels, end = (self._label() for _ in range(4))
        dispatch, cases = self._dispatch("jmp", labels), []
        for label in labels:
            self._place(label)
            cases.append(_play_all(body(),
                                   self._insn(f"jmp {end}", branch="jump")))
        self._place(end)
        return lambda: cases[dispatch()]()

    def _repeat(self, body, again):
        top = self._label()
        self._place(top)
        inner, read = body(), self._read_tape()
        close = self._insn(f"jnz {top}", branch="jump")

        def play():
            more = True
            while more:
                inner()
                close(more := read(int(again())))
        return play

    def _call(self, callees):
        if self._random.randrange(2):
            name = self._random.choice(callees)
            return _play_all(self._insn(f"call {name}", branch="call"),
                             self._named(name))
        dispatch = self._dispatch("call", callees)
        return lambda: self._functions[callees[dispatch()]]()

    def _block(self, leaves, callees=(), depth=2):
        def body():
            return self._block(leaves, callees, depth - 1)

        kinds = [lambda: self._random.choice(leaves)(), self.plain]
        if callees:
            kinds.append(lambda: self._call(callees))
        if depth:
            kinds += [lambda: self._choice(body), lambda: self._switch(body),
                      lambda: self._repeat(
                          body, lambda: self._random.random() < 0.4)]
        return _play_all(*(self._random.choice(kinds)()
                           for _ in range(1 + depth)))

    def _define(self, name, write):
        self._place(name)
        self._functions[name] = write()
        self.code += [f".type {name}, @function", f".size {name}, . - {name}"]
        self._place(f"at_end_of_{name}")

    def _return(self, *before):
        return self._insn(*before, "ret", branch="return")

    def _recurse(self):
        test = self._insn("dec %ecx", "jz 1f", branch="jump")
        call = self._insn("call recurse", branch="call")
        self._place("1")
        leave = self._return()

        def play(depth):
            for left in reversed(range(depth)):
                test(not left)
                if left:
                    call()
            for _ in range(depth):
                leave()
        return play

    def _narrow(self):
        self.code.append(".code32")
        self._bits = 32
        play = _play_all(self._block([self.tight_loop, self.own_address,
                                      self.system_call, self.fault]),
                         self.overflow_trap(), self._insn("lret"))
        self.data.append("far_pointer: .long narrow, 0x1b")
        return play

    def _function(self, leaves, callees):
        body = self._block(leaves, callees)
        if not callees or self._random.randrange(4):
            return _play_all(body, self._return())
        name = self._random.choice(callees)
        return _play_all(body, self._insn(f"jmp {name}", branch="jump"),
                         self._named(name))

    def _exit(self):
        if self._bare:
            return self._insn("int $0x81")
        if self._bits == 64:
            return self._insn("xor %edi, %edi", "mov $60, %eax", "syscall")
        return self._insn("xor %ebx, %ebx", "mov $1, %eax", "int $0x80")

    def write_and_play(self, names, length):
        leaves = [self.string, self.tight_loop, self.own_address,
                  self.return_without_call, self.return_elsewhere,
                  self.return_past_a_frame, self.recursion, self.system_call,
                  *([self.fault, self.far_call] if self._bare else [])]
        self._define("_start", lambda: _play_all(
            self._repeat(lambda: _play_all(
                *(leaf() for leaf in leaves), self._call(names[:4]),
                *(self._call(names) for _ in range(8))),
                lambda: len(self.steps) < length),
            self._exit()))
        for number, name in enumerate(names):
            self._define(name, lambda: self._function(leaves,
                                                      names[number + 1:]))
        self._define("recurse", self._recurse)
        self._define("skip_two", lambda: self._return("addl $2, (%@sp)"))
        self._define("outer", lambda: _play_all(
            self._insn("call 1f", branch="call"), self._never("ud2; 1:"),
            self._return("pop %@ax")))
        if self._bare:
            self._define("narrow", self._narrow)
        self._functions["_start"]()


def build(folder, seed, length, bits=64, bare=False, cpus=1, room=70000,
          unit=1):
    """A program of at least `length` steps; if `bare`, an image for CODE.

    It hops among `cpus`, and now and then fills `room` bytes in one step,
    `unit` at a time.
    """
    names = [f"f{number}" for number in range(_FUNCTIONS)]
    writer = _Writer(seed, bits, bare, cpus, room, unit)
    writer.write_and_play(names, length)

    file = folder / f"random-{seed}-{length}-{bits}-{cpus}"
    file.with_suffix(".s").write_text("\n".join([
        ".globl _start", *writer.code, ".data", *writer.data,
        "cpu_masks: .quad 1, 2", "cursor: .long tape", "tape:",
        *(f".byte {decision}" for decision in writer.tape),
        f".lcomm room, {room}", '.section .note.GNU-stack, ""', ""]))
    compile_c(X86_64, file, f"-m{bits}", "-static", "-nostdlib",
              f"-Wl,-Ttext={CODE:#x}", file.with_suffix(".s"))
    symbols = {name: int(address, 16) for address, _, name in map(
        str.split, _binutils("nm", file).splitlines())}
    # So that perf names functions, and not each instruction.
    _binutils("strip", "--wildcard", "--strip-symbol=at*", file)
    if bare:
        _binutils("objcopy", "-Obinary", "-j.text", "-j.data", file)
    return Program(
        file, [Step(symbols[label], branch) for label, branch in writer.steps],
        [(symbols[name], symbols[f"at_end_of_{name}"] - 1) for name in names],
        writer.halts, writer.system_calls)


def _binutils(tool, *arguments):
    return subprocess.check_output([f"{X86_64.triplet}-{tool}", *arguments],
                                   text=True)
