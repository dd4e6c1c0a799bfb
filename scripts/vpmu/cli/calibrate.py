# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/calibrate"""

import argparse

from ..calibration import host, parameters
from ..util import paths
from ..util.report import say


def main(arguments: list[str]) -> int:
    argparse.ArgumentParser(
        prog="vpmu-calibrate" if paths.IS_INSTALLED else "scripts/calibrate",
        description="Measure this machine's core, and print the value for "
        "--device that makes the timing model most like it. This takes a few "
        "seconds, and needs no PMU. The machine should be idle."
    ).parse_args(arguments)
    print(",".join(parameters.measure()), flush=True)
    say(f"give that to --device, with --cpu {host.CPU_MODELS[host.core()]}")
    return 0
