# SPDX-License-Identifier: GPL-2.0-or-later
"""Running the emulator on a host with a PMU, for the tests and the benchmark.

That host is this machine if it has a PMU and KVM, or else a guest whose PMU
is source=tcg.
"""
