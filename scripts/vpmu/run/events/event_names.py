# SPDX-License-Identifier: GPL-2.0-or-later
"""Putting perf's own name into QEMU's warning of an unsupported event.

QEMU has names from libpfm4, which lacks some and spells others differently.
"""

import json
import re
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ... import guest
from ...build import project
from ...config import GuestConfig
from ...image import userland
from ...util import files, paths
from ...util.report import Error
from . import perf_events

_WARNING = re.compile(
    rb".*warning: vpmu: event (?:(?P<name>\S+) \()?(?P<encoding>[^\s)]+)\)? "
    rb"(?P<rest>is not supported.*)", re.DOTALL)
_MOST_NAMES = 3


class EventNames:
    def __init__(self, config: GuestConfig) -> None:
        self._config = config

    def rename(self, line: bytes) -> bytes:
        """Other lines stay as they are. The first warning may take seconds."""
        warning = _WARNING.fullmatch(line)
        if not warning:
            return line
        event = warning["encoding"]
        # The kernel may swap one off-core code for the other.
        key = event.decode(errors="replace").rpartition(",")[2].rstrip("/")
        names = self._names.get(key, [])
        name = " or ".join(names[:_MOST_NAMES]).encode() or warning["name"]
        if name:
            event = b"%s (%s)" % (name, event)
        return b"vpmu: warning: event %s %s" % (event, warning["rest"])

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        """By encoding. If perf cannot be asked, QEMU's names must do."""
        with suppress(Error, OSError, ValueError):
            kept: dict[str, list[str]] = json.loads(self._path().read_bytes())
            return kept
        names = {}
        with suppress(Error, OSError, ValueError):
            names = self._ask_perf()
            files.write_if_changed(self._path(), json.dumps(names).encode())
        return names

    def _path(self) -> Path:
        config = self._config
        return paths.cache_dir() / "event-names" / files.digest(
            project.version(), config.arch.name, config.accel, config.cpu,
            config.device,
            userland.debian_userland(config.arch, config.suite).perf_version)

    def _ask_perf(self) -> dict[str, list[str]]:
        with tempfile.TemporaryDirectory(prefix="vpmu-") as folder:
            result = guest.run(perf_events.lister(self._config, Path(folder)))
        if result.returncode:
            raise perf_events.failure(result.returncode)
        current: dict[str, list[str]] = {}
        deprecated: dict[str, list[str]] = {}
        for event in perf_events.parse(result.stdout):
            if event.code is not None:
                names = deprecated if event.is_deprecated else current
                key = (f"offcore_rsp={event.offcore_response:#x}"
                       if event.offcore_response else event.encoding)
                names.setdefault(key, []).append(event.name)
        return deprecated | current
