# SPDX-License-Identifier: GPL-2.0-or-later
"""Running tests/guest/bare/random-code.c, and watching over it."""

import ctypes
import mmap
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from support import bare
from support.qmp import PATIENCE, Qmp
from support.vm import Operated
from vpmu.arch import AARCH64, X86_64, Arch

LEVELS = {
    X86_64: ["user 64", "user 32", "user 16", "user legacy", "virtual 8086",
             "kernel 64", "kernel 32", "kernel 16", "kernel legacy", "real"],
    AARCH64: ["user A64", "user A32", "user T32", "kernel A64"],
}

_RAM_SIZE = 128 << 20
_CONTROL_OFFSET = 0x7654000
_MAX_LEVELS = 12
_POLL_SECONDS = 0.01
# Kernel code that makes no progress for so long has wrecked its own machine.
_WRECKED_SECONDS = 0.1
# After a reset all code is translated anew, which a busy host does slowly.
_WRECKED_SECONDS_AFTER_RESET = 2
# So has code after which so many batches start nothing, as in a storm of
# interrupts.
_WRECKED_BATCHES = 50


class _Control(ctypes.Structure):
    """See random-code.h."""

    _fields_ = [(name, ctypes.c_uint64 * count if count else ctypes.c_uint64)
                for name, count in [
        ("seed", 0), ("user_quota", 0), ("quota", 0), ("sweeps", 0),
        ("events", 2), ("uses_units", 0), ("boots", 0), ("batches", 0),
        ("has_run_kernel_code", 0), ("is_done", 0), ("overflow_interrupts", 0),
        ("started", _MAX_LEVELS), ("completed", _MAX_LEVELS)]]


@dataclass(frozen=True)
class Cpu:
    arch: Arch
    model: str
    # The device's properties that turn its units on.
    units: str
    # The vendor's codes for what a mode counts.
    events: dict
    arguments: tuple = ()


def _boot_arguments(arch):
    """These leave out the tests' usual ways for a guest to end QEMU."""
    sources = ["random-code.c", "random-machine.c", "random-encodings.c"]
    if arch == AARCH64:
        return ["-machine", "virt,gic-version=2", "-kernel",
                bare.build(arch, *sources, "random-entry.S")]
    program = bare.build(arch, *sources, "random-modes.S")
    return ["-machine", "q35", "-bios", bare.firmware("quick-boot.S"),
            "-device", f"loader,file={program},addr=0x100000,force-raw=on"]


class RandomCodeVm(Operated):
    """A stopped machine, with the sanitizers. Set `control`, and run()."""

    def __init__(self, cpu, *arguments, device="vpmu"):
        self.arch = cpu.arch
        self._last_start = 0, 0
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(
                tempfile.TemporaryDirectory(prefix="vpmu-random-")))
            ram = stack.enter_context((self.folder / "ram").open("w+b"))
            ram.truncate(_RAM_SIZE)
            self.control = _Control.from_buffer(
                mmap.mmap(ram.fileno(), _RAM_SIZE), _CONTROL_OFFSET)
            log = stack.enter_context((self.folder / "log").open("w"))
            self._process = subprocess.Popen([
                bare.emulator(cpu.arch, sanitized=True), "-nodefaults", "-S",
                "-display", "none", *_boot_arguments(cpu.arch),
                "-cpu", cpu.model, *cpu.arguments, "-device", device,
                "-object", f"memory-backend-file,id=ram,size={_RAM_SIZE},"
                f"mem-path={ram.name},share=on", "-machine",
                "memory-backend=ram", "-rtc", "clock=vm",
                "-qmp", f"unix:{self.folder}/qmp,server=on,wait=off",
                *arguments], stdin=subprocess.DEVNULL, stderr=log)
            stack.callback(self._end)
            self.qmp = stack.enter_context(Qmp(self.folder / "qmp"))
            self._stack = stack.pop_all()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with self._stack:
            if not failure:
                self("quit")
                assert self._process.wait(PATIENCE) == 0

    def _end(self):
        self._process.kill()
        self._process.wait()
        print(f"seed {self.control.seed}, batch {self.control.batches - 1}")
        with (self.folder / "log").open() as log:
            print(*(line for line in log if "warning: " not in line), sep="")

    def by_level(self, counts):
        return dict(zip(LEVELS[self.arch], counts))

    def _progress(self):
        batches, started = self.control.batches, sum(self.control.started)
        if started != self._last_start[1]:
            self._last_start = batches, started
        return min(batches, self._last_start[0] + _WRECKED_BATCHES), started

    def _wait_for_progress(self, seen, seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            assert self._process.poll() is None, "QEMU has died"
            if self._progress() != seen or self.control.is_done:
                return True
        return False

    def run(self):
        """Only kernel code may stall or reset the guest, and none QEMU."""
        control = self.control
        started_at_reset = None
        self("cont")
        while not control.is_done:
            seen, boots = self._progress(), control.boots
            assert boots <= 1 or control.has_run_kernel_code, "a user's reset"
            is_fresh = sum(control.started) == started_at_reset
            if self._wait_for_progress(seen, _WRECKED_SECONDS_AFTER_RESET
                                       if is_fresh else _WRECKED_SECONDS):
                continue
            if control.has_run_kernel_code:
                started_at_reset = sum(control.started)
                self("system_reset")
            assert self._wait_for_progress(seen, PATIENCE), "the guest hangs"
