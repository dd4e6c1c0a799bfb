# SPDX-License-Identifier: GPL-2.0-or-later
"""The folders of a deterministic guest that works on the host's own files."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...config import GuestConfig
from ...util.report import Error
from .. import whole_input
from . import exclusions
from .shares import Share

_MAX_INPUT = 1536 << 20
# What changes by itself; the guest has its own.
_NEVER_SHOWN = ("/proc", "/sys", "/dev", "/run")


class InPlaceFolders:
    """Beside the shares, there is one with the job and one for results."""

    def __init__(self, config: GuestConfig, disks: Mapping[str, Path],
                 stdin: int | None) -> None:
        self._config = config
        self._room = _MAX_INPUT
        content = whole_input.read(stdin, config.timeout, self._reserve)
        self._home = tempfile.TemporaryDirectory(prefix="vpmu-")
        self._job = Path(self._home.name, "job")
        self._job.mkdir()
        (self._job / "input").write_bytes(content)
        for name, disk in disks.items():
            (self._job / name).symlink_to(disk)
        self.results = Path(self._home.name, "results")
        self.results.mkdir()

    def close(self) -> None:
        self._home.cleanup()

    def _reserve(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise Error(f"stdin has more than {_MAX_INPUT >> 20}M; let the "
                        "command read a file instead")

    def set_job(self, job: bytes) -> None:
        (self._job / "job").write_bytes(job)

    def exports(self, shares: Sequence[Share],
                results: Path) -> dict[str, list[str]]:
        """What the file server serves, by tag."""
        config = self._config
        hidden = exclusions.anchored(
            [*config.excludes, self._home.name, str(results)], config.cwd)
        served = {"payload": ["linked-files", str(self._job)],
                  "results": ["repeatable", str(results)]}
        if config.visible_host_files != "none":
            served["host"] = ["read-only", "/", *_NEVER_SHOWN, *hidden]
        for share in shares:
            served[share.tag] = [
                "repeatable" if share.writable else "read-only",
                str(share.host_path), *hidden]
        return served
