# SPDX-License-Identifier: GPL-2.0-or-later
"""This machine: its facts, and starting QEMU on it."""

import os
import platform
import re
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..util import paths
from ..util.qmp import Qmp, QmpError
from .trial import CHANNEL, Refusal

PMU_FOLDER = Path("/sys/bus/event_source/devices")
_CORE_PMUS = ("cpu", "cpu_core", "cpu_atom", "armv[89]_*", "apple_*_pmu")
_TRACE_PMUS = ("intel_pt", "arm_spe_*")
_OF_CPU = ("vendor_id", "cpu family", "model", "model name", "microcode",
           "CPU implementer", "CPU part")
_SETTINGS = (
    "/proc/sys/kernel/perf_event_paranoid", "/proc/sys/kernel/nmi_watchdog",
    "/proc/sys/kernel/perf_event_max_sample_rate",
    "/proc/sys/kernel/perf_event_mlock_kb",
    "/sys/module/kvm/parameters/enable_pmu",
    "/sys/module/kvm_intel/parameters/pt_mode")


def _pmus(patterns: Sequence[str]) -> list[str]:
    return sorted(path.name for each in patterns
                  for path in PMU_FOLDER.glob(each))


def has_pmu() -> bool:
    return bool(_pmus(_CORE_PMUS))


def facts() -> dict[str, str]:
    """None names the machine or its user, as a kernel's release may."""
    cpuinfo = Path("/proc/cpuinfo").read_text()
    return {
        "Linux": ".".join(re.findall(r"\d+", platform.release())[:3]),
        "architecture": platform.machine(),
        "page size": str(os.sysconf("SC_PAGE_SIZE")),
        **{name: ", ".join(sorted(set(values))) for name in _OF_CPU if (
            values := re.findall(rf"^{name}\s*: (.*)", cpuinfo, re.M))},
        "in a VM": "yes" if " hypervisor" in cpuinfo else "not known",
        "root": "no" if os.geteuid() else "yes",
        "PMUs": ", ".join(_pmus(_CORE_PMUS + _TRACE_PMUS)) or "none",
        **{path.name: path.read_text().strip() for path in map(Path, _SETTINGS)
           if os.access(path, os.R_OK)}}


@contextmanager
def launch(emulator: Path, seconds: float,
           arguments: Sequence[str]) -> Iterator[tuple[Qmp, socket.socket]]:
    """A paused QEMU's monitor, and the other end of its chardev CHANNEL."""
    with ExitStack() as stack:
        enter = stack.enter_context
        log = enter(tempfile.TemporaryFile("w+", errors="replace"))
        monitor, its_monitor = socket.socketpair()
        channel, its_channel = socket.socketpair()
        for end in (monitor, its_monitor, channel, its_channel):
            enter(end)
        qemu = enter(subprocess.Popen(
            [paths.tool("setpriv"), "--pdeathsig", "KILL", emulator, "-S",
             "-nodefaults", "-no-user-config", "-display", "none",
             "-chardev", f"socket,id=qmp,fd={its_monitor.fileno()}",
             "-mon", "qmp,mode=control",
             "-chardev", f"socket,id={CHANNEL},fd={its_channel.fileno()}",
             *arguments],
            stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            pass_fds=(its_monitor.fileno(), its_channel.fileno())))
        stack.callback(qemu.kill)
        for theirs, ours in ((its_monitor, monitor), (its_channel, channel)):
            theirs.close()
            ours.settimeout(seconds)
        try:
            qmp = enter(Qmp(monitor))
        except (QmpError, ConnectionError):
            qemu.wait()
            log.seek(0)
            raise Refusal(log.read()) from None
        yield qmp, channel
