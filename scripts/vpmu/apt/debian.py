# SPDX-License-Identifier: GPL-2.0-or-later
"""Fetching from Debian's archive, through an apt state of our own.

apt checks the signatures and the hashes, and resumes partial downloads. The
machine's own sources, lists and installed packages are left alone.
"""

import os
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..arch import ARCHES, Arch, default_arch
from ..util import files, paths, process
from ..util.report import Error, say

RELEASE = "bookworm"
BACKPORTS = f"{RELEASE}-backports"
SOURCE_RELEASE = "trixie"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

_MAIN_SUITES = (RELEASE, SOURCE_RELEASE, "stable", "oldstable", "testing",
                "unstable", "sid")
_LISTS_LIFETIME = 3600


def find_mirror() -> str:
    """The address of Debian's main archive in the machine's apt sources."""
    if chosen := os.environ.get("VPMU_DEBIAN_MIRROR"):
        return chosen

    def targets(*selection: str) -> list[list[str]]:
        listing = process.capture(
            ["apt-get", "indextargets", "--format", "$(RELEASE) $(REPO_URI)",
             *selection, "Component: main"], "cannot read apt's sources")
        return [line.split(" ", 1) for line in listing.splitlines()
                if " cdrom:" not in line]

    # Origins are known only once the machine has fetched its lists.
    candidates = targets("Origin: Debian", "Label: Debian")
    if not candidates:
        named = targets("--no-release-info")
        candidates = [row for row in named if row[0] in _MAIN_SUITES]
        # Third parties name their suites after Debian's, but have no updates.
        candidates.sort(
            key=lambda row: [f"{row[0]}-updates", row[1]] not in named)
    if not candidates:
        raise Error("apt's sources name no Debian mirror; "
                    "set VPMU_DEBIAN_MIRROR to the address of one")
    return candidates[0][1]


@dataclass(frozen=True)
class _Download:
    uri: str
    name: str
    size: int
    checksum: str


class Archive:
    def __init__(self, keyring: Path = KEYRING) -> None:
        self._keyring = keyring
        self._state = paths.cache_dir() / "apt"
        self._downloads = paths.cache_dir() / "downloads"

    def packages(self, names: Sequence[str], arch: Arch | None = None,
                 with_dependencies: bool = False) -> list[Path]:
        """Fetch binary packages, each given as NAME or NAME/SUITE."""
        verb = "install" if with_dependencies else "download"
        return self._fetch([verb, *names], arch or default_arch())

    def upstream_tarball(self, source_package: str) -> Path:
        fetched = self._fetch(["source", "--only-source", source_package],
                              default_arch())
        return next(path for path in fetched if ".orig.tar." in path.name
                    and path.suffix != ".asc")

    @contextmanager
    def _current_lists(self) -> Iterator[None]:
        with files.locked(self._state / "vpmu.lock", "downloading"):
            self._configure()
            stamp = self._state / "updated"
            fresh = (stamp.exists() and
                     time.time() - stamp.stat().st_mtime < _LISTS_LIFETIME)
            if not fresh and self._update():
                stamp.touch()
            try:
                yield
            except Error:
                # The archive drops old versions: the lists may be at fault.
                stamp.unlink(missing_ok=True)
                raise

    def _fetch(self, request: list[str], arch: Arch) -> list[Path]:
        with self._current_lists():
            wanted = self._resolve(request, arch)
            self._download(wanted)
        return [self._downloads / item.name for item in wanted]

    def _configure(self) -> None:
        state = self._state
        for folder in ("lists/partial", "archives/partial", "empty"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        (state / "status").touch()

        mirror = find_mirror()
        signed = f"signed-by={self._keyring}"
        arches = ",".join(arch.debian for arch in ARCHES.values())
        sources = (f"deb [arch={arches} {signed}] {mirror} {RELEASE} main\n"
                   f"deb [arch={arches} {signed}] {mirror} {BACKPORTS} main\n"
                   f"deb-src [{signed}] {mirror} {SOURCE_RELEASE} main\n")
        if files.read_stamp(state / "sources.list") != sources:
            (state / "updated").unlink(missing_ok=True)
            (state / "sources.list").write_text(sources)

        # The machine's proxy settings apply, but its hooks must not run.
        (state / "apt.conf").write_text("".join(
            f"#clear {name};\n" for name in (
                "APT::Update::Pre-Invoke", "APT::Update::Post-Invoke",
                "APT::Update::Post-Invoke-Success", "APT::Architectures",
                "APT::Default-Release")))

    def _options(self, arch: Arch) -> list[str]:
        state = self._state
        settings = {
            "Dir::State": state,
            "Dir::State::Lists": state / "lists",
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
            "Dir::Cache::Archives": state / "archives",
            "Dir::Cache::pkgcache": f"{arch.debian}.bin",
            "Dir::Cache::srcpkgcache": "",
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": state / "empty",
            "Dir::Etc::Preferences": state / "empty/none",
            "Dir::Etc::PreferencesParts": state / "empty",
            "APT::Architecture": arch.debian,
            "APT::Architectures": arch.debian,
            "APT::Install-Recommends": "false",
            # The _apt user cannot enter root's cache folder.
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            "Acquire::Retries": 3,
            "Acquire::IndexTargets::deb::DEP-11::DefaultEnabled": "false",
            "Acquire::IndexTargets::deb::CNF::DefaultEnabled": "false",
        }
        return ["-c", str(state / "apt.conf"),
                *(f"-o{name}={value}" for name, value in settings.items())]

    def _update(self) -> bool:
        say("fetching Debian's package lists")
        if process.show(["apt-get", *self._options(default_arch()),
                         "--error-on=any", "update"]):
            return True
        if not any((self._state / "lists").glob("*_Packages*")):
            raise Error(f"cannot fetch package lists from {find_mirror()}")
        say("going on with the lists fetched earlier")
        return False

    def _resolve(self, request: list[str], arch: Arch) -> list[_Download]:
        listing = process.capture(
            ["apt-get", *self._options(arch), "-qq", "--print-uris",
             "-oAcquire::ForceHash=SHA256", *request],
            f"Debian's archive cannot supply {' '.join(request[1:])}",
            cwd=self._state / "empty")
        rows = [shlex.split(line) for line in listing.splitlines()
                if line.startswith("'")]
        return [_Download(uri, name, int(size), checksum)
                for uri, name, size, checksum in rows]

    def _download(self, wanted: list[_Download]) -> None:
        needed = [item for item in wanted
                  if not (self._downloads / item.name).exists()]
        if not needed:
            return
        megabytes = sum(item.size for item in needed) / 1e6
        say(f"downloading {len(needed)} files, {megabytes:.0f} MB")
        partial = self._downloads / "partial"
        partial.mkdir(parents=True, exist_ok=True)
        triples = [word for item in needed for word in
                   (item.uri, str(partial / item.name), item.checksum)]
        if not process.show(["/usr/lib/apt/apt-helper",
                             *self._options(default_arch()),
                             "download-file", *triples]):
            raise Error("a download failed; "
                        "run the same command again to resume it")
        for item in needed:
            (partial / item.name).replace(self._downloads / item.name)


def unpack(packages: Sequence[Path], destination: Path) -> None:
    for package in packages:
        process.capture(["dpkg-deb", "--extract", package, destination],
                        f"cannot unpack {package}")


def field(package: Path, name: str) -> str:
    return process.capture(["dpkg-deb", "--field", package, name],
                           f"cannot read {package}").strip()
