# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/run --list-events: perf's names, with the device's verdict."""

import re
import socket
import tempfile
from dataclasses import replace
from pathlib import Path

from ...config import GuestConfig
from ...guest import Guest, GuestError
from ...util.qmp import Qmp
from ...util.report import last_lines
from . import perf_events

# It lists the events, and then counts each that it is sent until another line.
_SCRIPT = """
"$@" && echo && echo . || exit
while read -r event; do
    perf stat -a -e "$event" sh -c 'echo .; read -r _' || exit
done
"""
_DONE = b".\n"
# Intel's PERF_METRICS register gives these as shares of the slots.
_SHARE_OF_SLOTS = re.compile(r"r8[0-7]00")


def show(config: GuestConfig) -> None:
    events = working_events(config)
    width = max(map(len, events), default=0)
    for name, quality in events.items():
        print(f"{name:{width}}  {quality}")


def working_events(config: GuestConfig) -> dict[str, str]:
    """The quality of each event that the guest's perf names and can count."""
    # A socket's path must be short, which one under TMPDIR may not be.
    with (tempfile.TemporaryDirectory(prefix="vpmu-", dir="/tmp") as folder,
          tempfile.TemporaryFile() as log):
        monitor = Path(folder, "qmp")
        lister = replace(
            perf_events.lister(config, Path(folder)), qmp=monitor,
            command=["sh", "-c", _SCRIPT, "sh", *perf_events.COMMAND])
        try:
            with (Guest(lister, stderr=log.fileno()) as guest,
                  socket.socket(socket.AF_UNIX) as peer):
                events = perf_events.parse(_answer(guest))
                peer.connect(str(monitor))
                with Qmp(peer) as qmp:
                    return _judge(events, guest, qmp)
        except GuestError as error:
            log.seek(0)
            words = last_lines(log.read().decode(errors="replace"))
            raise type(error)(f"{error}\n{words}".rstrip()) from error


def _answer(guest: Guest) -> bytes:
    lines = []
    while (line := guest.stdout.readline()) != _DONE:
        if not line:
            raise perf_events.failure(guest.wait())
        lines.append(line)
    return b"".join(lines)


def _judge(events: list[perf_events.Event], guest: Guest,
           qmp: Qmp) -> dict[str, str]:
    generic = {info["name"]: info for info in qmp("query-vpmu-events")}
    qualities = {}
    for event in events:
        # QMP cannot be asked about an event that needs a second register.
        if event.is_deprecated or event.offcore_response:
            continue
        if event.code is None:
            info = generic.get(event.name)
        elif (event.name.startswith("topdown-") and
              _SHARE_OF_SLOTS.fullmatch(event.encoding)):
            info = generic["slots"]
        else:
            [info] = qmp("query-vpmu-events", names=[event.encoding])
        if (info and info["allowed"] and info["quality"] != "unsupported" and
                (event.code is not None or _counts(event.name, guest, qmp))):
            qualities[event.name] = info["quality"]
    return qualities


def _counts(name: str, guest: Guest, qmp: Qmp) -> bool:
    """Only a trial shows which code the kernel takes for a generic event."""
    guest.stdin.write(f"{name}\n".encode())
    guest.stdin.flush()
    _answer(guest)
    states = {counter["state"]
              for counter in qmp("query-vpmu-counters")[0]["counters"]}
    guest.stdin.write(b"\n")
    return not states & {"unsupported", "denied"}
