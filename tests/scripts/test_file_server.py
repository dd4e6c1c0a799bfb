# SPDX-License-Identifier: GPL-2.0-or-later
"""The file server, against requests that no honest kernel would send."""

import errno
import os
import random
import socket
import struct

import pytest

from vpmu.run.fileserver.connection import Connection
from vpmu.run.fileserver.folder import Folder
from vpmu.run.fileserver.nodes import Nodes
from vpmu.run.fileserver.fuse import ROOT_NODE, Opcode

SECRET = b"outside the share"


class Client:
    def __init__(self, root):
        self.end, self.servers_end = socket.socketpair(
            type=socket.SOCK_SEQPACKET)
        folder = Folder(Nodes(str(root)), lambda message: None)
        self.connection = Connection(self.servers_end, folder,
                                     folder.open_files)

    def ask(self, opcode, node, body):
        """The error number and the body of the reply"""
        self.end.send(b"\1" + struct.pack("<IIQQ16x", 40 + len(body), opcode,
                                          1, node) + body)
        self.connection.serve_one()
        self.connection.interrupt(1)
        reply = self.end.recv(1 << 20)
        return -struct.unpack_from("<i", reply, 4)[0], reply[16:]

    def look_up(self, name):
        error, entry = self.ask(Opcode.LOOKUP, ROOT_NODE, name + b"\0")
        assert error == 0
        return struct.unpack_from("<Q", entry)[0]


@pytest.fixture
def client(tmp_path):
    (tmp_path / "secret").write_bytes(SECRET)
    share = tmp_path / "share"
    (share / "folder").mkdir(parents=True)
    (share / "file").write_text("inside")
    (share / "up").symlink_to(tmp_path)
    (share / "alias").symlink_to(tmp_path / "secret")
    os.mkfifo(share / "pipe")
    client = Client(share)
    with client.end, client.servers_end:
        yield client


@pytest.mark.parametrize("name", [b"..", b".", b"", b"../secret",
                                  b"up/secret"])
def test_no_name_leads_out(client, name):
    assert client.ask(Opcode.LOOKUP, ROOT_NODE, name + b"\0") == (
        errno.EINVAL, b"")


def test_no_link_is_followed_and_no_pipe_opened(client):
    assert client.ask(Opcode.LOOKUP, client.look_up(b"up"),
                      b"secret\0")[0] == errno.ENOTDIR
    assert client.ask(Opcode.OPENDIR, client.look_up(b"up"), bytes(8))[0]
    for name in (b"alias", b"pipe"):
        assert client.ask(Opcode.OPEN, client.look_up(name),
                          bytes(8))[0] == errno.ENXIO


def test_no_handle_reaches_the_servers_other_descriptors(client, tmp_path):
    with open(tmp_path / "secret") as secret:
        assert client.ask(Opcode.READ, ROOT_NODE, struct.pack(
            "<QQI20x", secret.fileno(), 0, 99)) == (errno.EBADF, b"")


def test_random_requests_are_answered_and_stay_inside(client, tmp_path):
    def outside():
        status = (tmp_path / "secret").stat()
        return (sorted(os.listdir(tmp_path)), status.st_ctime_ns,
                tmp_path.stat().st_ctime_ns)

    def word():
        number = chance.choice([0, 0, 1, 2, 8, 0o644, chance.choice(known)])
        return struct.pack(chance.choice(["<I", "<Q"]), number)

    chance = random.Random(1)
    names = [b"file", b"folder", b"up", b"alias", b"pipe"]
    known = [ROOT_NODE, *map(client.look_up, names)]
    names += [b"..", b"secret", b"../secret", b"new", b"user.x"]
    before = outside()
    succeeded = set()
    for _ in range(30_000):
        opcode = chance.choice([*Opcode, 999])
        body = b"".join(
            [word() for _ in range(chance.choice([0, 1, 2, 3, 8, 16]))] +
            [chance.choice(names) + b"\0" for _ in range(2)])
        if opcode == Opcode.FORGET:
            continue
        error, reply = client.ask(opcode, chance.choice(known), body)
        assert SECRET not in reply
        if not error:
            succeeded.add(opcode)
        if not error and opcode in (Opcode.OPEN, Opcode.OPENDIR):
            known[6:] = [*known[6:][-3:], struct.unpack_from("<Q", reply)[0]]
    assert outside() == before
    assert {Opcode.LOOKUP, Opcode.SETATTR, Opcode.READ, Opcode.WRITE,
            Opcode.RENAME, Opcode.CREATE} <= succeeded
