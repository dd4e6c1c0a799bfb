# SPDX-License-Identifier: GPL-2.0-or-later
"""Starting the device, and failing to."""

import pytest
from support.qmp import QmpError
from support.vm import Vm, start_up_error
from vpmu.arch import AARCH64, X86_64


@pytest.mark.parametrize("properties, words", [
    ("source=magic", ["source=magic", "tcg, host, kvm or none"]),
    ("revision=3", ["revision=3", "1, 2 or latest"]),
    ("source=kvm", ["source=kvm", "-accel kvm"]),
    ("counters=0", ["counters=0", "takes 1 to"]),
    ("counters=32", ["counters=32", "takes 1 to"]),
    ("counters=-2", ["counters=-2", "takes 1 to"]),
    ("counters=4294967300", ["counters=4294967300", "takes 1 to"]),
    ("counters=many", ["'counters' expects", "int"]),
    ("colour=red", ["colour", "not found"]),
    ("l1d-size=48K", ["l1d-size=49152", "l1d-ways", "power of two"]),
    ("l2-size=1000", ["l2-size=1000", "l2-ways", "whole number"]),
    ("llc-size=1T", ["llc-size", "0 to 536870912"]),
    ("l1i-ways=65", ["l1i-ways=65", "1 to 64"]),
    ("cache-line=48", ["cache-line=48", "a power of two from 32 to 256"]),
    ("source=host,return-stack=8", ["return-stack", "source=tcg"]),
    ("allow-events=cycles+brnches", ["allow-events", "nearest is 'branches'"]),
    ("deny-events=@all", ["deny-events", "@architectural or @core"]),
    ("deny-events=cycles+", ["deny-events", "empty"]),
    ("deny-events=" + "cycles+" * 300, ["deny-events", "at most 2047"]),
], ids=lambda value: value[:30] if isinstance(value, str) else "")
def test_bad_property(arch, properties, words):
    message = start_up_error(arch, "-device", f"vpmu,{properties}")
    message = message.removeprefix(f"{arch.emulator}: -device vpmu,")
    message = message.removeprefix(properties)
    assert all(word in message for word in words), message


@pytest.mark.parametrize("arch, arguments, words", [
    (X86_64, ["-cpu", "Haswell", "-device", "vpmu,counters=9"], "1 to 8"),
    (X86_64, ["-cpu", "EPYC", "-device", "vpmu,counters=7"], "1 to 6"),
    (X86_64, ["-cpu", "qemu64,vendor=CentaurHauls", "-device", "vpmu"],
     "use a -cpu whose vendor is Intel, AMD or Hygon"),
    (X86_64, ["-device", "vpmu", "-device", "vpmu"], "only one"),
    (X86_64, ["-accel", "qtest", "-device", "vpmu"], "use -accel tcg"),
    (AARCH64, ["-cpu", "cortex-a15", "-device", "vpmu"], "a 64-bit -cpu"),
    (AARCH64, ["-cpu", "max,pmu=off", "-device", "vpmu"], "pmu=on"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_unsuitable_machine(arch, arguments, words):
    assert words in start_up_error(arch, *arguments)


def test_json_form(arch):
    device = ('{"driver": "vpmu", "source": "tcg", "counters": 3, '
              '"deny-events": "branches+cycles:k"}')
    with Vm(arch, device=device, boot=False) as vm:
        info = vm("query-vpmu")
        assert info["counters"] == 3
        assert info["deny-events"] == ["branches", "cycles:k"]


def test_no_hotplug(arch):
    with Vm(arch, device=None, boot=False) as vm:
        with pytest.raises(QmpError, match="hotplug"):
            vm("device_add", driver="vpmu")


def test_unsupported_event_is_logged_once(arch):
    with Vm(arch, "-d", "unimp") as vm:
        assert [vm.guest("c", code, 10) for code in (0xee, 0xef, 0xee)] == [
            0, 0, 0]
        assert vm.log.count("vpmu: event ree is not supported") == 1
        assert vm.log.count("vpmu: event ref is not supported") == 1
