# SPDX-License-Identifier: GPL-2.0-or-later
"""Running a command under the profiler."""

import os
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from ..build import project
from ..config import GuestConfig, Profiler
from ..guest import Guest, GuestInterrupted, GuestTimeout
from ..run import bare_metal
from ..util.report import Error, say
from . import link, naming
from .elf_file import ElfFile
from .guest_files import GuestFiles
from .results import Profile
from .symbolizer import BareSymbolizer, LinuxSymbolizer

_SECONDS_ON_TERMINAL = 0.5
_SECONDS_IN_LOG = 30


@dataclass(frozen=True)
class Scope:
    functions: Sequence[str] = ()
    is_user_only: bool = False


class _Progress:
    def __init__(self) -> None:
        self._is_watched = os.isatty(2)
        self._last = time.monotonic()

    def show(self, instructions: int) -> None:
        pause = _SECONDS_ON_TERMINAL if self._is_watched else _SECONDS_IN_LOG
        if time.monotonic() - self._last > pause:
            self._last = time.monotonic()
            print(f"vpmu: {instructions // 10**6:,} M instructions so far",
                  end="\r" if self._is_watched else "\n", file=sys.stderr,
                  flush=True)

    def clear(self) -> None:
        if self._is_watched:
            print("\x1b[K", end="", file=sys.stderr, flush=True)


def events_of(config: GuestConfig) -> Sequence[str]:
    is_timed = config.device_property("timing") == "model"
    return link.EVENTS if is_timed else link.EVENTS[:1]


def with_profiler(config: GuestConfig, scope: Scope, descriptor: int = -1,
                  results: Path = Path()) -> GuestConfig:
    return replace(config, deterministic=True, profiler=Profiler(
        descriptor, results, bool(scope.functions), scope.is_user_only))


def record(config: GuestConfig, scope: Scope,
           wait: Callable[[Guest], int]) -> tuple[int, Profile | None]:
    """Return the command's status, and a profile unless it was killed."""
    ours, theirs = socket.socketpair()
    progress = _Progress()
    with (ours, theirs, tempfile.TemporaryDirectory(prefix="vpmu-") as results,
          tempfile.TemporaryDirectory(prefix="vpmu-") as scratch,
          ThreadPoolExecutor(1) as pool):
        config = with_profiler(config, scope, theirs.fileno(), Path(results))
        with Guest(config, stdin=0, stdout=1, stderr=2) as guest:
            theirs.close()
            launcher = guest.launcher
            if not launcher.kernel_symbols:
                return guest.wait(), None
            symbolizer = LinuxSymbolizer(
                config.arch, launcher.kernel_symbols,
                GuestFiles(config, launcher.disks, Path(scratch)),
                Path(results), scope.functions)
            served = pool.submit(link.serve, ours, symbolizer, progress.show)
            # Or QEMU would wait for ever, should that fail.
            served.add_done_callback(lambda _: ours.shutdown(socket.SHUT_RDWR))
            try:
                status = wait(guest)
            except (GuestTimeout, GuestInterrupted) as early_end:
                say(str(early_end))
                status = early_end.status
            finally:
                progress.clear()
        if not (report := served.result()) or not report["path"] and status:
            return status, None
        _check(*report["end"][0])
        profile = naming.profile_of(report, symbolizer, events_of(config))
    profile.status = status
    modules = launcher.kernel.modules
    profile.setting = _setting(config, scope, modules.name if modules
                               else launcher.kernel.release)
    return status, profile


def record_image(config: GuestConfig, scope: Scope,
                 image: bare_metal.BareImage,
                 symbols: Path | None) -> tuple[int, Profile | None]:
    """As record(), from the machine's first instruction to its end."""
    symbolizer = BareSymbolizer(image.path.name,
                                ElfFile(symbols) if symbols else None,
                                scope.functions)
    ours, theirs = socket.socketpair()
    device = (f"x-vpmu-profiler,bare=on,fd={theirs.fileno()},"
              f"focus={'on' if scope.functions else 'off'}")
    with (ours, theirs, ThreadPoolExecutor(1) as pool,
          bare_metal.started(replace(config, deterministic=True), image,
                             ["-device", device], [theirs.fileno()]) as qemu):
        theirs.close()
        served = pool.submit(link.serve, ours, symbolizer, lambda _: None)
        served.add_done_callback(lambda _: ours.shutdown(socket.SHUT_RDWR))
        try:
            status = bare_metal.wait(qemu, config)
        except GuestTimeout as early_end:
            say(str(early_end))
            status = early_end.status
    if not (report := served.result()):
        return status, None
    _check(*report["end"][0])
    profile = naming.profile_of(report, symbolizer, events_of(config))
    profile.status = status
    profile.setting = _setting(config, scope, "none")
    return status, profile


def _check(counted: int, guests_count: int, lacks_paths: int,
           lacks_frames: int, has_given_up: int) -> None:
    if has_given_up:
        raise Error("the profile was given up, since its functions, call "
                    "sites and stacks took more than 1 GiB")
    if counted != guests_count:
        say(f"warning: the profile has {counted:,} instructions, but the "
            f"guest's own counter has {guests_count:,}")
    if lacks_frames:
        say("warning: a stack was more than 262,144 frames deep, so some "
            "inclusive counts are too low")
    if lacks_paths:
        say("warning: there were more than a million call paths, so the flame "
            "graph shows the later ones as part of their callers")


def _setting(config: GuestConfig, scope: Scope,
             kernel: str) -> dict[str, object]:
    return {
        "command": list(config.command), "vpmu": project.version(),
        "kernel": kernel, "architecture": config.arch.name,
        "CPU model": config.cpu or config.arch.default_cpu,
        "device": list(config.device or ()), "vCPU count": config.vcpus,
        "memory": config.memory, "packages": sorted(config.packages),
        # A value may be a secret, and the file may be published.
        "environment": sorted(config.env),
        "scope": {"functions": list(scope.functions),
                  "user": scope.is_user_only}}
