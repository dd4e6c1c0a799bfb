# SPDX-License-Identifier: GPL-2.0-or-later
"""Counting the outcomes of tests, whichever runner had them."""

from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

_CAUSE_LENGTH = 300


@dataclass
class Tally:
    passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def add_report(self, suite: str, junit: Path, succeeded: bool) -> None:
        failures_before = len(self.failed)
        if junit.exists():
            for case in ElementTree.parse(junit).iter("testcase"):
                self._add_case(suite, case)
        # A runner that crashes or finds no test blames no case.
        if not succeeded and len(self.failed) == failures_before:
            self.failed.append(f"{suite}: the test runner failed")

    def _add_case(self, suite: str, case: ElementTree.Element) -> None:
        name = f"{suite}: {case.get('classname')} {case.get('name')}"
        faults = [child for child in case if child.tag in ("failure", "error")]
        if faults:
            # The end of the log may be all that a CI system keeps.
            cause = " ".join(faults[0].get("message", "").split())
            self.failed.append(f"{name}: {cause[:_CAUSE_LENGTH]}"
                               if cause else name)
        elif (skip := case.find("skipped")) is not None:
            reason = (skip.get("message") or skip.text or
                      case.findtext("system-out") or "no reason given")
            self.skipped.append(f"{name}: {reason.strip()}")
        else:
            self.passed += 1

    def summary(self) -> str:
        return "\n".join([
            *(f"SKIPPED {entry}" for entry in self.skipped),
            *(f"FAILED {entry}" for entry in self.failed),
            f"{self.passed} passed, {len(self.failed)} failed, "
            f"{len(self.skipped)} skipped"])
