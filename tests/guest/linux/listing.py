# SPDX-License-Identifier: GPL-2.0-or-later
"""What a loop executes, worked out from the marks in its assembly source.

A comment of the form /* = MARK... */ gives an instruction's classes, or says:

    never   it does not retire
    thrice  it retires three times as often as its neighbours
    loop    it closes the loop: taken in every round but the last
    misses  it finds its data in no cache

An instruction retires once, or as often as the last of these labels says:
each_process, each_round, each_exit.
"""

import re
from dataclasses import dataclass

CLASSES = {"taken", "not_taken", "jump", "indirect_jump", "call",
           "indirect_call", "return", "far", "load", "store"}
_MARKS = CLASSES | {"never", "thrice", "loop", "misses"}
_PARTS = ("_start", "each_process", "each_round", "each_exit")


@dataclass(frozen=True)
class Instruction:
    number: int
    mnemonic: str
    part: str
    marks: frozenset


def _statements(source):
    """Each statement with its marks, and with .rept expanded."""
    source = re.sub(r"/\*(?! = ).*?\*/", "", source, flags=re.DOTALL)
    source = re.sub(r"\.rept (\d+)\n(.*?)\.endr",
                    lambda found: found[2] * int(found[1]), source,
                    flags=re.DOTALL)
    for line in source.splitlines():
        code, _, comment = line.partition("/* = ")
        marks = frozenset(comment.replace("*/", "").split())
        assert marks <= _MARKS, line
        for statement in code.split(";"):
            yield statement.strip(), marks


class Listing:
    def __init__(self, source, rounds, processes):
        """`source` has been through the preprocessor, comments kept."""
        self._rounds = rounds
        self._repeats = dict(zip(_PARTS, (1, processes, processes * rounds,
                                          processes)))
        self._processes = processes
        self.instructions = []
        part = None
        for statement, marks in _statements(source):
            label, code = re.fullmatch(r"(?:(\w+):)?\s*(.*)",
                                       statement).groups()
            if label in _PARTS:
                part = label
            if code and not code.startswith("."):
                self.instructions.append(Instruction(
                    len(self.instructions), code.split()[0], part, marks))

    def count(self, event):
        """How many retired instructions have classes that `event` accepts."""
        return sum(times for instruction in self.instructions
                   for classes, times in self._outcomes(instruction)
                   if event(classes))

    def trace(self):
        """Each instruction and its classes, if the loop runs as it reads."""
        for part in _PARTS:
            retiring = [each for each in self.instructions
                        if each.part == part and "never" not in each.marks]
            for left in reversed(range(self._repeats[part])):
                for each in retiring:
                    yield each, (
                        each.marks if "loop" not in each.marks
                        else {"taken"} if left else {"not_taken"})

    def _outcomes(self, instruction):
        marks = instruction.marks
        times = self._repeats[instruction.part]
        if "loop" in marks:
            yield {"taken"}, times - self._processes
            yield {"not_taken"}, self._processes
        elif "never" not in marks:
            yield marks, times * (3 if "thrice" in marks else 1)
