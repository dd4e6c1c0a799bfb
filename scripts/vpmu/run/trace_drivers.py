# SPDX-License-Identifier: GPL-2.0-or-later
"""The modules that drive the device's trace units, which nothing else loads.

Each costs the guest time, so it gets only those that can find their unit.
"""

from ..arch import AARCH64
from ..config import GuestConfig

_SPE = ["arm_spe_pmu"]
_TRBE = ["coresight_etm4x", "coresight_trbe"]
_CORESIGHT = {
    "auto": _TRBE,
    "trbe": _TRBE,
    "etr": ["coresight_etm4x", "coresight_funnel", "coresight_tmc"],
}


def wanted_by(config: GuestConfig) -> list[str]:
    if (config.arch is not AARCH64 or config.device is None or
            config.accel != "tcg" or not config.loads_trace_drivers):
        return []
    return [*(_SPE if config.device_property("spe") != "off" else ()),
            *_CORESIGHT.get(config.device_property("coresight"), ())]
