# SPDX-License-Identifier: GPL-2.0-or-later
"""Building and booting the bare-metal programs of tests/guest/bare."""

import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

from vpmu.arch import X86_64
from vpmu.dev.testing import debug_tcg, sanitizers
from vpmu.util import files, paths

from .programs import compile_c

SOURCES = paths.ROOT / "tests/guest/bare"

_FOLDERS = {"x86_64": "x86", "aarch64": "aarch64"}
_COMMON_FLAGS = [
    "-ffreestanding", "-nostdlib", "-static", "-fno-pie", "-no-pie",
    "-mgeneral-regs-only", "-fno-stack-protector", "-Wl,--build-id=none",
    "-Wl,--no-warn-rwx-segments", "-Wl,-z,noexecstack",
    f"-T{SOURCES}/link.ld"]
_FLAGS = {
    "x86_64": ["-mno-red-zone", "-Wl,--defsym=LOAD_ADDRESS=0x100000",
               "-Wl,--oformat=binary"],
    "aarch64": ["-mstrict-align", "-Wl,--defsym=LOAD_ADDRESS=0x40200000"],
}
MACHINES = {
    "x86_64": ["-machine", "q35", "-device", "isa-debug-exit"],
    "aarch64": ["-machine", "virt,gic-version=2", "-semihosting"],
}
TCG_MODES = {
    "plain": [],
    "parallel": ["-smp", "2", "-accel", "tcg,thread=multi"],
    "round-robin": ["-smp", "2", "-accel", "tcg,thread=single"],
    "icount": ["-icount", "shift=2,sleep=off"],
    "one-insn-per-tb": ["-accel", "tcg,one-insn-per-tb=on"],
    "tiny-cache": ["-accel", "tcg,tb-size=1"],
}
_OUTPUT = tempfile.TemporaryDirectory(prefix="vpmu-bare-")


def folder_of(arch):
    return SOURCES / _FOLDERS[arch.name]


def loop_names(arch):
    source = (folder_of(arch) / "loop-bodies.S").read_text()
    return set(re.findall(r"^end_loop (\w+)", source, re.MULTILINE))


@functools.cache
def build(arch, *names, timer_hz=None, as_elf=False):
    """A program made of the named files, the architecture's own first.

    QEMU boots x86's only as a flat file, which has no symbols.
    """
    folder = folder_of(arch)
    sources = [folder / name if (folder / name).exists() else SOURCES / name
               for name in ("start.S", "machine.c", "report.c", *names)]
    image = Path(_OUTPUT.name, f"{arch.name}-{names[0]}-{timer_hz}."
                 f"{'elf' if as_elf else 'img'}")
    return compile_c(arch, image, f"-I{SOURCES}", f"-I{folder}",
                     *([f"-DTIMER_HZ={timer_hz}"] if timer_hz else []),
                     *(flag for flag in _FLAGS[arch.name]
                       if not (as_elf and "oformat" in flag)),
                     *_COMMON_FLAGS, *sources)


def probe(arch):
    """The guest that prints all that it can learn of its PMU."""
    more = ["hostile-access.c", "hostile-levels.S"] * (arch != X86_64)
    return build(arch, "probe.c", "probe-support.c", *more)


@functools.cache
def firmware(name, *flags, arch=X86_64):
    """An image for -bios, which is all in one assembly file."""
    image = Path(_OUTPUT.name, files.digest(arch.name, name, flags))
    linked = compile_c(arch, image.with_suffix(".elf"), "-nostdlib", "-static",
                       "-Wl,--build-id=none", "-Wl,-Ttext=0", *flags,
                       folder_of(arch) / name)
    subprocess.run([f"{arch.triplet}-objcopy", "-O", "binary", "-j", ".text",
                    linked, image], check=True)
    return image


def emulator(arch, sanitized=None):
    """Unless a test insists on one build, the user's variable picks it."""
    if sanitizers.are_wanted() if sanitized is None else sanitized:
        return sanitizers.emulator_path(arch)
    if os.environ.get(debug_tcg.VARIABLE):
        return debug_tcg.folder() / arch.emulator
    return paths.build_dir() / "bin" / arch.emulator


def qemu_command(arch, *arguments, sanitized=None):
    return [emulator(arch, sanitized), "-nodefaults", "-display", "none",
            *MACHINES[arch.name], *arguments]


def passed(output):
    """Check a program's report, and return its other lines."""
    *lines, last = output.splitlines() or [""]
    failures = [line for line in lines if line.startswith("FAIL")]
    assert not failures, "\n".join(failures[:12])
    assert last.startswith("done ") and int(last.split()[1]) > 0, output
    return lines


def run(arch, program, *arguments, device="vpmu"):
    """Boot a program, check its report, and return its other lines."""
    result = subprocess.run(
        qemu_command(arch, "-serial", "stdio", "-kernel", program,
                     *(["-device", device] if device else []), *arguments),
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600)
    print(result.stderr)
    return passed(result.stdout)
