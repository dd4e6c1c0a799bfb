# SPDX-License-Identifier: GPL-2.0-or-later
"""Adding this machine's Python, tools and libraries to an installed copy.

The C library and its loader come too. An ELF file can name its loader only by
an absolute path, so each program moves to libexec, and a script starts it.
"""

import re
import shutil
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from ..apt import provenance
from ..arch import default_arch
from ..record import btf
from ..util import paths, process
from ..util.report import Error

_TOOLS = {"python3": paths.PYTHON,
          **{name: f"/usr/bin/{name}" for name in (
              "setpriv", "unshare", "unsquashfs", "readelf", "addr2line",
              "c++filt", "zstd")}}

# QEMU seeks its firmware from /proc/self/exe, which is the loader. So that is
# in bin. The path goes before LD_LIBRARY_PATH, and no child inherits it.
_STARTER = """\
#!/bin/sh
self=$(readlink -f "$0")
home=${self%/bin/*}
exec "$home/bin/ld.so" --inhibit-cache --library-path '$ORIGIN/../lib' \\
    --argv0 "$self" "$home/libexec/${self##*/}" "$@"
"""
# Python would take bytecode for stale once tar has set the times.
_COMPILE = ("-m", "compileall", "-q", "-f", "--invalidation-mode",
            "unchecked-hash")


def add_to(home: Path) -> None:
    tools = [Path(path) for path in _TOOLS.values()]
    for name, path in _TOOLS.items():
        shutil.copy(path, home / "bin" / name)
    programs = sorted((home / "bin").iterdir())
    packages = {_owner(path) for path in tools} | _copy_python_library(home)

    extensions = (home / "lib").rglob("*.so")
    # The scripts load this themselves, where the host's release has it.
    loaded = [*Path("/usr/lib", default_arch().triplet).glob(btf.LIBRARY)]
    for library in {*loaded,
                    *_libraries_of([*programs, *extensions, *loaded])}:
        shutil.copy(library, home / "lib")
        packages.add(_owner(library))
    shutil.copy(default_arch().loader, home / "bin/ld.so")
    for program in programs:
        program.rename(home / "libexec" / program.name)
        program.write_text(_STARTER)
        program.chmod(0o755)
    provenance.note_installed(packages, home)
    process.capture(
        [paths.PYTHON, *_COMPILE, "-s", home, home / "lib", home / "scripts"],
        "cannot compile the Python modules",
        env={"PYTHONHASHSEED": "0", "PYTHONPYCACHEPREFIX": "",
             "PYTHONOPTIMIZE": ""})


def _copy_python_library(home: Path) -> set[str]:
    """Return the packages that it came from."""
    library = Path(sysconfig.get_path("stdlib"))
    packages = {_owner(library / name) for name in ("os.py", "tarfile.py")}
    listing = process.capture(["dpkg-query", "--listfiles", *packages],
                              "cannot list Python's files")
    for path in map(Path, listing.splitlines()):
        is_wanted = (path.suffix in (".py", ".so") and
                     path.name != "sitecustomize.py")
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
