# SPDX-License-Identifier: GPL-2.0-or-later
"""Resetting and replugging an x86 machine that runs count-and-halt.S."""

from . import bare
from .qmp import wait_until

_REGISTERS = {
    "intel": ("-DEVTSEL=0x186", "-DCOUNTER=0xc1", "-DEVENT=0x3c"),
    "amd": ("-DEVTSEL=0xc0010000", "-DCOUNTER=0xc0010004", "-DEVENT=0x76"),
}
# From QEMU's docs/specs/acpi_cpu_hotplug.rst, for q35.
_SELECTOR_PORT = 0xcd8
_FLAGS_PORT = 0xcdc
_EJECT = 8


def firmware(vendor):
    return bare.firmware("count-and-halt.S", *_REGISTERS[vendor])


def reset(vm, cpus=1):
    vm("system_reset")
    for cpu in range(cpus):
        assert vm.answer() == 0, f"CPU {cpu} found its counter in use"


def plug_second_cpu(vm):
    """It starts to count at the reset that follows."""
    # They are listed from the last to the first.
    slot = vm("query-hotpluggable-cpus")[-2]
    vm("device_add", driver=slot["type"], id="second", **slot["props"])
    reset(vm, cpus=2)


def unplug_second_cpu(vm):
    """Also does the guest's part, through the monitor."""
    vm.qmp.events.clear()
    # This leaves the legacy interface, which cannot unplug.
    vm.hmp(f"o/w {_SELECTOR_PORT} 0")
    vm("device_del", id="second")
    vm.hmp(f"o/w {_SELECTOR_PORT} 1")
    vm.hmp(f"o/b {_FLAGS_PORT} {_EJECT}")
    wait_until(lambda: vm.qmp.events_named("DEVICE_DELETED"), "the unplug")
