# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/profile"""

import argparse
import glob
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..config import GuestConfig
from ..profile import callgrind, flame_graph, json_file, recording, tables
from ..profile.comparison import Comparison, Limit
from ..profile.link import EVENTS
from ..profile.results import Profile
from ..util import files, paths
from ..util.report import FAILURE_STATUS, Error, say
from . import guest_options

OVER_LIMIT_STATUS = 123


def _parser() -> argparse.ArgumentParser:
    parser = guest_options.Parser(
        prog=f"{paths.COMMAND_PREFIX}profile", allow_abbrev=False,
        usage="%(prog)s [options] -- COMMAND...",
        description="Run COMMAND once, repeatably, and count the exact "
        "instructions and calls, and the modelled cycles and misses, of each "
        "function in its processes and in the kernel.",
        epilog="The exit status is COMMAND's if that fails, or else "
        f"{OVER_LIMIT_STATUS} if a limit is passed. It is 124 for a time-out, "
        f"and {FAILURE_STATUS} if there is no profile.")
    add = parser.add_argument_group("the profile").add_argument
    add("-o", "--output", metavar="FOLDER", type=Path,
        default=Path("vpmu-profile"), help="default: %(default)s")
    add("--baseline", metavar="FOLDER", type=Path,
        help="list what has grown and shrunk since this profile")
    add("--limit", metavar="EVENT=N%", action="append", default=[],
        help="fail if that total has grown by more; the events are " +
        ", ".join(EVENTS))
    add("--function", metavar="NAME", action="append", default=[],
        help="count only in this function and its callees; * and ? match")
    add("--user", action="store_true", help="count only in user mode")
    add("--no-timing", action="store_true",
        help="count instructions and calls alone, which is much faster")
    add("--symbols", metavar="FILE", type=Path,
        help="the ELF file of a bare-metal image that is none itself")
    guest_options.add_to(parser)
    return parser


def _config(options: argparse.Namespace) -> GuestConfig:
    if options.no_device:
        raise Error("a profile needs the device that --no-device leaves out")
    if options.no_timing and options.timing:
        raise Error("choose one of --timing and --no-timing")
    options.timing = not options.no_timing
    config = guest_options.config_of(options)
    # A command that lists its folder must not find more in the next run.
    profiles = [options.output, *filter(None, [options.baseline]),
                *(path.parent for path in Path().glob(f"*/{flame_graph.NAME}")
                  if os.path.exists(path.with_name(json_file.NAME)))]
    return replace(config, excludes=[*config.excludes, *(
        glob.escape(str(folder.resolve())) for folder in profiles
        if not config.cwd.resolve().is_relative_to(folder.resolve()))])


def _read_baseline(options: argparse.Namespace, limits: Sequence[Limit],
                   events: Sequence[str]) -> Profile | None:
    if not options.baseline:
        if limits:
            raise Error("--limit needs a --baseline")
        return None
    if options.baseline.resolve() == options.output.resolve():
        raise Error(f"the profile would replace its baseline, "
                    f"{options.baseline}; name another folder with -o")
    baseline = json_file.read(options.baseline)
    if limits and baseline.status:
        raise Error(f"the baseline is no measure: its command failed with "
                    f"status {baseline.status}")
    for event, _ in limits:
        if event not in events or event not in baseline.events:
            lacking = "the baseline" if event in events else "this run"
            raise Error(f"--limit {event} needs the timing model, which "
                        f"{lacking} does not have")
    return baseline


def _check_output(folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.absolute().parents)
                   if os.path.lexists(each))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise Error(f"cannot write to {folder}: {nearest} is no folder that "
                    "you may write to")


def _write(folder: Path, profile: Profile,
           comparison: Comparison | None) -> None:
    texts = {json_file.NAME: json_file.text_of(profile),
             callgrind.NAME: callgrind.text_of(profile),
             flame_graph.NAME: flame_graph.text_of(profile,
                                                   profile.main_event)}
    if comparison:
        texts[tables.SUMMARY_NAME] = tables.summary(comparison)
        # Call paths have only the first two events.
        event = (comparison.event if comparison.event in EVENTS[:2]
                 else EVENTS[0])
        texts[flame_graph.DIFFERENTIAL_NAME] = flame_graph.text_of(
            profile, event, comparison.baseline)
    elif (folder / flame_graph.DIFFERENTIAL_NAME).exists():
        for name in (flame_graph.DIFFERENTIAL_NAME, tables.SUMMARY_NAME):
            (folder / name).unlink(missing_ok=True)
    for name, text in texts.items():
        files.write_if_changed(folder / name, text.encode())


def _record(options: argparse.Namespace, config: GuestConfig,
            scope: recording.Scope) -> tuple[int, Profile | None]:
    if not (bare := guest_options.bare_metal_of(options, config)):
        if options.symbols:
            raise Error("--symbols needs --image or --firmware")
        with guest_options.checked(recording.with_profiler(config, scope)):
            return recording.record(config, scope, guest_options.attend)
    config, image = bare
    if options.user:
        raise Error("a bare-metal image cannot take --user")
    with open(image.path, "rb") as file:
        own = image.path if file.read(4) == b"\x7fELF" else None
    with guest_options.checked(recording.with_profiler(config, scope)):
        return recording.record_image(config, scope, image,
                                      options.symbols or own)


def main(arguments: list[str]) -> int:
    options = guest_options.parse(_parser(), arguments)
    config = _config(options)
    scope = recording.Scope(options.function, options.user)
    limits = [Limit.parse(text) for text in options.limit]
    baseline = _read_baseline(options, limits, recording.events_of(config))
    _check_output(options.output)
    status, profile = _record(options, config, scope)

    if not profile or not profile.functions:
        say(f"no function called {' or '.join(scope.functions)} has run"
            if profile and scope.functions else "there is no profile")
        return status or FAILURE_STATUS
    comparison = Comparison(baseline, profile, limits) if baseline else None
    _write(options.output, profile, comparison)
    print(tables.for_terminal(profile, comparison), file=sys.stderr)
    say(f"the profile is in {options.output}")
    if not comparison:
        return status
    for difference in comparison.differences():
        say(f"warning: {difference}")
    for verdict in tables.verdicts(comparison):
        say(verdict)
    return status or (OVER_LIMIT_STATUS if comparison.exceeded() else 0)
