# SPDX-License-Identifier: GPL-2.0-or-later
"""One run of the small guest."""

import base64
import socket
import struct
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from ..arch import X86_64, Arch
from ..util.qmp import Qmp
from ..util.report import Error
from . import firmware

# The id of the character device whose other end a Launch gives.
CHANNEL = "channel"

Launch = Callable[[Sequence[str]],
                  AbstractContextManager[tuple[Qmp, socket.socket]]]

_NUMBERS = struct.Struct("<4I")


class Refusal(Error):
    """QEMU did not start. The message is what it printed."""


@dataclass(frozen=True)
class Result:
    instructions: int
    branches: int
    interrupts: int
    trace: bytes
    # What a session has counted of the whole run, if there was one
    session_total: int | None
    # The reasons of VPMU_DEGRADED
    degradations: frozenset[str]


@dataclass(frozen=True)
class Runner:
    arch: Arch
    image: Path
    launch: Launch

    def run(self, accel: str, cpu: str, properties: str,
            with_session: bool) -> Result:
        # SPE from the host knows only code in RAM.
        board, loader = (
            ("q35,smm=off,sata=off", "-bios") if self.arch is X86_64
            else ("virt,gic-version=max", "-kernel"))
        with self.launch([
                "-machine", board, "-accel", accel, "-cpu", cpu, "-m", "32M",
                loader, str(self.image), "-serial", f"chardev:{CHANNEL}",
                "-device", f"vpmu,{properties}"]) as (qmp, channel):
            if with_session:
                qmp("vpmu-session-create", id="s",
                    events=[{"name": "instructions"}])
                qmp("vpmu-session-start", id="s")
            qmp("cont")
            with channel.makefile("rb") as serial:
                sent = serial.read(_NUMBERS.size)
            if len(sent) < _NUMBERS.size:
                raise Error("QEMU has ended before the guest did")
            instructions, branches, interrupts, size = _NUMBERS.unpack(sent)
            return Result(
                instructions, branches, interrupts, self._trace(qmp, size),
                qmp("query-vpmu-sessions")[0]["events"][0]["total"]
                if with_session else None,
                frozenset(each["reason"]
                          for each in qmp.events_named("VPMU_DEGRADED")))

    def _trace(self, qmp: Qmp, size: int) -> bytes:
        return base64.b64decode(qmp(
            "x-vpmu-read-memory", address=firmware.BUFFER[self.arch],
            size=min(size, firmware.BUFFER_SIZE))["data"]) if size else b""
