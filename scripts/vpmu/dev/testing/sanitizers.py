# SPDX-License-Identifier: GPL-2.0-or-later
"""Emulators with AddressSanitizer and UndefinedBehaviorSanitizer.

Only some files are compiled again, and linked with the main build's other
objects. ASan still sees all of QEMU's heap, and its calls to the C library.
"""

import functools
import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from ...arch import ARCHES, Arch
from ...build import overlay, project
from ...build.object_tree import ObjectTree
from ...build.qemu_build import QemuBuild
from ...util import files, paths, process
from ...util.report import Error

COMPILE_FLAGS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                 "-fno-omit-frame-pointer"]
# A kernel with 32 bits of mmap entropy may load a PIE into ASan's heap.
LINK_FLAGS = ["-fsanitize=address,undefined", "-no-pie"]

# Most of our arrays lie within structures, where ASan cannot see their ends.
_QEMU_FLAGS = [*COMPILE_FLAGS, "-fsanitize=bounds-strict", "-O1", "-g1", "-w"]
_QEMU_FILES = (
    # These call the hooks of source=tcg.
    "accel/tcg/cpu-exec.c", "accel/tcg/tb-maint.c", "accel/tcg/translator.c",
    "accel/tcg/translate-all.c",
    # These write what a migration stream says into our structures.
    "migration/vmstate.c", "migration/vmstate-types.c",
    # This tells ASan when the stack changes.
    "util/coroutine-ucontext.c",
)

VARIABLE = "VPMU_SANITIZE"
# A report must not look like a refusal, whose exit status is 1 too. QEMU frees
# little when it exits with an error, so a test must ask to hear of leaks.
OPTIONS = {"ASAN_OPTIONS": "abort_on_error=1:handle_abort=1:detect_leaks=0",
           "UBSAN_OPTIONS": "abort_on_error=1:print_stacktrace=1"}


def are_wanted() -> bool:
    return bool(os.environ.get(VARIABLE))


def emulator_path(arch: Arch) -> Path:
    return _home() / arch.emulator


@functools.cache
def build() -> None:
    """Bring both emulators up to date."""
    for arch in ARCHES.values():
        if not project.is_built(arch):
            project.build_emulators([arch])
    qemu = QemuBuild(paths.build_dir())
    with files.locked(qemu.home / "lock", "building QEMU"):
        rules = _home() / "build.ninja"
        files.write_if_changed(rules, "\n".join([*_rules(qemu), ""]).encode())
        files.link(_home() / "qemu-bundle",
                   f"../{qemu.objects.name}/qemu-bundle")
        ObjectTree(qemu.source, qemu.objects).compile(["-f", str(rules)])


def _home() -> Path:
    return QemuBuild(paths.build_dir()).home / "obj-sanitized"


def _is_sanitized(qemu: QemuBuild, source: str) -> bool:
    name = os.path.relpath(qemu.objects / source, qemu.source)
    return name in _QEMU_FILES or name.startswith(overlay.LINKED)


def _escaped(words: list[str]) -> str:
    return shlex.join(words).replace("$", "$$")


def _rules(qemu: QemuBuild) -> Iterator[str]:
    """For Ninja, in the folder of the main build, whose paths are relative."""
    home = os.path.relpath(_home(), qemu.objects)
    steps = {step["output"]: step for step in json.loads(process.capture(
        ["ninja", "-t", "compdb", "-x", "c_COMPILER", "c_LINKER",
         "c_LINKER_RSP"], "cannot read QEMU's build", cwd=qemu.objects))}
    ours = {name: f"{home}/{name}" for name, step in steps.items()
            if name.endswith(".o") and _is_sanitized(qemu, step["file"])}
    if not ours:
        raise Error("QEMU's build has none of the project's files")

    yield f"builddir = {home}"
    yield ("rule compile\n  depfile = $out.d\n  deps = gcc\n"
           "  command = $words -MD -MF $out.d -o $out -c $in")
    yield "rule link\n  command = $words -o $out"
    for name, output in ours.items():
        words = shlex.split(steps[name]["command"])
        yield f"build {output}: compile {steps[name]['file']}"
        yield "  words = " + _escaped([*words[:words.index("-MD")],
                                       *_QEMU_FLAGS])

    for arch in ARCHES.values():
        words = shlex.split(steps[arch.emulator]["command"])
        output_at = words.index("-o")
        # Objects that come first keep their namesakes in an archive out.
        words[output_at:output_at + 2] = [
            output for name, output in ours.items()
            if name.startswith("libqemuutil.a")]
        words = [ours.get(word, word) for word in words if word != "-pie"]
        inputs = [word for word in words if word.startswith(home)]
        yield (f"build {home}/{arch.emulator}: link {arch.emulator} "
               f"{' '.join(inputs)}")
        yield "  words = " + _escaped([*words, *LINK_FLAGS])
