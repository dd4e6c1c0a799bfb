# SPDX-License-Identifier: GPL-2.0-or-later
"""Telling the user which CPU model a mistyped --cpu may have meant."""

import difflib
from pathlib import Path

from ..arch import ARCHES, Arch
from ..build import project
from ..config import GuestConfig
from ..util import process
from ..util.report import Error

_SUGGESTIONS = 4


def check(config: GuestConfig) -> None:
    """Refuse a model that the emulator lacks. This never starts a build."""
    model = (config.cpu or "").partition(",")[0]
    known = _models(config.arch, config.qemu) if model else []
    if not known or model in known or model == "help":
        return
    for arch in ARCHES.values():
        if arch != config.arch and model in _models(arch):
            raise Error(f"--cpu {model} is an {arch.name} model; "
                        f"add --arch {arch.name}")
    raise Error(f"--cpu {model} is no {config.arch.name} model; the nearest "
                f"are {', '.join(_nearest(model, known))}")


def _models(arch: Arch, emulator: Path | None = None) -> list[str]:
    is_full = project.has_full(arch)
    if not emulator and not project.is_built(arch, is_full):
        return []
    listing = process.capture(
        [(emulator or project.emulator(arch, is_full)).absolute(), "-cpu",
         "help"], "cannot list QEMU's CPU models")
    # Under a heading, each line begins with a model. x86's flags come later.
    lines = listing.partition("\n\n")[0].splitlines()[1:]
    return [line.split()[0] for line in lines]


def _nearest(typed: str, known: list[str]) -> list[str]:
    def remoteness(model: str) -> tuple[bool, bool, float]:
        ours, theirs = typed.lower(), model.lower()
        likeness = difflib.SequenceMatcher(None, ours, theirs).ratio()
        # The versions of one model would crowd out all others.
        is_version = theirs.rpartition("-v")[0] in aliases
        return ours not in theirs, is_version and "-v" not in ours, -likeness

    aliases = {model.lower() for model in known}
    return sorted(known, key=remoteness)[:_SUGGESTIONS]
