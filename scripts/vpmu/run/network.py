# SPDX-License-Identifier: GPL-2.0-or-later
"""--port: a way in to a server in the guest, and no way out."""

import ipaddress
import re
import socket
from collections.abc import Sequence
from typing import NamedTuple

from ..util.report import Error

_LOOPBACK = "127.0.0.1"
# Where QEMU's user networking puts its guest
_GUEST_ADDRESS = "10.0.2.15/24"


class _Forward(NamedTuple):
    address: str
    host_port: int
    guest_port: int


def _parse(text: str) -> _Forward:
    found = re.fullmatch(r"(?:([0-9.]+):)?([0-9]{1,5}):([0-9]{1,5})", text)
    try:
        if found and all(0 < int(port) < 65536 for port in found.groups()[1:]):
            return _Forward(str(ipaddress.IPv4Address(found[1] or _LOOPBACK)),
                            int(found[2]), int(found[3]))
    except ValueError:
        pass
    raise Error(f"--port {text}: give HOST:GUEST, two TCP ports from 1 to "
                "65535, with an IPv4 address before them if you like")


def check(ports: Sequence[str]) -> None:
    forwards = [_parse(text) for text in ports]
    if len({forward[:2] for forward in forwards}) < len(forwards):
        raise Error("--port names one port of the host twice")
    for address, port, _ in forwards:
        try:
            socket.create_server((address, port)).close()
        except OSError as error:
            raise Error(f"--port: cannot listen on {address}:{port}: "
                        f"{error.strerror}") from error


def qemu_args(ports: Sequence[str]) -> list[str]:
    """They lead to the guest's loopback address, where most servers listen."""
    rules = "".join(f",hostfwd=tcp:{address}:{port}-{_LOOPBACK}:{guest_port}"
                    for address, port, guest_port in map(_parse, ports))
    return ["-netdev", f"user,id=vpmu-net,restrict=on,ipv6=off{rules}",
            "-device", "virtio-net-pci,netdev=vpmu-net,romfile="
            ] if ports else []


def guest_commands(ports: Sequence[str]) -> list[list[str]]:
    return [["sysctl", "-q", "net.ipv4.conf.eth0.route_localnet=1"],
            ["ip", "address", "add", _GUEST_ADDRESS, "dev", "eth0"],
            ["ip", "link", "set", "eth0", "up"],
            ["ip", "route", "add", "default", "dev", "eth0"]] if ports else []
