# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest of spe-walker.c under TCG on a host, and the records it gets."""

import secrets
from dataclasses import dataclass

from inner import Vm
from support import bare
from vpmu.arch import AARCH64

RAM = 0x40000000
REGION = range(0x41000000, 0x41040000)
IMAGE = range(0x40200000, 0x40300000)
KERNEL = 15
# Of each of a walk's three accesses.
ACCESSES = 32 * len(REGION) // 64
FILLER_LENGTH = 12000

RECORD = 64
INTERVAL = 4096

# The registers and packets are as the Arm ARM has them.
EL0, EL1, CX, PA, TS = 1, 1 << 1, 1 << 3, 1 << 4, 1 << 5
JITTER = 1
LOAD, STORE, LOAD_ACQUIRE = 0x00, 0x01, 0x12
_PACKETS = {
    0xb0: "pc", 0xb2: "address", 0xb3: "physical", 0x64: "context",
    0x49: "operation", 0x52: "events", 0x43: "source", 0x98: "latency",
    0x99: "issue_latency", 0x9a: "translation_latency", 0x71: "timestamp"}

_SETTINGS = {
    "pmscr": EL0 | CX | PA | TS, "pmsirr": INTERVAL | JITTER, "pmsfcr": 0,
    "pmsevfr": 0, "pmslatfr": 0, "size": 0x40000, "rounds": 1}
_FACTS = ["buffer", "walk", "filler", "started", "turned", "ended", "pmbsr",
          "pmsidr"]
# By the offset of the word: that of the instruction, and what it is.
_STEPS = {0: (0, LOAD), 8: (8, LOAD_ACQUIRE), 16: (12, STORE)}


@dataclass(frozen=True)
class Walk:
    """Two walks can be told apart by the `half` of each line they touch."""

    code_view: int = 2
    data_view: int = 2
    half: int = 0
    space: int = 0
    context: int = 1
    fills: bool = False

    def __str__(self):
        return str(sum(digit << 4 * n
                       for n, digit in enumerate(vars(self).values())))


@dataclass
class Record:
    pc: int
    el: int
    address: int
    operation: int
    events: int
    latency: int
    issue_latency: int
    translation_latency: int
    physical: int | None = None
    context: int | None = None
    source: int | None = None
    timestamp: int | None = None


def in_view(physical, view):
    return (physical - RAM + (view << 30) +
            (0xffffff8000000000 if view == KERNEL else 0))


def decode(data):
    """One record. It fails on any packet that the guest should not get."""
    fields = {}
    while data != b"\x01" and "timestamp" not in fields:
        header, data = data[0], data[1:]
        if header:
            size = 1 << (header >> 4 & 3)
            assert _PACKETS[header] not in fields
            fields[_PACKETS[header]] = int.from_bytes(data[:size], "little")
            data = data[size:]
    assert len(data) == ("timestamp" not in fields)
    fields["el"] = fields["pc"] >> 61 & 3
    for name in {"pc", "physical"} & set(fields):
        assert fields[name] >> 63
        fields[name] &= (1 << 56) - 1
    if fields["pc"] >> 55:
        fields["pc"] |= 0xff << 56
    return Record(**fields)


class Walker(Vm):
    def __init__(self, host, *arguments, properties="source=host,spe=on",
                 accel="tcg", **options):
        program = bare.build(AARCH64, "spe-walker.c", "spe-driver.c",
                             "driven-support.c", "loop-bodies.S",
                             "loop-support.c", timer_hz=100)
        super().__init__(host, properties, *arguments, accel=accel,
                         cpu="host" if accel == "kvm" else "neoverse-n1",
                         kernel=program, **options)
        self._settings = {}

    def fact(self, name):
        return self.guest("f", _FACTS.index(name))

    def set(self, **settings):
        """Those that are not named get their usual values."""
        for index, (name, usual) in enumerate(_SETTINGS.items()):
            value = settings.pop(name, usual)
            if self._settings.get(name) != value:
                self._settings[name] = self.guest("s", index, value)
        assert not settings

    def trace(self):
        [info] = self("query-vpmu-counters")[0]["traces"]
        return info

    def records(self, count):
        path = self.host.folder / secrets.token_hex(8)
        self("pmemsave", val=self.fact("buffer"), size=count * RECORD,
             filename=str(path))
        data = path.read_bytes()
        assert len(data) == count * RECORD
        return [decode(data[at:at + RECORD])
                for at in range(0, len(data), RECORD)]

    def profile(self, first=Walk(), second=Walk(half=1), **settings):
        """Run two walks in turn, and return the records of each."""
        self.set(**settings)
        return self.sort(self.guest("w", first, second), first, second)

    def sort(self, count, *walks):
        """Check each record against the walk that it must have come from."""
        found = {walk: [] for walk in walks}
        walk_at, filler_at = self.fact("walk"), self.fact("filler")
        for record in self.records(count):
            offset = record.address & 0x3fffffff
            if record.el and record.pc in IMAGE:
                # The guest's C code, which runs where it lies.
                assert record.address in IMAGE
                assert record.physical in (None, record.address)
                continue
            if RAM + offset == REGION.stop:
                [walk] = [walk for walk in walks if walk.fills]
                assert (0 <= record.pc - in_view(filler_at, walk.code_view) <
                        4 * FILLER_LENGTH)
            else:
                assert RAM + offset in REGION, record
                [walk] = [walk for walk in walks
                          if walk.half == offset // 32 % 2 and not walk.fills]
                step, operation = _STEPS[offset % 32]
                assert record.pc == in_view(walk_at + step, walk.code_view)
                assert record.operation == operation
            assert record.address == in_view(RAM + offset, walk.data_view)
            assert record.physical in (None, RAM + offset)
            assert record.context in (None, walk.context)
            assert record.el == (walk.code_view == KERNEL)
            found[walk].append(record)
        return list(found.values())
