# SPDX-License-Identifier: GPL-2.0-or-later
"""The files of a profile, and its comparison with a baseline. No guest."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

from vpmu.profile import callgrind, flame_graph, json_file, tables
from vpmu.profile.comparison import Comparison, Limit
from vpmu.profile.results import (CallPath, Function, Location, Profile,
                                  printable)
from vpmu.util.report import Error

NASTY = printable('(7) <script>"x"</script>]]>&|`@all`\n\x1b[2Jfn=\udcff')
SVG = "{http://www.w3.org/2000/svg}"


def profile_with(costs, **setting):
    """main calls each of the others once."""
    total = sum(costs.values())
    functions = [Function(name, "/bin/app", 0, False, 1, [cost],
                          [total if name == "main" else cost])
                 for name, cost in costs.items()]
    functions[0].callees = {(Location(), each): [1, *each.own]
                            for each in functions[1:]}
    callees = {(each.name, "app"): CallPath(each.own)
               for each in functions[1:]}
    root = CallPath([total], {("main", "app"): CallPath([total], callees)})
    return Profile(["instructions"], functions, root,
                   {"command": [NASTY, "\n"], **setting})


def test_a_name_stays_text_in_the_flame_graph():
    profile = profile_with({"main": 250, NASTY: 750})
    svg = ElementTree.fromstring(
        flame_graph.text_of(profile, "instructions").encode())
    assert len(list(svg.iter(f"{SVG}script"))) == 1
    widths = {group.get("data-name"): float(group[1].get("width"))
              for group in svg.iter(f"{SVG}g")}
    assert widths[NASTY] == pytest.approx(0.75 * widths["main"])


def test_a_name_stays_text_for_callgrind_annotate(tmp_path):
    (tmp_path / "out").write_text(
        callgrind.text_of(profile_with({"main": 250, NASTY: 750})))
    result = subprocess.run(
        ["callgrind_annotate", "--inclusive=yes", "--show-percs=no", "out"],
        cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not result.stderr
    assert dict(re.findall(r"^ *([\d,]+) +\?\?\?:(.*) \[/bin/app\]$",
                           result.stdout, re.MULTILINE)) == {
        "1,000": "main", "750": NASTY}


def test_a_name_stays_in_its_cell_of_the_summary():
    summary = tables.summary(Comparison(
        profile_with({"main": 1}), profile_with({"main": 1, NASTY: 5}), []))
    [row] = [line for line in summary.splitlines() if "script" in line]
    cells = re.split(r"(?<!\\)\|", row)
    assert len(cells) == 6 + 2 and re.fullmatch(" `` .* `` ", cells[5])


@pytest.mark.parametrize("after, limit, passes", [
    (1010, "1%", True), (1011, "1%", False), (1001, "0.1%", True),
    (1001, "0%", False), (1000, "0%", True), (10, "0%", True)])
def test_a_limit_is_exact(after, limit, passes):
    comparison = Comparison(profile_with({"main": 1000}),
                            profile_with({"main": after}),
                            [Limit.parse(f"instructions={limit}")])
    assert (not comparison.exceeded()) == passes


def test_changes_and_differences(tmp_path):
    (tmp_path / "profile.json").write_text(json_file.text_of(profile_with(
        {"main": 10, "same": 900, "gone": 7, "grows": 100}, vpmu="0.0.1")))
    comparison = Comparison(json_file.read(tmp_path), profile_with(
        {"main": 10, "same": 900, "new": 3, "grows": 120}, vpmu="9"), [])
    assert [(each.name, each.growth) for each in comparison.functions()] == [
        ("grows", 20), ("new", 3), ("gone", -7)]
    assert comparison.differences() == [
        'the baseline has another vpmu: "0.0.1", and not "9"']
    svg = flame_graph.text_of(comparison.profile, "instructions",
                              comparison.baseline)
    assert re.search(r"grows in app: 120 \S+, \+20<.*hsl\(0,85%", svg)


@pytest.mark.parametrize("damage, cause", [
    (lambda content: content.update(version=2), "version is 2"),
    (lambda content: content.pop("functions"), "lacks 'functions'"),
    (lambda content: content["totals"].update(instructions=9), "add up"),
    (lambda content: content["functions"][0].update(calls="1"), "no count"),
    (lambda content: content.update(paths=[]), "is no profile"),
])
def test_a_damaged_baseline_is_refused(damage, cause, tmp_path):
    content = json.loads(json_file.text_of(profile_with({"main": 10})))
    damage(content)
    (tmp_path / "profile.json").write_text(json.dumps(content))
    with pytest.raises(Error, match=cause):
        json_file.read(tmp_path)
