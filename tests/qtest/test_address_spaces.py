# SPDX-License-Identifier: GPL-2.0-or-later
"""Telling address spaces apart, whatever the size of their top tables."""

from collections import Counter

from support import bare
from support.host_perf import script
from support.vm import Vm, instructions, totals
from vpmu.arch import X86_64

# Linux packs 32-bit PAE's tables, and those of Arm's 64 KiB pages, like this.
TABLES = {"x86_64": (0x5000, 0x5020), "aarch64": (0x40005000, 0x40005200)}
PASSES = (30_000, 70_000)
# Setting up the next loop, and the write that leaves the address space.
SWITCH = 3


def test_tables_that_share_a_page(arch, tmp_path):
    tables, file = TABLES[arch.name], str(tmp_path / "perf.data")
    firmware = bare.firmware(
        "small-tables.S", f"-DFIRST={tables[0]}", f"-DSECOND={tables[1]}",
        f"-DFIRST_PASSES={PASSES[0]}", f"-DSECOND_PASSES={PASSES[1]}",
        arch=arch)
    with Vm(arch, bios=firmware, boot=False) as vm:
        for n, table in enumerate(tables):
            vm.start_session("instructions", id=f"s{n}", address_space=table)
        vm.start_session({"name": "instructions", "period": 1000}, file=file)
        vm("cont")
        vm.answer()
        assert [totals(vm.stop_session(f"s{n}")) for n in (0, 1)] == [
            [2 * passes + SWITCH] for passes in PASSES]
        vm.stop_session()

    samples = Counter(map(tuple, script(file, "comm,pid")))
    assert [(comm, count) for (comm, _), count in samples.items()] == [
        (hex(table), 2 * passes // 1000)
        for table, passes in zip(tables, PASSES)]
    assert len({pid for _, pid in samples}) == 2


def test_a_pcid_is_no_part_of_the_address():
    with Vm(X86_64) as vm:
        vm.start_session("instructions:u",
                         address_space=vm.guest("a", 0) | 0x8e1)
        vm.guest("l", 10)
        assert totals(vm.stop_session()) == [instructions(10)]
