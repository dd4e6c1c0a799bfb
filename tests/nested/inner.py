# SPDX-License-Identifier: GPL-2.0-or-later
"""The bare-metal guest of support/vm.py, on a host."""

import secrets
import shutil

import pytest
from places import needs_linux
from support import bare, vm
from vpmu.check.trial import CHANNEL, Refusal
from vpmu.nested.emulator import Emulator

_TIMER_HZ = 250

# From each vendor's manual.
CODES = {
    "intel": {"instructions": 0xc0, "cycles": 0x3c, "branches": 0xc4,
              "loads": 0x81d0},
    "amd": {"instructions": 0xc0, "cycles": 0x76, "branches": 0xc2,
            "loads": 0x0529},
    "arm": {"instructions": 0x08, "cycles": 0x11, "branches": 0x21,
            "loads": 0x66},
}


def branches(host, passes):
    """On x86, the INT that ends a run is one too."""
    return passes + (host.vendor != "arm")


def _skip_if_kvm_is_too_old(host, properties):
    """The device refuses these with the cause, as other tests show."""
    if "source=kvm" not in properties:
        return
    if host.vendor == "arm":
        if "counters=" in properties:
            needs_linux(host, (6, 7), "KVM on Arm takes no number of counters")
    elif "deny-events" in properties and "allow-events" not in properties:
        needs_linux(host, (6, 3), "KVM on x86 takes no deny list")
    elif "counters=3" in properties and host.vendor == "amd":
        needs_linux(host, (6, 5), "KVM has no PerfMonV2")


class Vm(vm.Driven, Emulator):
    """With `boot`, the guest is running and ready when this returns."""

    def __init__(self, host, properties, *arguments, accel="kvm", cpu=None,
                 bios=None, kernel=None, boot=True, wrapper=(), may_skip=True):
        if may_skip:
            _skip_if_kvm_is_too_old(host, properties)
        self._properties = properties
        self.arch = host.arch
        self.codes = CODES[host.vendor]
        image = bios or kernel or vm.program(host.arch, _TIMER_HZ)
        # An emulated host does not see files that change after it has looked.
        image = shutil.copy(image, host.folder / secrets.token_hex(8))
        super().__init__(host, [
            *bare.MACHINES[host.arch.name], "-accel", accel,
            "-cpu", cpu or host.guest_cpu, "-bios" if bios else "-kernel",
            image, "-device", f"vpmu,{properties}",
            "-serial", f"chardev:{CHANNEL}", *arguments], wrapper)
        self._serial = self._resources.enter_context(
            self.channel.makefile("rw"))
        self._resources.callback(lambda: print(self.log))
        if boot:
            try:
                self("cont")
                self.loop_address = self.answer()
            except BaseException:
                self.close()
                raise

    def __call__(self, command, **arguments):
        if "deny_events" in arguments:
            _skip_if_kvm_is_too_old(self.host,
                                    f"{self._properties},deny-events")
        return super().__call__(command, **arguments)

    def count(self, event, passes):
        return self.guest("c", self.codes[event], passes)

    def start_counters(self, codes):
        for index, code in enumerate(codes):
            self.guest("p", index, code)

    def stop_counters(self, number):
        """Stop the first counters, and return their values."""
        for index in range(number):
            self.guest("p", index, 0)
        return [self.guest("v", index) for index in range(number)]


def refusal(host, properties, *arguments, **options):
    with pytest.raises(Refusal) as raised:
        Vm(host, properties, *arguments, boot=False, may_skip=False,
           **options).close()
    return str(raised.value)


def migration_uri():
    return f"unix:/tmp/vpmu-{secrets.token_hex(8)}"


def migrate(source, target):
    """`target` was started with -incoming defer."""
    uri = migration_uri()
    target("migrate-incoming", uri=uri)
    source.migrate(uri)
    assert source("query-migrate")["status"] == "completed"
    target.wait_for_state()
    assert target("query-vpmu-counters") == source("query-vpmu-counters")
    target("cont")
