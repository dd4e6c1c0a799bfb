# SPDX-License-Identifier: GPL-2.0-or-later
"""Asking Debian's archive what it has, through an apt state of our own.

apt checks the signatures. The machine's own sources, keys, lists and installed
packages play no part, and are left alone.
"""

import os
import shlex
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from ..arch import Arch, default_arch
from ..util import files, paths, process
from ..util.report import Error, last_lines, say
from . import downloads, mirrors, suites
from .downloads import File

KEYS = paths.SCRIPTS / "debian-keys"

_LISTS_LIFETIME = 3600
# The machine's proxy settings apply, but its hooks must not run.
_CLEARED = ("APT::Update::Pre-Invoke", "APT::Update::Post-Invoke",
            "APT::Update::Post-Invoke-Success", "APT::Architectures",
            "APT::Default-Release")


class Unavailable(Error):
    """The lists have arrived, but lack something that was asked for."""


def packages(names: Sequence[str], arch: Arch | None = None,
             suite: suites.Suite = suites.BASE,
             with_dependencies: bool = False) -> list[Path]:
    """Fetch the newest of each."""
    lists = Lists([suite.release], arch)
    return lists.fetch(lists.resolve(
        "install" if with_dependencies else "download", *names))


class Lists:
    """The binary packages of some suites, or their sources."""

    def __init__(self, names: Sequence[str], arch: Arch | None = None,
                 kind: str = "deb") -> None:
        self._names = list(dict.fromkeys(names))
        self._arch = arch or default_arch()
        self._kind = kind
        self._state = paths.cache_dir() / "apt" / "+".join(
            [kind, self._arch.debian, *self._names])

    def resolve(self, verb: str, *arguments: str) -> list[File]:
        """What that apt-get command would download into an empty system."""
        with self._current():
            result = self._apt("-qq", "--print-uris",
                               "-oAcquire::ForceHash=SHA256", verb, *arguments)
        if result.returncode:
            raise Unavailable(f"Debian's {' and '.join(self._names)} cannot "
                              f"supply all:\n{last_lines(result.stdout)}")
        return [_file_of(*shlex.split(line))
                for line in result.stdout.splitlines() if line.startswith("'")]

    def fetch(self, wanted: Sequence[File]) -> list[Path]:
        if absent := downloads.fetch(wanted, mirrors.every()):
            # The archive drops old versions: the lists may be at fault.
            (self._state / "updated").unlink(missing_ok=True)
            raise Error(f"the mirror lists {absent[0].path}, but lacks it; "
                        "the same command will fetch the lists again")
        return [file.in_cache for file in wanted]

    @contextmanager
    def _current(self) -> Iterator[None]:
        with files.locked(self._state / "vpmu.lock", "downloading"):
            settings = self._configure()
            stamp = self._state / "updated"
            if (files.read_stamp(stamp) != settings or
                    time.time() - stamp.stat().st_mtime > _LISTS_LIFETIME):
                if self._update():
                    stamp.write_text(settings)
            yield

    def _configure(self) -> str:
        """Return a digest of the settings."""
        state = self._state
        for folder in ("lists/partial", "archives/partial", "empty"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        (state / "status").touch()
        (state / "apt.conf").write_text(
            "".join(f"#clear {name};\n" for name in _CLEARED))

        keys = sorted(KEYS.glob("*.asc"))
        if own := os.environ.get("VPMU_DEBIAN_KEYRING"):
            keys.append(Path(own).absolute())
            if keys[-1].suffix not in (".gpg", ".asc"):
                raise Error("VPMU_DEBIAN_KEYRING must name a .gpg or .asc "
                            f"file, not {own}")
        files.remove(state / "keys")
        for index, key in enumerate(keys):
            files.write_if_changed(state / f"keys/{index}{key.suffix}",
                                   key.read_bytes())

        options = {mirrors.main(): "", **dict.fromkeys(
            mirrors.snapshots(), " check-valid-until=no")}
        sources = "".join(
            f"{self._kind} [arch={self._arch.debian}{more}] {mirror} {name} "
            "main\n" for mirror, more in options.items()
            for name in self._names)
        (state / "sources.list").write_text(sources)
        return files.digest(sources, keys)

    def _update(self) -> bool:
        say(f"fetching the lists of Debian's {' and '.join(self._names)}")
        result = self._apt("--error-on=any", "-q", "update")
        present = self._apt("indextargets", "--format", "$(RELEASE)").stdout
        errors = last_lines("\n".join(
            line for line in result.stdout.splitlines()
            if line.startswith(("E:", "W:"))))
        if absent := sorted(set(self._names) - set(present.split())):
            raise Error(
                f"cannot fetch the lists of {absent[0]} from {mirrors.main()}"
                f":\n{errors}\nIf that suite has left the mirror, or its "
                f"lists have expired, set {mirrors.SNAPSHOT_VARIABLE} to one "
                "that keeps it")
        # It is no fault that only one of several mirrors has a suite.
        if result.returncode and not mirrors.snapshots():
            say(f"going on with the lists fetched earlier:\n{errors}")
            return False
        return True

    def _apt(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        state = self._state
        settings = {
            "Dir::State": state,
            "Dir::State::Lists": state / "lists",
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
            "Dir::Cache::Archives": state / "archives",
            "Dir::Cache::pkgcache": "packages.bin",
            "Dir::Cache::srcpkgcache": "",
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": state / "empty",
            "Dir::Etc::Preferences": state / "empty/none",
            "Dir::Etc::PreferencesParts": state / "empty",
            "Dir::Etc::Trusted": state / "empty/none",
            "Dir::Etc::TrustedParts": state / "keys",
            "APT::Architecture": self._arch.debian,
            "APT::Architectures": self._arch.debian,
            "APT::Install-Recommends": "false",
            "Acquire::Languages": "none",
            "Acquire::IndexTargets::deb::DEP-11::DefaultEnabled": "false",
            "Acquire::IndexTargets::deb::CNF::DefaultEnabled": "false",
        }
        return subprocess.run(
            ["apt-get", "-c", state / "apt.conf", *downloads.APT_OPTIONS,
             *(f"-o{name}={value}" for name, value in settings.items()),
             *arguments], cwd=state / "empty", stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")


def _file_of(address: str, name: str, _: str, checksum: str) -> File:
    package, version = unquote(name).split("_")[:2]
    return File(package, version.partition(".orig.")[0],
                "pool/" + unquote(address.rpartition("/pool/")[2]),
                checksum.removeprefix("SHA256:"))


def unpack(packages: Sequence[Path], destination: Path) -> None:
    for package in packages:
        process.capture(["dpkg-deb", "--extract", package, destination],
                        f"cannot unpack {package}")


def field(package: Path, name: str) -> str:
    return process.capture(["dpkg-deb", "--field", package, name],
                           f"cannot read {package}").strip()
