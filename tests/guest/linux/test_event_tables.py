# SPDX-License-Identifier: GPL-2.0-or-later
"""Each row's name and code, against the tables of the guest's perf."""

import re

import pytest
from support.vm import Vm
from vpmu.run.events import perf_events

from machines import ARM_MAX, SAPPHIRE, on

# The family, model and stepping of one CPU for each of the device's tables
_X86 = {
    "nehalem": (6, 0x1a, 0), "westmere": (6, 0x2c, 0),
    "sandy-bridge": (6, 0x2a, 0), "ivy-bridge": (6, 0x3a, 0),
    "haswell": (6, 0x3c, 0), "broadwell": (6, 0x3d, 0),
    "skylake": (6, 0x55, 4), "ice-lake": (6, 0x6a, 0),
    "sapphire-rapids": (6, 0x8f, 0), "granite-rapids": (6, 0xad, 0),
    "goldmont": (6, 0x5f, 0), "snow-ridge": (6, 0x86, 0),
    "sierra-forest": (6, 0xaf, 0),
    "zen": (23, 0x01, 0), "zen2": (23, 0x31, 0), "zen3": (25, 0x01, 0),
    "zen4": (25, 0x11, 0), "zen5": (26, 0x02, 0),
}
# Arm's codes are the same on each core: these have most of them.
_MIDRS = (0x410fd070, 0x410fd0c0, 0x410fd400, 0x410fd490, 0x460f0010)

# perf has these on no model. They are Linux's codes for its generic events,
# sums of unit masks, or events that only the vendor's manual has.
_UNLISTED = re.compile(r"""
    (branch_)?(instruction|misses)_retired | bpu_clears.any | hw_int.rcv |
    l1d_cache_st.mesi | mem_uop_retired.(loads|stores) |
    ls_dispatch.(loads|stores) | l2_request_g1(.dc_misses)? |
    ls_hw_pf_dc_fill.all | resyncs_or_nc_redirects
    """, re.VERBOSE)


def _perfs_codes(guest, cpuid):
    listing = guest.run(f"PERF_CPUID={cpuid} {' '.join(perf_events.COMMAND)}")
    # Some codes come with a value for a second register.
    listing = re.sub(r",frontend=\w+", "", listing)
    return {event.name: event.code
            for event in perf_events.parse(listing.encode())
            if event.code is not None and not event.offcore_response}


def _our_codes(arch, cpu):
    with Vm(arch, cpu=cpu, device="vpmu,timing=model", boot=False) as vm:
        return {event["name"]: int(event["encoding"][1:], 16)
                for event in vm("query-vpmu-events")
                if "encoding" in event and re.search("[._]", event["name"])}


@pytest.fixture(scope="module")
def x86_tables():
    return {}


@pytest.mark.parametrize("name", _X86)
@on(SAPPHIRE)
def test_x86(guest, x86_tables, name):
    if not x86_tables:
        for each, (family, model, stepping) in _X86.items():
            vendor = "GenuineIntel" if family == 6 else "AuthenticAMD"
            x86_tables[each] = _perfs_codes(
                guest, f"{vendor}-{family}-{model:X}-{stepping}")
    family, model, _ = _X86[name]
    ours = _our_codes(guest.machine.arch,
                      f"{'Skylake-Server' if family == 6 else 'EPYC'},"
                      f"family={family},model={model}")
    own = x86_tables[name]
    shared = ours.keys() & own.keys()
    assert len(shared) > len(ours) / 2
    assert {row: ours[row] for row in shared} == {
        row: own[row] for row in shared}
    # A row that neighbours share keeps the name that one of them has for it.
    assert not [row for row in ours.keys() - shared
                if not _UNLISTED.fullmatch(row) and not any(
                    table.get(row) == ours[row]
                    for table in x86_tables.values())]


@on(ARM_MAX)
def test_arm(guest, machine):
    perfs = {}
    for midr in _MIDRS:
        perfs |= _perfs_codes(guest, f"{midr:#018x}")
    ours = _our_codes(machine.arch, "max")
    # These are in Arm's manual, and newer than perf's tables.
    newer = {"br_skip_retired", "br_return_any_retired", "br_ind_retired",
             "br_indnr_retired", "bl_taken_retired", "bl_ind_taken_retired"}
    assert {row: perfs.get(row) for row in ours.keys() - newer} == {
        row: ours[row] for row in ours.keys() - newer}
