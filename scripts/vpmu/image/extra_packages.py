# SPDX-License-Identifier: GPL-2.0-or-later
"""More of Debian's packages, unchanged, as a layer of the guest's root."""

from collections.abc import Sequence
from pathlib import Path

from ..apt import debian, host_packages
from ..apt.downloads import File
from ..apt.suites import BASE, BOOKWORM, SUITES, Suite
from ..arch import Arch
from ..util import files, paths
from ..util.report import Error, say
from . import bytecode, userland

_DISK = "disk.squashfs"
# What these meant to the first release, whatever Debian has done since
_ALIASES = {"oldstable": "bookworm",
            "oldstable-backports": "bookworm-backports"}


def _origin(name: str) -> str:
    origin = name.partition("/")[2]
    return _ALIASES.get(origin, origin)


def suites_for(names: Sequence[str], chosen: str | None) -> list[Suite]:
    """The guests that fit --debian and each NAME/SUITE, the best first."""
    if chosen and chosen not in SUITES:
        raise Error(f"--debian takes one of {', '.join(SUITES)}")
    fitting = [SUITES[chosen]] if chosen else [BASE, BOOKWORM, SUITES["sid"]]
    named = [name for name in names if _origin(name)]
    for name in named:
        fitting = [suite for suite in fitting if _origin(name) in (
            suite.release, f"{suite.release}-backports")]
        if not fitting:
            raise Error(
                f"--package {name} does not fit " +
                (f"--debian {chosen}" if chosen else
                 "the other packages" if name != named[0] else
                 f"any guest; those are {', '.join(SUITES)}"))
    return fitting if chosen or named else [BASE, BOOKWORM]


def suite_of(arch: Arch, names: Sequence[str], chosen: str | None) -> Suite:
    """Debian 12 serves a command line that names what only it has."""
    best, *others = suites_for(names, chosen)
    if not names or not others:
        return best
    memory = paths.cache_dir() / "guest" / (
        f"suite-{files.digest(arch.name, sorted(set(names)))}")
    if (name := files.read_stamp(memory)) not in SUITES:
        name = _first_that_has(arch, names, best, others[0]).name
        files.write_if_changed(memory, name.encode())
    return SUITES[str(name)]


def _first_that_has(arch: Arch, names: Sequence[str], best: Suite,
                    other: Suite) -> Suite:
    try:
        _resolve(arch, best, names)
    except debian.Unavailable as refusal:
        try:
            _resolve(arch, other, names)
        except Error:
            raise refusal from None
        say(f"only {other.name} has all of {', '.join(names)}, so this is as "
            f"with --debian {other.name}")
        return other
    return best


def _resolve(arch: Arch, suite: Suite,
             names: Sequence[str]) -> tuple[debian.Lists, list[File]]:
    lists = debian.Lists([suite.release, *filter(None, map(_origin, names))],
                         arch)
    return lists, lists.resolve("install", *userland.PACKAGES, *(
        f"{name.partition('/')[0]}/{_origin(name)}".rstrip("/")
        for name in names))


def layer(arch: Arch, suite: Suite, names: Sequence[str]) -> Path:
    """An image of the packages, and of what they need that the guest lacks."""
    names = sorted(set(names))
    base = userland.debian_userland(arch, suite)
    recipe = files.digest(Path(__file__).read_bytes(), base.home.name, names)

    def make(home: Path) -> None:
        host_packages.require("guest")
        lists, wanted = _resolve(arch, suite, names)
        with files.scratch_dir(home / "root") as root:
            debian.unpack(sorted(lists.fetch(
                [file for file in wanted
                 if file.package not in base.packages])), root)
            userland.merge_usr(root)
            bytecode.compile_in(root, suite)
            userland.pack(root, home / _DISK)

    return files.made_once(
        paths.cache_dir() / f"guest/packages-{arch.name}-{recipe}",
        f"fetching {', '.join(names)} for {arch.name}", make) / _DISK
