# SPDX-License-Identifier: GPL-2.0-or-later
"""Real programs from Debian, and their inputs."""

import json
import math
import random
import shutil
import struct
import wave
from pathlib import Path

from ....util import process

_HERE = Path(__file__).parent
_TEXT_SOURCE = Path("/usr/lib/python3")
_RATE = 44100

# Each is one process, and takes a tenth of a second or two. The model has
# been tuned on the first half only.
HALVES = {
    "tuning": {
        "gzip": "gzip -c text",
        "xz": "xz -T1 -c short-text",
        "flac": "flac --totally-silent -8 -c sound.wav",
        "md5sum": "md5sum" + " text" * 16,
        "sort": "sort --parallel=1 -k2 text",
        "sqlite3": "sqlite3 -init orders.sql :memory: .quit",
        "python3": "/usr/bin/python3 rank-words.py",
        "cc1": "./cc1 -quiet -O2 -o /dev/null text.i",
    },
    "held-out": {
        "bzip2": "bzip2 -c middle-text",
        "zstd": "zstd --single-thread -9 -c text",
        "lame": "lame --quiet short-sound.wav -",
        "b2sum": "b2sum" + " text" * 16,
        "mawk": "mawk '{ for (i = 1; i <= NF; i++) n[tolower($i)] += NR % 7 }"
                " END { for (w in n) print w, n[w] }' text text",
        "jq": "jq -c 'group_by(.kind) | map(map(.size) | add)' records.json",
        "lua": "lua5.4 trees.lua",
        "perl": "perl -ne '$n{lc $1}++ while /(\\w+)/g; "
                "END { print for sort keys %n }' text",
        "cc1plus": "./cc1plus -quiet -O1 -o /dev/null sets.ii",
    },
}

_SETS = """
#include <initializer_list>
#include <type_traits>
#include <utility>
template <int N> struct Sum {
    static int of(const int *v) { return v[N] * N + Sum<N - 1>::of(v); }
};
template <> struct Sum<0> { static int of(const int *v) { return *v; } };
int sum(const int *v) { return Sum<200>::of(v); }
"""


def _write_sound(path: Path, seconds: int) -> None:
    noise = random.Random(1)
    samples = [round(6000 * math.sin(i * (0.03 + i // 9000 % 7 / 90)) +
                     3000 * math.sin(i * 0.011) + noise.gauss(0, 200))
               for i in range(2 * seconds * _RATE)]
    with wave.open(str(path), "wb") as sound:
        sound.setparams((2, 2, _RATE, 0, "NONE", ""))
        sound.writeframes(struct.pack(f"<{len(samples)}h", *samples))


def _write_compiler_inputs(folder: Path) -> None:
    (folder / "sets.cc").write_text(_SETS)
    for driver, compiler, source, output in (
            ("gcc", "cc1", _HERE.parent / "programs/text.c", "text.i"),
            ("g++", "cc1plus", folder / "sets.cc", "sets.ii")):
        process.capture([driver, "-E", "-o", folder / output, source],
                        f"cannot preprocess {source}")
        (folder / compiler).symlink_to(process.capture(
            [driver, f"-print-prog-name={compiler}"],
            f"cannot find {compiler}").strip())


def write_inputs(folder: Path) -> None:
    """The text is the source of Python's library."""
    text = b"".join(path.read_bytes() for path in sorted(
        _TEXT_SOURCE.parent.glob(f"{_TEXT_SOURCE.name}.*/*.py")))
    for name, size in (("text", 4 << 20), ("middle-text", 2 << 20),
                       ("short-text", 600 << 10)):
        (folder / name).write_bytes(text[:size])
    _write_sound(folder / "sound.wav", 20)
    _write_sound(folder / "short-sound.wav", 6)
    (folder / "records.json").write_text(json.dumps([
        {"kind": f"k{i * 7919 % 1009}", "size": i % 977, "tags": ["a", i]}
        for i in range(40000)]))
    _write_compiler_inputs(folder)
    for path in (_HERE / "inputs").glob("*.*"):
        shutil.copy(path, folder)
