# SPDX-License-Identifier: GPL-2.0-or-later
"""Building with AddressSanitizer and UndefinedBehaviorSanitizer."""

COMPILE_FLAGS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                 "-fno-omit-frame-pointer"]
# A kernel with 32 bits of mmap entropy may load a PIE into ASan's heap.
LINK_FLAGS = ["-fsanitize=address,undefined", "-no-pie"]
