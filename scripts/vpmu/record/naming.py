# SPDX-License-Identifier: GPL-2.0-or-later
"""From addresses to the names of their functions."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from ..profile import elf_file
from ..profile.objects import KERNEL
from ..profile.results import printable
from .perf_file import Stack
from .symbols import Function, Image, Table

UNKNOWN = "[unknown]"

_MOST_REMEMBERED = 1 << 18


class Namer:
    def __init__(self, kernel: Iterable[Function],
                 images: Sequence[Image]) -> None:
        self.kernel = Table(kernel)
        self.images = images
        self.function_at = lru_cache(_MOST_REMEMBERED)(self._function_at)

    def _function_at(self, address: int,
                     program: range = range(0)) -> Function | None:
        for image in self.images:
            if found := image.function_at(address, program):
                return found
        return self.kernel.at(address)

    def _caller_at(self, address: int, program: range) -> Function | None:
        """A call that never returns may be the last of its function.

        But a function's first byte is where an interrupt has found it.
        """
        found = self.function_at(address, program)
        return (found if found and found.address == address
                else self.function_at(address - 1, program))

    def functions_of(self, stack: Stack) -> list[Function]:
        """The innermost first. A run of unknown ones is a single one."""
        functions: list[Function] = []
        for depth, address in enumerate(stack.kernel + stack.user):
            found = (self._caller_at(address, stack.task.code) if depth else
                     self.function_at(address, stack.task.code)) or Function(
                0, 0, UNKNOWN, KERNEL if depth < len(stack.kernel) else "user")
            if found.name != UNKNOWN or functions[-1:] != [found]:
                functions.append(found)
        return functions


def shown_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, how it is spelt for a reader."""
    distinct = list(set(names))
    return dict(zip(distinct, map(printable, elf_file.demangle(distinct))))
