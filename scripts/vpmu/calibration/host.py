# SPDX-License-Identifier: GPL-2.0-or-later
"""What the host's kernel says of its CPU."""

import re
from pathlib import Path

from ..util.report import Error

_CACHES = Path("/sys/devices/system/cpu/cpu0/cache")
_LEVELS = {("1", "Instruction"): "l1i", ("1", "Data"): "l1d",
           ("2", "Unified"): "l2", ("3", "Unified"): "llc"}
_MAX_LLC = 512 << 20

# The CPU model of QEMU's that each core suits best.
CPU_MODELS = {
    "skylake": "Skylake-Server", "sapphire-rapids": "SapphireRapids",
    "zen2": "EPYC-Rome", "zen3": "EPYC-Milan", "zen4": "EPYC-Genoa",
    "zen5": "EPYC-Genoa", "cortex-a57": "cortex-a57",
    "neoverse-n1": "neoverse-n1", "neoverse-v1": "neoverse-v1",
}


def nearest_core(cpuinfo: str) -> str:
    """By the features in /proc/cpuinfo that each generation has added."""
    found = re.search(r"^(?:flags|Features)\s*:(.*)", cpuinfo, re.MULTILINE)
    features = set(found[1].split() if found else ())
    if "asimd" in features:
        return ("neoverse-v1" if features & {"sve", "ilrcpc"} else
                "neoverse-n1" if "atomics" in features else "cortex-a57")
    if "sse4a" in features:
        return ("zen5" if "avx_vnni" in features else
                "zen4" if "avx512f" in features else
                "zen3" if "vaes" in features else "zen2")
    return "sapphire-rapids" if "vaes" in features else "skylake"


def core() -> str:
    return nearest_core(Path("/proc/cpuinfo").read_text())


def caches() -> dict[str, int]:
    """As the device's properties."""
    sizes = {}
    for index in _CACHES.glob("index*"):
        level, kind, size, ways = (
            (index / name).read_text().strip() for name in
            ("level", "type", "size", "ways_of_associativity"))
        if name := _LEVELS.get((level, kind)):
            sizes[f"{name}-size"] = int(size.removesuffix("K")) << 10
            sizes[f"{name}-ways"] = int(ways)
    if not {"l1d-size", "l2-size"} <= set(sizes):
        raise Error(f"{_CACHES} does not tell the sizes of the L1 and the L2")
    if "llc-size" in sizes:
        sizes["llc-size"] = min(sizes["llc-size"], _MAX_LLC)
    return dict(sorted(sizes.items()))
