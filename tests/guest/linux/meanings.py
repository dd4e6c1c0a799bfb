# SPDX-License-Identifier: GPL-2.0-or-later
"""What the vendors' manuals say that each event counts.

perf turns these names into encodings from its own tables, or the kernel's.
An event is a test of an instruction's classes; see listing.py.
"""


def _any_of(*wanted):
    return lambda classes: any(name in classes for name in wanted)


def _access(*kinds):
    return lambda classes: classes & {"load", "store"} == set(kinds)


def EVERYTHING(classes):
    return True


_NEAR_TAKEN = ("taken", "jump", "indirect_jump", "call", "indirect_call",
               "return")

BRANCHES = _any_of(*_NEAR_TAKEN, "not_taken", "far")
TAKEN = _any_of(*_NEAR_TAKEN, "far")
NEAR_TAKEN = _any_of(*_NEAR_TAKEN)
CONDITIONAL = _any_of("taken", "not_taken")
DIRECT = _any_of("taken", "not_taken", "jump", "call")
RETURNS = _any_of("return")
LOADS = _any_of("load")
STORES = _any_of("store")
ACCESSES = _any_of("load", "store")

GENERIC = {"instructions": EVERYTHING, "cycles": EVERYTHING,
           "branches": BRANCHES}

MEMORY = {
    "intel": {"mem_inst_retired.all_loads": LOADS,
              "mem_inst_retired.all_stores": STORES},
    "amd": {"ls_dispatch.ld_dispatch": _access("load"),
            "ls_dispatch.store_dispatch": _access("store"),
            "ls_dispatch.ld_st_dispatch": _access("load", "store")},
    "arm": {"ld_retired": LOADS, "st_retired": STORES},
}

_INTEL = {
    **MEMORY["intel"],
    "ref-cycles": EVERYTHING,
    "inst_retired.any": EVERYTHING,
    "inst_retired.any_p": EVERYTHING,
    "cpu_clk_unhalted.thread_p": EVERYTHING,
    "uops_issued.any": EVERYTHING,
    "br_inst_retired.all_branches": BRANCHES,
    "br_inst_retired.cond": CONDITIONAL,
    "br_inst_retired.cond_ntaken": _any_of("not_taken"),
    "br_inst_retired.near_taken": NEAR_TAKEN,
    "br_inst_retired.near_call": _any_of("call", "indirect_call"),
    "br_inst_retired.near_return": RETURNS,
    "br_inst_retired.far_branch": _any_of("far"),
    "mem_inst_retired.any": ACCESSES,
}
_ICELAKE = {
    **_INTEL,
    "br_inst_retired.cond_taken": _any_of("taken"),
    "br_inst_retired.indirect": _any_of("indirect_jump", "indirect_call"),
    "topdown.slots_p": EVERYTHING,
}
_ARM = {
    **MEMORY["arm"],
    "inst_retired": EVERYTHING,
    "inst_spec": EVERYTHING,
    "cpu_cycles": EVERYTHING,
    "br_retired": BRANCHES,
    "pc_write_retired": TAKEN,
    "br_immed_retired": DIRECT,
    "br_return_retired": RETURNS,
    "mem_access": ACCESSES,
}
_ARM_CORES = {
    **_ARM,
    "ld_spec": LOADS,
    "st_spec": STORES,
    "mem_access_rd": LOADS,
    "mem_access_wr": STORES,
    "pc_write_spec": BRANCHES,
    "br_immed_spec": DIRECT,
    "br_return_spec": RETURNS,
    "br_indirect_spec": _any_of("indirect_jump", "indirect_call", "return"),
}

# perf has no names of its own for qemu64 and the two called max.
OF_MODEL = {
    ("amd", "qemu64"): {"branch-loads": BRANCHES},
    ("amd", "max"): {"branch-loads": BRANCHES},
    ("intel", "Skylake-Server"): {
        **_INTEL,
        "br_inst_retired.conditional": CONDITIONAL,
        "br_inst_retired.not_taken": _any_of("not_taken"),
    },
    ("intel", "Icelake-Server-v4"): _ICELAKE,
    ("intel", "SapphireRapids"): _ICELAKE,
    ("amd", "EPYC-Rome"): {
        **MEMORY["amd"],
        "ex_ret_instr": EVERYTHING,
        "ex_ret_cops": EVERYTHING,
        "ls_not_halted_cyc": EVERYTHING,
        "ex_ret_brn": BRANCHES,
        "ex_ret_brn_tkn": TAKEN,
        "ex_ret_cond": CONDITIONAL,
        "ex_ret_near_ret": RETURNS,
        "ex_ret_brn_far": _any_of("far"),
    },
    ("arm", "cortex-a57"): {**_ARM_CORES, "ldst_spec": ACCESSES},
    ("arm", "neoverse-n1"): _ARM_CORES,
    ("arm", "neoverse-v1"): {**_ARM_CORES, "op_retired": EVERYTHING},
    ("arm", "max"): _ARM,
}
