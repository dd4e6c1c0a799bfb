# SPDX-License-Identifier: GPL-2.0-or-later
"""Floating point and the like, against the counts in arithmetic.S."""

import subprocess
from pathlib import Path

import perf_tool
import workloads
from machines import A57, GENOA, N1, ROME, SAPPHIRE, SKYLAKE, V1, on

_ROUNDS = 10_007

# An instruction counts once, and a fused one twice.
_INTEL = {
    "fp_arith_inst_retired.scalar_double": 1 + 2,
    "fp_arith_inst_retired.scalar_single": 5,
    "fp_arith_inst_retired.128b_packed_double": 7,
    "fp_arith_inst_retired.128b_packed_single": 11,
    "fp_arith_inst_retired.256b_packed_double": 13 * 2,
    "fp_arith_inst_retired.256b_packed_single": 17,
    "fp_arith_inst_retired.512b_packed_double": 0,
    "fp_arith_inst_retired.vector": 7 + 11 + 13 * 2 + 17,
    "mem_inst_retired.lock_loads": 2,
    "mem_inst_retired.split_loads": 3,
    "mem_inst_retired.split_stores": 1,
}
# Each lane counts once, and a fused one twice.
_AMD_FLOPS = {
    "fp_ret_sse_avx_ops.add_sub_flops": 1 + 11 * 4,
    "fp_ret_sse_avx_ops.mult_flops": 5 + 17 * 8,
    "fp_ret_sse_avx_ops.div_flops": 7 * 2,
    "fp_ret_sse_avx_ops.mac_flops": 2 + 13 * 4 * 2,
}
_AMD = {**_AMD_FLOPS, "fp_ret_sse_avx_ops.all": sum(_AMD_FLOPS.values()),
        "ex_div_count": 3}
_EACH_ROUND = {
    SKYLAKE: _INTEL,
    SAPPHIRE: {**_INTEL, "arith.idiv_active": 3, "arith.fpdiv_active": 7},
    ROME: {**_AMD, "ls_misal_accesses": 3, "ls_locks.non_spec_lock": 2},
    GENOA: {**_AMD, "ls_misal_loads.ma64": 3, "ls_misal_loads.ma4k": 0},
    V1: {
        "fp_fixed_ops_spec": 1 + 2 + 5 * 2 + 7 * 4 * 2,
        # These are for 128 bits, whatever the vector's length.
        "fp_scale_ops_spec": 11 * 4 + 13 * 2 * 2,
        "vfp_spec": 3,
        "ase_spec": 5 + 7 + 1,
        "sve_inst_spec": 1 + 11 + 13,
        "unaligned_ld_spec": 2,
        "unaligned_st_spec": 1,
    },
}


@on(*_EACH_ROUND, always=[V1])
def test_counts(guest, machine):
    loop = workloads.loop(guest, "arithmetic", _ROUNDS)
    each_round = _EACH_ROUND[machine]
    names = list(each_round)
    counted = []
    # On AMD, each event of floating point takes two counters.
    for first in range(0, len(names), 3):
        counted += perf_tool.values(
            guest, perf_tool.user_mode(names[first:first + 3]), loop.path)
    assert dict(zip(names, counted)) == {
        name: count * _ROUNDS for name, count in each_round.items()}


@on(SAPPHIRE, ROME)
def test_no_sample_of_flops_is_lost(guest, machine):
    """One instruction can be several of these events."""
    name = ("fp_arith_inst_retired.vector" if machine == SAPPHIRE
            else "fp_ret_sse_avx_ops.all")
    loop = workloads.loop(guest, "arithmetic", _ROUNDS)
    perf_tool.record(guest, f"--per-thread -e {name}:u -c 5003", loop.path)
    assert len(perf_tool.script(guest, "ip")) == (
        _EACH_ROUND[machine][name] * _ROUNDS // 5003)


@on(SAPPHIRE)
def test_loads_are_served_by_one_level_each(guest):
    program = workloads.c_program(guest, "bottlenecks")
    loads, *levels = perf_tool.values(guest, "{%s}:u" % ",".join(
        ["mem_inst_retired.all_loads", "mem_load_retired.l1_hit",
         "mem_load_retired.l2_hit", "mem_load_retired.l2_miss"]),
        f"{program} chase")
    assert loads == sum(levels) and min(levels) > 0


@on(N1, A57)
def test_aarch32(guest):
    program = guest.folder / "aarch32"
    source = Path(__file__).with_name("aarch64") / "aarch32.S"
    subprocess.run(["arm-linux-gnueabihf-as", "-o", f"{program}.o", source],
                   check=True)
    subprocess.run(["arm-linux-gnueabihf-ld", "-o", program, f"{program}.o"],
                   check=True)
    assert perf_tool.values(
        guest, perf_tool.user_mode(
            ["instructions", "br_retired", "ld_retired", "st_retired"]),
        guest.install(program)) == [
            19 * _ROUNDS + 4, 8 * _ROUNDS, 2 * _ROUNDS, 3 * _ROUNDS]
