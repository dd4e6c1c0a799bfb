# SPDX-License-Identifier: GPL-2.0-or-later
"""libFuzzer on the code that needs only glib, with ASan and UBSan.

A target is NAME.c, which defines what fuzz.h asks for, and a row in TARGETS.
"""

import os
import re
import subprocess
from dataclasses import dataclass

import pytest

from vpmu.dev.testing import c_units, sanitizers
from vpmu.util import files, paths


@dataclass(frozen=True)
class Target:
    name: str
    # Patterns, from hw/vpmu/hwtrace or else from the top of the tree.
    sources: tuple
    runs: int
    max_length: int = 1024
    libraries: tuple = ()
    # The only kind of host that has those libraries.
    machine: str | None = None


TARGETS = [
    Target("events", ("hw/vpmu/events/*.c",), 10000, max_length=2200),
    Target("topa", ("aux-ring.c", "pt/output.c"), 200000),
    Target("debug-store", ("debug-store.c",), 100000),
    Target("coherence", ("hw/vpmu/models/*.c",), 5000),
    Target("arm-buffers", ("aux-ring.c", "coresight/formatter.c",
                           "spe/buffer.c", "spe/record.c"), 200000),
    Target("host-pt", ("aux-ring.c", "pt/packets.c", "pt/splicer.c",
                       "pt/reader.c", "tests/unit/host-pt/rig.c",
                       "tests/unit/host-pt/simulated-pt.c"),
           30000, max_length=2048, libraries=("ipt",), machine="x86_64"),
    Target("host-spe", ("aux-ring.c", "spe/journal.c", "spe/parser.c",
                        "spe/*record.c", "spe/reencoder.c",
                        "target/arm/vpmu/tcg/a64-classes.c",
                        "tests/unit/host-spe/emulator.c",
                        "tests/unit/host-spe/guest-records.c",
                        "tests/unit/host-spe/simulated-spe.c"), 100000),
]


def sources_of(target):
    for pattern in (f"tests/fuzz/{target.name}.c", "tests/fuzz/fuzz.c",
                    *target.sources):
        found = (sorted(paths.ROOT.glob(f"hw/vpmu/hwtrace/{pattern}")) or
                 sorted(paths.ROOT.glob(pattern)))
        assert found, f"no file matches {pattern}"
        yield from found


def build(target, program):
    subprocess.run(
        ["clang", "-g", "-fsanitize=fuzzer", *c_units.fuzz_flags(),
         *sanitizers.COMPILE_FLAGS, *sanitizers.LINK_FLAGS, "-o", program,
         *sources_of(target), "-lglib-2.0",
         *(f"-l{name}" for name in target.libraries)], check=True)


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_fuzz(target):
    if target.machine not in (None, os.uname().machine):
        pytest.skip(f"lib{target.libraries[0]} needs {target.machine}")
    home = paths.build_dir() / "fuzz" / target.name
    seeds, corpus, program = home / "seeds", home / "corpus", home / "fuzzer"
    files.remove(seeds)
    seeds.mkdir(parents=True)
    corpus.mkdir(exist_ok=True)
    build(target, program)

    # libFuzzer adds to the first folder, so only a long run's finds are kept.
    if seconds := os.environ.get("VPMU_FUZZ_SECONDS"):
        extent = [f"-max_total_time={seconds}", corpus]
    else:
        extent = ["-seed=1", f"-runs={target.runs}", "-reload=0"]
    result = subprocess.run(
        [program, f"-max_len={target.max_length}", "-timeout=60",
         f"-artifact_prefix={home}/", *extent, seeds],
        env={**os.environ, "VPMU_FUZZ_SEEDS": str(seeds),
             "G_SLICE": "always-malloc"},
        stderr=subprocess.PIPE, text=True, errors="replace")
    assert result.returncode == 0, result.stderr[-6000:]
    assert re.search(r"seed corpus: files: [1-9]", result.stderr)
    print(*result.stderr.splitlines()[-2:], sep="\n")
