# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding the kernel's complaints about its PMU."""

import re

_COMPLAINT = re.compile(
    r"WARNING|BUG:|Oops|Call [Tt]race|unchecked MSR|Uhhuh|Dazed and confused|"
    r"irq loop stuck|LOCKUP|nobody cared|CPUID marked event|clearing PMU|"
    r"(PMU|[Pp]erf|PMI\b|NMI watchdog|hw perf).*"
    r"(?i:broken|fail|unable|corrupt|not |no |unsupported|invalid|error|"
    r"clipping|software events only|permanently disabled)|"
    r"(?i:broken|fail|unable|corrupt|invalid|no irq).*(PMU|perf|PMI\b)")


def complaints(log):
    return [line for line in log.splitlines()
            if _COMPLAINT.search(line) and
            not re.match("(Kernel c|C)ommand line:", line)]
