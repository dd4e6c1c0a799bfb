# SPDX-License-Identifier: GPL-2.0-or-later
"""Downloads, from a small signed archive of our own, and host packages."""

import hashlib
import os
import random
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from vpmu.apt import debian, host_packages
from vpmu.arch import ARCHES
from vpmu.util import files
from vpmu.util.report import Error

PACKAGE = random.Random(2).randbytes(1_000_000)


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files.get(unquote(self.path))
        if content is None:
            self.send_error(404)
            return
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-"
                             f"{len(content) - 1}/{len(content)}")
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        end = None
        if self.path.endswith(".deb"):
            self.server.offsets.append(start)
            end = self.server.cut_at
        self.wfile.write(content[start:end])

    def log_message(self, *_):
        pass


def describe(name, content):
    return f" {hashlib.sha256(content).hexdigest()} {len(content)} {name}\n"


def archive_files(sign):
    stanza = (f"Package: sample\nVersion: 1\nArchitecture: all\n"
              f"Filename: sample.deb\nSize: {len(PACKAGE)}\n"
              f"SHA256: {hashlib.sha256(PACKAGE).hexdigest()}\n").encode()
    indexes = {f"main/binary-{arch.debian}/Packages": stanza
               for arch in ARCHES.values()}
    indexes["main/source/Sources"] = b""
    served = {"/sample.deb": PACKAGE}
    for suite in (debian.RELEASE, debian.BACKPORTS, debian.SOURCE_RELEASE):
        served[f"/dists/{suite}/InRelease"] = sign(
            f"Codename: {suite}\nDate: Sat, 01 Jan 2022 00:00:00 UTC\n"
            "Components: main\nArchitectures: amd64 arm64\nSHA256:\n" +
            "".join(describe(*index) for index in indexes.items()))
        for name, content in indexes.items():
            served[f"/dists/{suite}/{name}"] = content
    return served


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    def gpg(*arguments, text=""):
        return subprocess.run(["gpg", "--homedir", home, "--batch",
                               *arguments], input=text.encode(), check=True,
                              capture_output=True).stdout

    home = tmp_path / "gpg"
    home.mkdir(0o700)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        gpg("--passphrase", "", "--quick-generate-key", "archive", "ed25519")
        server.keyring = tmp_path / "keyring.gpg"
        server.keyring.write_bytes(gpg("--export"))
        server.files = archive_files(lambda text: gpg("--clearsign",
                                                      text=text))
        subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"])
        server.cut_at = None
        server.offsets = []

        (tmp_path / "apt.conf").write_text(
            'Acquire::http::Proxy::127.0.0.1 "DIRECT";\n'
            'Acquire::Retries::Delay "false";\n')
        monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
        monkeypatch.setenv("VPMU_CACHE_DIR", str(tmp_path / "my cache"))
        monkeypatch.setenv("VPMU_DEBIAN_MIRROR",
                           f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_an_interrupted_download_is_resumed(mirror):
    archive = debian.Archive(mirror.keyring)
    mirror.cut_at = 400_000
    with pytest.raises(Error, match="again to resume"):
        archive.packages(["sample"])

    mirror.cut_at = None
    mirror.offsets.clear()
    for _ in range(2):
        [path] = archive.packages(["sample"])
        assert path.read_bytes() == PACKAGE
    assert mirror.offsets == [400_000]


def test_a_damaged_package_is_refused(mirror):
    mirror.files["/sample.deb"] = PACKAGE[::-1]
    with pytest.raises(Error, match="download failed"):
        debian.Archive(mirror.keyring).packages(["sample"])

    mirror.files["/sample.deb"] = PACKAGE
    [path] = debian.Archive(mirror.keyring).packages(["sample"])
    assert path.read_bytes() == PACKAGE


def test_an_archive_signed_by_another_key_is_refused(mirror):
    with pytest.raises(Error, match="cannot fetch package lists"):
        debian.Archive().packages(["sample"])
    assert mirror.offsets == []


def test_mirror_is_found_before_apt_has_any_lists(tmp_path, monkeypatch):
    (tmp_path / "sources.list").write_text(
        "deb file:/vendor bookworm main\n"
        "deb file:/security bookworm-security main\n"
        "deb file:/debian bookworm main\n"
        "deb file:/debian bookworm-updates main\n")
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc "{tmp_path}"; Dir::State::Lists "{tmp_path}";\n'
        f'Dir::Cache "{tmp_path}";\n')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.delenv("VPMU_DEBIAN_MIRROR", raising=False)
    assert debian.find_mirror() == "file:/debian/"


def test_an_interrupted_step_is_done_again(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        files.made_once(tmp_path / "made", "testing", interrupted)
    made = files.made_once(tmp_path / "made", "testing",
                           lambda folder: (folder / "whole").touch())
    assert os.listdir(made) == ["whole"]


def test_without_root_the_one_command_is_printed(tmp_path, monkeypatch):
    monkeypatch.setenv("VPMU_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(host_packages, "_become_root", lambda: None)
    with pytest.raises(Error, match="apt-get install .*-recommends absent'$"):
        host_packages.install(["dpkg", "absent"])
