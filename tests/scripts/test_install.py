# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/install, from this tree, a release tarball and a clone."""

import os
import shutil
import subprocess

import pytest

from support import scripts
from vpmu.arch import ARCHES
from vpmu.build import build_tools, project
from vpmu.util import paths

COMMANDS = ["vpmu-calibrate", "vpmu-check-host", "vpmu-perf", "vpmu-profile",
            "vpmu-qemu-img", "vpmu-qemu-nbd", "vpmu-qemu-system-aarch64",
            "vpmu-qemu-system-x86_64", "vpmu-record", "vpmu-run"]


def install(prefix, source=paths.ROOT, **options):
    return subprocess.run([source / "scripts/install", prefix], text=True,
                          capture_output=True, **options)


def check_copy(prefix, folder):
    assert sorted(os.listdir(prefix / "bin")) == COMMANDS
    assert not [path for path in prefix.rglob("*")
                if not path.resolve().is_relative_to(prefix)]
    cache = folder / "cache"
    for arch in ARCHES.values():
        assert subprocess.check_output(
            [prefix / "bin/vpmu-run", *scripts.SAFETY_NET, "--arch", arch.name,
             "--", "uname", "-m"],
            cwd=folder, stdin=subprocess.DEVNULL, text=True,
            env={**os.environ, "VPMU_CACHE_DIR": cache}) == f"{arch.name}\n"
        emulator = prefix / "bin" / f"vpmu-{arch.emulator}"
        assert "spe-units" in subprocess.check_output(
            [emulator, "-device", "vpmu,help"], text=True)
    # It has neither built nor fetched anything.
    assert os.listdir(cache) == ["boots"]
    for path in (prefix, cache):
        shutil.rmtree(path)


def test_a_copy_replaces_the_last_and_can_be_moved(tmp_path):
    earlier = tmp_path / "prefix/lib/vpmu"
    earlier.mkdir(parents=True)
    for name in (paths.VERSION_FILE.name, "stale"):
        (earlier / name).touch()
    result = install(tmp_path / "prefix")
    assert result.returncode == 0, result.stderr
    assert not (earlier / "stale").exists()
    check_copy((tmp_path / "prefix").rename(tmp_path / "my prefix"), tmp_path)


@pytest.mark.extended
@pytest.mark.skipif(not (paths.ROOT / ".git").exists(),
                    reason="needs a git checkout")
def test_a_copy_outlives_a_release_and_a_clone(tmp_path):
    """Both hold the last commit. The checkout has filled the ccache."""
    source = tmp_path / f"vpmu-{project.version()}"
    clone, dist = tmp_path / "clone", tmp_path / "dist"
    subprocess.run(["git", "clone", "--quiet", paths.ROOT, clone], check=True)
    for arguments in (["setup", dist, clone],
                      ["dist", "-C", dist, "--no-tests"]):
        subprocess.run([*build_tools.meson(), *arguments], check=True)
    [tarball] = dist.glob("meson-dist/*.tar.xz")
    subprocess.run(["tar", "-xf", tarball], cwd=tmp_path, check=True)

    def install_and_delete():
        result = install(tmp_path / "prefix", source, env={
            **os.environ, "VPMU_BUILD_DIR": source / "build"})
        assert result.returncode == 0, result.stderr
        (source / "build").rename(tmp_path / "kept")
        shutil.rmtree(source)
        check_copy(tmp_path / "prefix", tmp_path)

    install_and_delete()
    # In the same place, the clone can go on with that build.
    clone.rename(source)
    (tmp_path / "kept").rename(source / "build")
    install_and_delete()
    shutil.rmtree(tmp_path / "kept")


@pytest.mark.parametrize("name", ["bin/vpmu-run", "lib/vpmu/notes", "bin"])
def test_files_of_others_are_left_alone(name, tmp_path):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    result = install(tmp_path)
    assert result.returncode == 125
    assert str(tmp_path / name.removesuffix("/notes")) in result.stderr
    assert (tmp_path / name).read_text() == "mine"
