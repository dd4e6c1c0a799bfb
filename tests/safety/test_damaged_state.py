# SPDX-License-Identifier: GPL-2.0-or-later
"""A damaged stream is refused, or else is a state that a guest can run in."""

import random

import machines
import streams
from machines import EFFORT, SEED, CheckedVm, on

STRAY_BYTES = 10 * EFFORT


def damages(stream, description, chance):
    """Where to write what: into each field, and into some bytes of any."""
    for name, copies in streams.fields(stream, description).items():
        # The first of an array is in use, and the last often not.
        for offset, size in {copies[0], chance.choice(copies)}:
            yield name, offset, b"\xff" * size
        for _ in range(EFFORT):
            offset, size = chance.choice([copies[0], chance.choice(copies)])
            old = int.from_bytes(stream[offset:offset + size], "big")
            flipped = old ^ 1 << chance.randrange(8 * min(size, 8))
            for value in {0, flipped} - {old}:
                yield name, offset, value.to_bytes(size, "big")
    for section in streams.sections(stream):
        yield f"the end before {section.name}", section.start, b"\0"
        for _ in range(STRAY_BYTES):
            offset = chance.randrange(section.start + 1, section.end)
            yield section.name, offset, chance.randbytes(1)


def run_on(vm, seed):
    """With a `seed`, the guest is whole and takes commands."""
    vm("query-vpmu-counters")
    vm("cont")
    if seed:
        vm.guest("l", 100)
        vm.guest("m", seed, 20)
    vm("stop")
    vm.discard_output()
    vm("query-vpmu-counters")
    # Saving checks the state too, by assertions. This leaves out RAM.
    vm("xen-save-devices-state", filename="devices", live=False)


@on(machines.INTEL, machines.ARCH_LBR, machines.AMD, machines.X86_HOST,
    machines.PEBS, machines.IBS, machines.AMD_LBR, machines.TRBE, machines.ETR,
    machines.BRBE)
def test_each_field(machine):
    with CheckedVm(machine, may_leak=True) as vm:
        vm.guest("m", SEED, 500)
        vm.guest("e")
        vm.guest("l", 100)
        description = streams.description(streams.whole_stream(vm))
        vm("cont")
        vm("stop")
        snapshots = streams.Snapshots(vm, vm.scratch)
        snapshots.save()
        stream = snapshots.image.read_bytes()

        outcomes = {False: set(), True: set()}
        for name, offset, damage in damages(stream, description,
                                            random.Random(SEED)):
            print(name, damage[:8].hex())
            snapshots.overwrite(offset, damage)
            loaded = snapshots.load()
            snapshots.overwrite(offset, stream[offset:offset + len(damage)])
            outcomes[loaded].add(name.rpartition("/")[2])
            # An operator may go on even after a refusal.
            run_on(vm, loaded and not name.startswith("the end") and offset)

        assert outcomes[False] >= {"source", "general", "flow.outcomes"}
        assert outcomes[True] >= {"value", "overflows"}
        assert snapshots.load()
        run_on(vm, SEED)


@on(machines.INTEL, machines.TRBE)
def test_policy_that_is_shown_holds_after_a_refusal(machine):
    with CheckedVm(machine, may_leak=True, boot=False) as vm:
        vm("vpmu-set-policy", deny_events=["cycles"])
        snapshots = streams.Snapshots(vm, vm.scratch)
        snapshots.save()
        vm("vpmu-set-policy")
        section = streams.sections(snapshots.image.read_bytes())[1]
        # Its version is the last of its header.
        snapshots.overwrite(section.fields - 1, b"\xff")
        assert not snapshots.load()
        assert vm("query-vpmu")["deny-events"] == ["cycles"]
        vm("system_reset")
        vm("cont")
        vm.answer()
        vm.guest("e")
        assert vm.counters()[0]["state"] == "denied"
