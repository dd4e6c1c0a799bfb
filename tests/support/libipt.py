# SPDX-License-Identifier: GPL-2.0-or-later
"""Intel's own decoder of Intel PT, through its C interface."""

import ctypes as c
import ctypes.util
import functools
from dataclasses import dataclass

import pytest

_EVENTS = ("enabled", "disabled", "async_disabled", "async_branch", "paging",
           "async_paging", "overflow", "exec_mode", "tsx", "stop", "vmcs",
           "async_vmcs", "exstop", "mwait", "pwre", "pwrx", "ptwrite", "tick",
           "cbr", "mnt")
_PACKETS = ("invalid", "unknown", "pad", "psb", "psbend", "fup", "tip", "pge",
            "pgd", "tnt", "long_tnt", "mode", "pip", "vmcs", "cbr", "tsc",
            "tma", "mtc", "cyc", "stop", "ovf", "mnt", "exstop", "mwait",
            "pwre", "pwrx", "ptw")
_EVENT_PENDING = 1
_END_OF_STREAM = -7


def _structure(**fields):
    return type("Structure", (c.Structure,), {"_fields_": [*fields.items()]})


_Config = _structure(
    size=c.c_size_t, begin=c.c_void_p, end=c.c_void_p, decode=c.c_void_p * 2,
    cpu=c.c_uint64, errata=c.c_uint32 * 16, crystal=c.c_uint32 * 2,
    mtc_period=c.c_uint8)
_Event = _structure(type=c.c_int, flags=c.c_uint32, tsc=c.c_uint64,
                    lost_mtc=c.c_uint32)
_Packet = _structure(type=c.c_int, size=c.c_uint8, payload=c.c_uint64)


@dataclass(frozen=True)
class Event:
    name: str
    # How many instructions came before it.
    position: int
    tsc: int
    lost_mtc: int


@functools.cache
def _library():
    if not (name := ctypes.util.find_library("ipt")):
        pytest.skip("Debian has libipt for x86 hosts only")
    library = c.CDLL(name)
    for function in ("pt_insn_alloc_decoder", "pt_pkt_alloc_decoder",
                     "pt_insn_get_image"):
        getattr(library, function).restype = c.c_void_p
    library.pt_errstr.restype = c.c_char_p
    return library


def _config(trace, crystal=(0, 0), mtc_period=0):
    begin = c.cast(trace, c.c_void_p).value
    return c.byref(_Config(size=c.sizeof(_Config), begin=begin,
                           end=begin + len(trace), crystal=crystal,
                           mtc_period=mtc_period))


def _expect_end(status, where):
    assert status == _END_OF_STREAM, (
        f"{_library().pt_errstr(-status).decode()}, {where}")


def packets(trace):
    """The name and the first word of the payload of each."""
    ipt = _library()
    decoder = c.c_void_p(ipt.pt_pkt_alloc_decoder(_config(trace)))
    packet, found = _Packet(), []
    status = ipt.pt_pkt_sync_set(decoder, c.c_uint64(0))
    while status >= 0 and (status := ipt.pt_pkt_next(
            decoder, c.byref(packet), c.c_size_t(c.sizeof(packet)))) >= 0:
        found.append((_PACKETS[packet.type], packet.payload))
    ipt.pt_pkt_free_decoder(decoder)
    _expect_end(status, f"after {found[-5:]}")
    return found


def flow(trace, image, **clock):
    """The address of each instruction, and the events among them.

    `image` is rows of a file, an offset, a size and an address. `clock` is
    CPUID's `crystal` ratio and the `mtc_period`, for a trace with MTC packets.
    """
    ipt = _library()
    decoder = c.c_void_p(ipt.pt_insn_alloc_decoder(_config(trace, **clock)))
    for file, *numbers in image:
        offset, size, address = map(c.c_uint64, numbers)
        assert not ipt.pt_image_add_file(
            c.c_void_p(ipt.pt_insn_get_image(decoder)), bytes(file), offset,
            size, None, address)

    address, event, path, events = c.c_uint64(), _Event(), [], []
    status = ipt.pt_insn_sync_forward(decoder)
    while status >= 0:
        if status & _EVENT_PENDING:
            status = ipt.pt_insn_event(decoder, c.byref(event),
                                       c.c_size_t(c.sizeof(event)))
            events.append(Event(_EVENTS[event.type], len(path), event.tsc,
                                event.lost_mtc))
        elif (status := ipt.pt_insn_next(decoder, c.byref(address),
                                         c.c_size_t(8))) >= 0:
            path.append(address.value)
    ipt.pt_insn_free_decoder(decoder)
    _expect_end(status, f"after {[hex(each) for each in path[-5:]]}")
    return path, events
