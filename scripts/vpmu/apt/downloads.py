# SPDX-License-Identifier: GPL-2.0-or-later
"""Files of Debian's archive, checked by their hashes and kept in the cache.

apt's helper does the transfer, so the machine's proxy settings apply, and a
partial download is resumed.
"""

import hashlib
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from urllib.parse import quote

from ..util import files, paths, process
from ..util.report import Error, last_lines, say

# The _apt user cannot enter root's cache folder.
APT_OPTIONS = ("-oAPT::Sandbox::User=root", "-oAcquire::Retries=3")

_ABSENT = re.compile(r"\s(404|410)\s|File not found")


@dataclass(frozen=True)
class File:
    package: str
    version: str
    path: str       # below a mirror's address
    sha256: str

    @property
    def in_cache(self) -> Path:
        return paths.cache_dir() / "downloads" / PurePath(self.path).name

    @property
    def is_cached(self) -> bool:
        return _has_hash(self.in_cache, self.sha256)


def transfer(arguments: Sequence[str | Path]) -> str:
    """Take an address, a path and maybe a hash, or many. Return the errors."""
    return subprocess.run(
        ["/usr/lib/apt/apt-helper", *APT_OPTIONS, "download-file", *arguments],
        stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace",
        stdout=sys.stderr if sys.stderr.isatty() else subprocess.DEVNULL,
        env=process.environment({"LC_ALL": "C"})).stderr


def fetch(wanted: Sequence[File], mirrors: Sequence[str]) -> list[File]:
    """Return those that no mirror has. Any other failure is an error."""
    with files.locked(paths.cache_dir() / "downloads.lock", "downloading"):
        needed = [file for file in wanted if not file.is_cached]
        if needed:
            say(f"downloading {needed[0].package}" +
                (f" and {len(needed) - 1} more" if needed[1:] else ""))
        faults = []
        for mirror in mirrors:
            if needed:
                faults += _fetch_from(mirror, needed)
                needed = [file for file in needed if not file.is_cached]
    if needed and faults:
        raise Error("a download failed; run the same command again to resume "
                    "it:\n" + last_lines("\n".join(faults)))
    return needed


def _fetch_from(mirror: str, needed: Sequence[File]) -> list[str]:
    partial = paths.cache_dir() / "downloads/partial"
    partial.mkdir(parents=True, exist_ok=True)
    errors = transfer([word for file in needed for word in (
        f"{mirror}/{quote(file.path)}", str(partial / file.in_cache.name),
        f"SHA256:{file.sha256}")])
    for file in needed:
        copy = partial / file.in_cache.name
        if _has_hash(copy, file.sha256):
            # A mirror in a folder gives a link.
            files.write_if_changed(file.in_cache, copy.read_bytes())
            copy.unlink()
    return [line for line in errors.splitlines()
            if line.startswith("E:") and line != "E: Download Failed" and
            not _ABSENT.search(line)]


def _has_hash(path: Path, sha256: str) -> bool:
    return (path.exists() and
            hashlib.sha256(path.read_bytes()).hexdigest() == sha256)
