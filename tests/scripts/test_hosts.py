# SPDX-License-Identifier: GPL-2.0-or-later
"""Other hosts, as mocks: their names, their apt sources and their keys."""

import os
import platform
import subprocess

import pytest

from vpmu.apt import debian, host_packages, mirrors
from vpmu.util import paths
from vpmu.util.report import Error


@pytest.fixture
def pose_as(monkeypatch):
    return lambda name, version: monkeypatch.setattr(
        platform, "freedesktop_os_release",
        lambda: {"ID": name, "VERSION_ID": version,
                 "PRETTY_NAME": f"{name} {version}"})


@pytest.fixture
def apt_sources(tmp_path, monkeypatch):
    """Takes the suite and the origin of each source, by its folder's name."""
    def write(**sources):
        for name, (suite, origin) in sources.items():
            release = tmp_path / name / "dists" / suite / "InRelease"
            release.parent.mkdir(parents=True)
            release.write_text(f"Origin: {origin}\nLabel: {origin}\n")
        (tmp_path / "sources.list").write_text("".join(
            f"deb file:{tmp_path / name} {suite} main\n"
            for name, (suite, _) in sources.items()))

    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc "{tmp_path}"; Dir::State::Lists "{tmp_path}";\n'
        f'Dir::Cache "{tmp_path}";\n')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.delenv("VPMU_DEBIAN_MIRROR", raising=False)
    monkeypatch.setattr(mirrors, "_TEMPLATE", tmp_path / "Debian.info")
    return write


@pytest.fixture
def no_root(tmp_path, monkeypatch):
    """Tells if anything has tried to become root."""
    tries = []
    monkeypatch.setenv("VPMU_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(host_packages, "_become_root", lambda: tries.append(1))
    return tries


def test_the_mirror_is_found_before_apt_has_any_lists(apt_sources, tmp_path):
    apt_sources(vendor=("bookworm", "Vendor"),
                security=("bookworm-security", "Debian"),
                debian=("bookworm", "Debian"))
    assert mirrors.main() == f"file:{tmp_path}/debian"


def test_ubuntu_takes_no_vendor_for_debian(apt_sources, pose_as, no_root,
                                           tmp_path):
    pose_as("ubuntu", "24.04")
    apt_sources(ubuntu=("noble", "Ubuntu"), browser=("stable", "Vendor"))
    with pytest.raises(Error, match="set VPMU_DEBIAN_MIRROR"):
        host_packages.install(["absent"])
    assert not no_root

    (tmp_path / "Debian.info").write_text(
        "Suite: trixie-security\nBaseURI: file:/security/\n\n"
        "Suite: trixie\nBaseURI: file:/main/debian/\n")
    assert mirrors.main() == "file:/main/debian"


def test_the_hosts_keys_play_no_part(tmp_path, monkeypatch):
    """The real mirror's lists pass on a host that trusts no key at all."""
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc::Trusted "{tmp_path}/none";\n'
        f'Dir::Etc::TrustedParts "{tmp_path}";\n')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.setenv("VPMU_CACHE_DIR", str(tmp_path / "cache"))
    assert debian.Lists(["trixie"]).resolve("download", "dash")

    # Nor do they help, on a host that has Debian's.
    monkeypatch.delenv("APT_CONFIG")
    monkeypatch.setenv("VPMU_CACHE_DIR", str(tmp_path / "other"))
    monkeypatch.setattr(debian, "KEYS", tmp_path)
    with pytest.raises(Error, match="cannot fetch the lists"):
        debian.Lists(["trixie"]).resolve("download", "dash")


@pytest.mark.parametrize("system, has, lacks", [
    (("ubuntu", "22.04"), "python3-tomli", "libzydis-dev"),
    (("ubuntu", "24.04"), "linux-tools-generic", "linux-perf"),
    (("debian", "13"), "linux-perf", "python3-tomli")], ids=str)
def test_each_system_has_its_packages(system, has, lacks, pose_as):
    pose_as(*system)
    packages = host_packages.packages_of(["build", "test"])
    assert has in packages and lacks not in packages


@pytest.mark.parametrize("system", [
    ("fedora", "42"), ("debian", "11"), ("ubuntu", "20.04")], ids=str)
def test_other_systems_are_pointed_to_the_tarball(system, pose_as, no_root):
    pose_as(*system)
    with pytest.raises(Error, match=f"on {' '.join(system)}, .* The tarball"):
        host_packages.install(["absent"])
    assert not no_root


def test_without_root_the_one_command_is_printed(no_root):
    with pytest.raises(Error, match="apt-get install .*-recommends absent'$"):
        host_packages.install(["dpkg", "absent"])


@pytest.mark.parametrize("name, version, words", [
    ("alpine", "3.22", "The tarball"), ("ubuntu", "22.04", " python3-tomli ")])
def test_a_host_with_no_python(name, version, words, tmp_path):
    (tmp_path / "os-release").write_text(
        f'ID={name}\nVERSION_ID="{version}"\n')
    sandbox = ["bwrap", "--unshare-all", "--uid", "12345", "--ro-bind", "/",
               "/", "--dev", "/dev", "--ro-bind", tmp_path / "os-release",
               os.path.realpath("/etc/os-release"),
               "--ro-bind", "/dev/null", os.path.realpath(paths.PYTHON)]
    if subprocess.run([*sandbox, "true"]).returncode:
        pytest.skip("this machine allows no container")
    result = subprocess.run([*sandbox, paths.SCRIPTS / "run"], text=True,
                            capture_output=True)
    assert result.returncode == 125
    assert words in result.stderr
