# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/run --list-events: perf's names, with the device's verdict."""

import re
import socket
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import perf_events
from .config import GuestConfig
from .guest import Guest
from .qmp import Qmp

# Intel's PERF_METRICS register gives these as shares of the slots.
_SHARE_OF_SLOTS = re.compile(r"r8[0-7]00")


def show(config: GuestConfig) -> None:
    events = working_events(config)
    width = max(map(len, events), default=0)
    for name, quality in events.items():
        print(f"{name:{width}}  {quality}")


def working_events(config: GuestConfig) -> dict[str, str]:
    """The quality of each event that the guest's perf names and can count."""
    with tempfile.TemporaryDirectory(prefix="vpmu-", dir="/tmp") as folder:
        monitor = Path(folder, "qmp")
        # The guest stays until its input ends, so that QEMU can be asked.
        lister = replace(
            perf_events.lister(config, Path(folder)), qmp=monitor, command=[
                "sh", "-c", '"$@" && echo && echo . && read -r _', "sh",
                *perf_events.COMMAND])
        with Guest(lister) as guest, socket.socket(socket.AF_UNIX) as peer:
            listing = b""
            while (line := guest.stdout.readline()) not in (b".\n", b""):
                listing += line
            if not line:
                raise perf_events.failure(guest.wait())
            peer.connect(str(monitor))
            with Qmp(peer) as qmp:
                return _judge(perf_events.parse(listing), qmp)


def _judge(events: list[perf_events.Event], qmp: Qmp) -> dict[str, str]:
    generic = {info["name"]: info for info in qmp("query-vpmu-events")}
    verdicts: dict[str, dict[str, Any]] = {}
    for event in events:
        if event.code is None:
            info = generic.get(event.name, {})
        elif event.offcore_response:
            # The device cannot be asked about a second register.
            continue
        elif event.name.startswith("topdown-") and _SHARE_OF_SLOTS.fullmatch(
                event.encoding):
            info = generic["slots"]
        else:
            [info] = qmp("query-vpmu-events", names=[event.encoding])
        if info.get("allowed") and "encoding" in info:
            verdicts.setdefault(event.name, info)
    return {name: info["quality"] for name, info in verdicts.items()
            if info["quality"] != "unsupported"}
