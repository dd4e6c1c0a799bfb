# SPDX-License-Identifier: GPL-2.0-or-later
"""Downloads and the lock file, against small signed archives of our own."""

import io
import os
import random
import re
import subprocess
import tarfile

import pytest

from vpmu.apt import debian, lock, parts, suites
from vpmu.arch import X86_64
from vpmu.build import qemu_source
from vpmu.image import extra_packages, userland
from vpmu.util import files, paths
from vpmu.util.report import Error

PACKAGE = random.Random(2).randbytes(1_000_000)
EXPIRED = "Valid-Until: Sat, 08 Jan 2022 00:00:00 UTC\n"


@pytest.fixture
def sample(mirror):
    file = mirror.add("sample", "1", PACKAGE)
    mirror.publish("trixie", [file])
    return file


def test_an_interrupted_download_is_resumed(mirror, sample):
    mirror.cut_at = 400_000
    with pytest.raises(Error, match="again to resume"):
        debian.packages(["sample"])

    mirror.cut_at = None
    mirror.offsets.clear()
    for _ in range(2):
        [path] = debian.packages(["sample"])
        assert path.read_bytes() == PACKAGE
    assert mirror.offsets == [400_000]


def test_a_damaged_package_is_refused(mirror, sample):
    mirror.files[f"/{sample.path}"] = PACKAGE[::-1]
    with pytest.raises(Error, match="download failed"):
        debian.packages(["sample"])

    mirror.files[f"/{sample.path}"] = PACKAGE
    [path] = debian.packages(["sample"])
    assert path.read_bytes() == PACKAGE
    path.write_bytes(PACKAGE[::-1])
    assert debian.packages(["sample"])[0].read_bytes() == PACKAGE


def test_an_archive_signed_by_another_key_is_refused(mirror, sample,
                                                     monkeypatch):
    monkeypatch.delenv("VPMU_DEBIAN_KEYRING")
    with pytest.raises(Error, match="cannot fetch the lists of trixie"):
        debian.packages(["sample"])
    assert mirror.offsets == []


def test_only_what_is_needed_is_asked_for(mirror, sample):
    debian.packages(["sample"], X86_64)
    assert not re.search("arm64|source|bookworm", " ".join(mirror.requests))


def test_expired_lists_serve_only_as_a_snapshot(mirror, monkeypatch):
    mirror.publish("trixie", [mirror.add("sample", "1", b"old")],
                   fields=EXPIRED)
    with pytest.raises(Error, match="(?s)expired.*VPMU_DEBIAN_SNAPSHOT"):
        debian.packages(["sample"])
    monkeypatch.setenv("VPMU_DEBIAN_SNAPSHOT", mirror.address)
    assert debian.packages(["sample"])[0].read_bytes() == b"old"


def test_an_interrupted_step_is_done_again(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        files.made_once(tmp_path / "made", "testing", interrupted)
    made = files.made_once(tmp_path / "made", "testing",
                           lambda folder: (folder / "whole").touch())
    assert os.listdir(made) == ["whole"]


def add_qemu(mirror, version):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tarball:
        for name, content in {"VERSION": version.encode(),
                              "pc-bios/meson.build": b""}.items():
            member = tarfile.TarInfo(f"qemu/{name}")
            member.size = len(content)
            tarball.addfile(member, io.BytesIO(content))
    return mirror.add("qemu", version, packed.getvalue(), ".orig.tar.gz")


@pytest.fixture
def locked_qemu(mirror, tmp_path, monkeypatch):
    """The lock names 10.0.1, but the mirror lists only 10.0.2."""
    monkeypatch.setattr(lock, "PATH", tmp_path / "debian.lock")
    old = add_qemu(mirror, "10.0.1")
    lock.write({"qemu": [old]})
    mirror.publish("trixie", sources=[add_qemu(mirror, "10.0.2")])
    return old


def version_taken(tmp_path):
    qemu_source.update(qemu_source.DEBIAN, tmp_path / "src", lambda: None)
    return (tmp_path / "src/VERSION").read_text()


def test_the_locked_version_goes_before_a_newer(mirror, locked_qemu, tmp_path):
    assert version_taken(tmp_path) == "10.0.1"
    assert mirror.requests == [f"/{locked_qemu.path}"]
    assert version_taken(tmp_path / "again") == "10.0.1"
    assert len(mirror.requests) == 1


def test_a_snapshot_has_what_the_mirror_dropped(mirror, snapshot, locked_qemu,
                                                tmp_path, capfd):
    snapshot.files[f"/{locked_qemu.path}"] = mirror.files.pop(
        f"/{locked_qemu.path}")
    assert version_taken(tmp_path) == "10.0.1"
    assert "warning" not in capfd.readouterr().err


def test_the_newest_is_the_last_resort(mirror, locked_qemu, tmp_path, capfd,
                                       monkeypatch):
    dropped = mirror.files.pop(f"/{locked_qemu.path}")
    assert version_taken(tmp_path) == "10.0.2"
    assert re.search(r"warning: debian.lock names qemu 10.0.1, .* newest "
                     r"instead: qemu 10.0.2\.", capfd.readouterr().err)

    monkeypatch.setenv("VPMU_LOCKED", "1")
    with pytest.raises(Error, match="qemu 10.0.1, .* --locked allows no"):
        version_taken(tmp_path)
    mirror.files[f"/{locked_qemu.path}"] = dropped
    assert version_taken(tmp_path) == "10.0.1"


def test_a_bad_download_is_no_reason_for_a_newer(mirror, locked_qemu,
                                                 tmp_path):
    mirror.files[f"/{locked_qemu.path}"] = b"something else"
    with pytest.raises(Error, match="download failed"):
        version_taken(tmp_path)


def test_a_new_lock_replaces_the_source(mirror, locked_qemu, tmp_path):
    version_taken(tmp_path)
    lock.write({"qemu": parts.QEMU.newest()})
    assert version_taken(tmp_path) == "10.0.2"


@pytest.mark.parametrize("command", [["build"], ["run", "--", "true"]])
def test_commands_refuse_with_locked(command, mirror, tmp_path):
    result = subprocess.run(
        [paths.SCRIPTS / command[0], "--locked", *command[1:]], text=True,
        capture_output=True,
        env={**os.environ, "VPMU_BUILD_DIR": tmp_path / "build"})
    assert result.returncode == 125
    assert "--locked allows no other" in result.stderr


def test_the_lock_names_every_part():
    for part in parts.every():
        assert lock.files_of(part)


@pytest.fixture
def two_releases(mirror):
    base = [mirror.add(name, "1", b"x") for name in (*userland.PACKAGES, "rr")]
    mirror.publish("trixie", [*base, mirror.add("new", "1", b"x")])
    mirror.publish("bookworm", [*base, mirror.add("old", "1", b"x")])


@pytest.mark.parametrize("names, suite", [
    (["rr"], "trixie"), (["rr", "new"], "trixie"), (["rr", "old"], "bookworm"),
    (["rr/bookworm"], "bookworm"), (["rr/bookworm-backports"], "bookworm"),
    (["rr/oldstable"], "bookworm"), (["rr/trixie-backports"], "trixie"),
    (["rr/sid"], "sid")], ids=str)
def test_packages_select_their_guest(names, suite, mirror, two_releases):
    assert extra_packages.suite_of(X86_64, names, None) is suites.SUITES[suite]
    # The choice holds without a network.
    mirror.files.clear()
    files.remove(paths.cache_dir() / "apt")
    assert extra_packages.suite_of(X86_64, names, None) is suites.SUITES[suite]


@pytest.mark.parametrize("names, chosen, message", [
    (["old", "new"], None, "(?s)trixie cannot supply.*old"),
    (["rr/bookworm"], "sid", "rr/bookworm does not fit --debian sid"),
    (["rr/bookworm", "jq/sid"], None, "jq/sid does not fit the other"),
    (["rr/jammy"], None, "rr/jammy does not fit any guest")], ids=str)
def test_packages_that_fit_no_guest(names, chosen, message, two_releases):
    with pytest.raises(Error, match=message):
        extra_packages.suite_of(X86_64, names, chosen)
