# SPDX-License-Identifier: GPL-2.0-or-later
"""The linters. Each tool on each file counts as one test."""

import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...build import overlay
from ...build.qemu_build import QemuBuild
from ...nested import cross_build
from ...util import paths, process
from . import c_units, lint_cache
from .tally import Tally

_SOURCE_FOLDERS = (".ci", "docs", "hw", "include", "scripts", "target",
                   "tests")


@dataclass(frozen=True)
class _Check:
    name: str
    command: process.Command
    # All that it reads, or None if its result must not be remembered.
    inputs: Callable[[], Sequence[Path] | None] = lambda: None
    folder: Path = paths.ROOT
    # For tools that print warnings and still succeed.
    must_be_silent: bool = False

    def complaint(self) -> str | None:
        inputs = self.inputs()
        stamp = lint_cache.stamp_for(self.command, inputs) if inputs else None
        if stamp and stamp.exists():
            return None
        result = subprocess.run(
            self.command, cwd=self.folder, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            errors="replace")
        if result.returncode or (self.must_be_silent and result.stdout):
            return result.stdout
        if stamp:
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.touch()
        return None


def run(tally: Tally) -> None:
    sources = sorted(path for folder in _SOURCE_FOLDERS
                     for path in (paths.ROOT / folder).rglob("*")
                     if path.is_file() and "__pycache__" not in path.parts)
    qemu = QemuBuild(paths.build_dir())
    checks = [*_script_checks(sources), *_style_checks(sources, qemu),
              *_compiler_checks(sources, qemu, tally)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for check, complaint in zip(checks, pool.map(_Check.complaint,
                                                     checks)):
            if complaint is None:
                tally.passed += 1
            else:
                print(f"--- {check.name}\n{complaint}", flush=True)
                tally.failed.append(f"lint: {check.name}")
    print(f"ran {len(checks)} checks", flush=True)


def _short(path: Path) -> str:
    return str(path.relative_to(paths.ROOT))


def _these(*inputs: Path) -> Sequence[Path]:
    return inputs


def _with_suffix(sources: Sequence[Path], *suffixes: str) -> list[Path]:
    return [path for path in sources if path.suffix in suffixes]


def _is_shell_script(path: Path) -> bool:
    return (path.suffix == ".sh" or
            path.read_bytes().startswith((b"#!/bin/sh", b"#!/bin/bash")))


def _script_checks(sources: Sequence[Path]) -> Iterator[_Check]:
    python = [_short(path) for path in _with_suffix(sources, ".py")]
    yield _Check("mypy", [
        paths.PYTHON, "-m", "mypy", "--strict", "--cache-dir",
        paths.build_dir() / "mypy-cache",
        # The oldest host's: Ubuntu 22.04
        "--python-version=3.10",
        *(name for name in python if not name.startswith("tests/"))])
    yield _Check("flake8", [paths.PYTHON, "-m", "flake8", *python])
    for path in sources:
        if _is_shell_script(path):
            yield _Check(f"shellcheck {_short(path)}",
                         ["shellcheck", "--external-sources", _short(path)])


def _style_checks(sources: Sequence[Path],
                  qemu: QemuBuild) -> Iterator[_Check]:
    script = qemu.source / "scripts/checkpatch.pl"
    for kind, group in (("--file", _with_suffix(sources, ".c", ".h", ".inc")),
                        ("--patch", overlay.patches(paths.ROOT))):
        for path in group:
            yield _Check(
                f"checkpatch {_short(path)}",
                ["perl", script, "--no-tree", "--terse", "--no-summary",
                 "--no-signoff", kind, _short(path)],
                partial(_these, script, path), must_be_silent=True)


def _compiler_checks(sources: Sequence[Path], qemu: QemuBuild,
                     tally: Tally) -> Iterator[_Check]:
    c_files = _with_suffix(sources, ".c")
    # A file that QEMU and the unit tests share is checked as QEMU has it.
    compiled = {(unit.source, unit.variant): unit for unit in (
        *c_units.from_database(paths.build_dir(), c_files),
        *c_units.from_database(qemu.objects, c_files),
        *c_units.for_arm64_hosts(cross_build.emulator().parent, c_files),
        *c_units.of_fuzz_targets(c_files),
        *c_units.of_guests(c_files))}.values()
    units = list(compiled)
    for path in sorted(set(c_files) - {unit.source for unit in compiled}):
        # Stubs, for one, are built only into emulators without the device.
        if neighbours := [unit for unit in compiled
                          if unit.source.parent == path.parent]:
            units.append(replace(neighbours[-1], source=path))
        else:
            tally.failed.append(f"lint: no build compiles {_short(path)}")

    for unit in units:
        yield from _unit_checks(unit)


def _unit_checks(unit: c_units.Unit) -> Iterator[_Check]:
    name = f"{_short(unit.source)} ({unit.variant})"
    gcc = (f"{unit.triplet}-gcc" if unit.triplet else "gcc", *unit.flags)

    def inputs(*settings: Path) -> list[Path] | None:
        code = lint_cache.included_by(gcc, unit.source, unit.folder)
        return code and [*settings, *code]

    yield _Check(f"gcc {name}",
                 [*gcc, "-fdiagnostics-color=never", "-Werror", "-S", "-o",
                  os.devnull, unit.source], inputs, unit.folder)
    # GCC's warning and code generation options mean little to Clang.
    flags = [flag for flag in unit.flags
             if not flag.startswith(("-W", "-f", "-no-pie")) or
             flag == "-ffreestanding"]
    if unit.triplet:
        flags.append(f"--target={unit.triplet}")
    yield _Check(f"clang-tidy {name}",
                 ["clang-tidy", "--quiet", unit.source, "--", *flags],
                 partial(inputs, paths.ROOT / ".clang-tidy"), unit.folder)
