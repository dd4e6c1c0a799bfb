# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/check-host, on hosts that are sound and on hosts that are not."""

import secrets
import shlex
from contextlib import contextmanager
from dataclasses import replace

from places import EMULATED_ARM, EMULATED_X86, essential, on
from test_pt_trace import PT_HOST
from test_spe_trace import WITH_SPE
from vpmu.check import checks, firmware
from vpmu.check.trial import Runner
from vpmu.nested.emulator import Emulator
from vpmu.util import paths

NEVER_NS = 4_000_000_000
INSTRUCTIONS = {"x86_64": "c0", "aarch64": "8"}


def verdicts(host, *names, more=""):
    """The Arm host has no Python, so only QEMU runs on the host."""
    @contextmanager
    def launch(arguments):
        with Emulator(host, arguments) as qemu:
            yield qemu.qmp, qemu.channel

    folder = host.folder / secrets.token_hex(8)
    folder.mkdir()
    runner = Runner(host.arch, firmware.build(host.arch, folder), launch)
    found = {check.name: checks.verdict_on(runner, replace(
        check, properties=check.properties + more))
        for check in checks.checks_for(host.arch)
        if not names or check.name in names}
    print(*found.items(), sep="\n")
    return found


def states(found):
    return [verdict.state for verdict in found.values()]


@essential
@on(EMULATED_X86)
def test_command(host):
    status, table = host.shell.attempt(shlex.join([
        "env", "PATH=/usr/bin", str(paths.SCRIPTS / "check-host"), "--qemu",
        str(host.emulator), "--timeout", "200", "-o", "report.txt"]))
    assert status == 0, table
    assert [line[24:32].strip() for line in table.splitlines()
            if line.startswith(("source", "sessions", "PT"))] == [
        *["works"] * 4, "absent"]
    report = (host.folder / "report.txt").read_text()
    assert "vendor_id: AuthenticAMD\n" in report
    assert report.endswith(table.rpartition("vpmu: the report")[0])
    for private in (str(paths.ROOT), str(host.folder),
                    host.shell.run("uname -r").strip()):
        assert private not in report


@on(EMULATED_ARM)
def test_sound_arm_host(host):
    found = verdicts(host)
    assert states(found) == ["works"] * 3 + ["absent"]
    assert "kpti=off" in found["SPE from the host"].detail


@on(EMULATED_X86 + EMULATED_ARM)
def test_counter_that_stands_still(host):
    with host.quirk("x-lacked-events", INSTRUCTIONS[host.arch.name]):
        assert set(states(verdicts(host))[:-1]) == {"wrong"}


@on(EMULATED_X86 + EMULATED_ARM)
def test_interrupt_that_does_not_come(host):
    with host.quirk("x-skid", NEVER_NS):
        [verdict] = verdicts(host, "source=kvm").values()
    assert verdict.state == "wrong"
    assert "overflow interrupts in the place of 16" in verdict.detail


def check_trace(host, name, more=""):
    assert states(verdicts(host, name, more=more)) == ["works"]
    with host.quirk("x-trace-kept", 512):
        assert states(verdicts(host, name, more=more)) == ["wrong"]


@on(EMULATED_X86, PT_HOST)
def test_pt(host):
    check_trace(host, "PT from the host", ",x-pt-on-amd=on")


@on(EMULATED_ARM, WITH_SPE)
def test_spe(host):
    check_trace(host, "SPE from the host")
    assert states(verdicts(host, "source=kvm")) == ["absent"]
