# SPDX-License-Identifier: GPL-2.0-or-later
"""A mock of Debian's archive, served on the loopback address."""

import hashlib
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from vpmu.apt.downloads import File
from vpmu.arch import ARCHES


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(unquote(self.path))
        if content is None:
            self._refer()
            return
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-"
                             f"{len(content) - 1}/{len(content)}")
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        end = None
        if self.path.startswith("/pool/"):
            self.server.offsets.append(start)
            end = self.server.cut_at
        self.wfile.write(content[start:end])

    def _refer(self):
        if not (address := self.server.refer(unquote(self.path))):
            self.send_error(404)
            return
        self.send_response(302)
        self.send_header("Location", address + self.path)
        self.send_header("Content-Length", 0)
        self.end_headers()

    def log_message(self, *_):
        pass


class Mirror(ThreadingHTTPServer):
    def __init__(self, key):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        # Gives the mirror that has a path which this one lacks, or None.
        self.refer = lambda path: None
        self.cut_at = None
        self.offsets = []
        self.requests = []
        self._key = key

    def add(self, package, version, content, suffix="_all.deb"):
        file = File(package, version, f"pool/{package}_{version}{suffix}",
                    _hash(content))
        self.files[f"/{file.path}"] = content
        return file

    def publish(self, suite, binaries=(), sources=(), fields=""):
        """List files that have been added."""
        packages = "".join(
            f"Package: {file.package}\nVersion: {file.version}\n"
            f"Architecture: all\nFilename: {file.path}\n"
            f"Size: {self._size(file)}\nSHA256: {file.sha256}\n\n"
            for file in binaries)
        indexes = {f"main/binary-{arch.debian}/Packages": packages.encode()
                   for arch in ARCHES.values()}
        indexes["main/source/Sources"] = "".join(
            f"Package: {file.package}\nVersion: {file.version}-1\n"
            f"Directory: pool\nChecksums-Sha256:\n {file.sha256} "
            f"{self._size(file)} {file.path.removeprefix('pool/')}\n\n"
            for file in sources).encode()
        self.files[f"/dists/{suite}/InRelease"] = self._key.sign(
            f"Codename: {suite}\nDate: Sat, 01 Jan 2022 00:00:00 UTC\n{fields}"
            "Components: main\nArchitectures: amd64 arm64\nSHA256:\n" +
            "".join(f" {_hash(content)} {len(content)} {name}\n"
                    for name, content in indexes.items()))
        for name, content in indexes.items():
            self.files[f"/dists/{suite}/{name}"] = content

    def _size(self, file):
        return len(self.files[f"/{file.path}"])


def _hash(content):
    return hashlib.sha256(content).hexdigest()


class Key:
    def __init__(self, folder):
        self._home = folder / "gpg"
        self._home.mkdir(0o700)
        self._gpg("--passphrase", "", "--quick-generate-key", "archive",
                  "ed25519")
        self.keyring = folder / "keyring.gpg"
        self.keyring.write_bytes(self._gpg("--export"))

    def sign(self, text):
        return self._gpg("--clearsign", text=text)

    def close(self):
        subprocess.run(["gpgconf", "--homedir", self._home, "--kill",
                        "gpg-agent"])

    def _gpg(self, *arguments, text=""):
        return subprocess.run(["gpg", "--homedir", self._home, "--batch",
                               *arguments], input=text.encode(), check=True,
                              capture_output=True).stdout


@contextmanager
def serving(key):
    with Mirror(key) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()
