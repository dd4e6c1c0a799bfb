# SPDX-License-Identifier: GPL-2.0-or-later
"""Adding this machine's Python, tools and libraries to an installed copy.

glibc stays the host's, since it must match the host's loader and settings.
"""

import re
import shutil
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from ..apt import provenance
from ..util import paths, process
from ..util.report import Error

_TOOLS = {"python3": paths.PYTHON,
          **{name: f"/usr/bin/{name}" for name in (
              "setpriv", "unshare", "unsquashfs", "readelf", "addr2line",
              "c++filt")}}
# The others would bring OpenSSL, SQLite, ncurses and more.
_PYTHON_EXTENSIONS = ("_ctypes", "_json", "_lzma", "resource", "termios")
_GLIBC = "libc6"


def add_to(home: Path) -> None:
    tools = [Path(path) for path in _TOOLS.values()]
    for name, path in _TOOLS.items():
        shutil.copy(path, home / "bin" / name)
    programs = sorted((home / "bin").iterdir())
    packages = {_owner(path) for path in tools} | _copy_python_library(home)

    extensions = (home / "lib").rglob("*.so")
    for library in _libraries_of([*programs, *extensions]):
        if (owner := _owner(library)).partition(":")[0] != _GLIBC:
            shutil.copy(library, home / "lib")
            packages.add(owner)
    for program in programs:
        # Unlike a RUNPATH, an RPATH holds for the libraries' own needs too,
        # and goes before the user's LD_LIBRARY_PATH.
        process.capture(["patchelf", "--force-rpath", "--set-rpath",
                         "$ORIGIN/../lib", program],
                        f"cannot relink {program}")
    provenance.note_installed(packages, home)


def _copy_python_library(home: Path) -> set[str]:
    """Return the packages that it came from."""
    library = Path(sysconfig.get_path("stdlib"))
    packages = {_owner(library / name) for name in ("os.py", "tarfile.py")}
    listing = process.capture(["dpkg-query", "--listfiles", *packages],
                              "cannot list Python's files")
    for path in map(Path, listing.splitlines()):
        is_wanted = (path.suffix == ".py" or
                     path.name.partition(".")[0] in _PYTHON_EXTENSIONS)
        if is_wanted and path.is_relative_to(library) and path.is_file():
            copy = home / "lib" / path.relative_to(library.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    return packages


def _libraries_of(programs: Iterable[Path]) -> set[Path]:
    listing = process.capture(["ldd", *programs], "cannot list the libraries",
                              env={"LD_LIBRARY_PATH": "", "LD_PRELOAD": ""})
    if absent := re.findall(r"(\S+) => not found", listing):
        raise Error(f"this machine lacks {', '.join(sorted(set(absent)))}")
    return set(map(Path, re.findall(r"=> (/.*) \(0x", listing)))


def _owner(path: Path) -> str:
    """dpkg may know a file of /usr/lib by its old place in /lib."""
    real = path.resolve()
    listing = process.capture(
        ["dpkg-query", "--search", f"*{str(real).removeprefix('/usr')}"],
        f"{path} is from no Debian package, so its licence is unknown")
    for line in listing.splitlines():
        package, _, name = line.partition(": ")
        if " " not in package and Path(name).resolve() == real:
            return package
    raise Error(f"{path} is from no Debian package, so its licence is unknown")
