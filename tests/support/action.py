# SPDX-License-Identifier: GPL-2.0-or-later
"""Trying action.yml without the service that it is for."""

import os
import re
import shutil
import subprocess

import yaml

from vpmu.util import paths

PATH = paths.ROOT / "action.yml"
ACTION = yaml.safe_load(PATH.read_text())


def run(workspace, runner, **inputs):
    """Its shell steps, up to the first that fails. Return that status."""
    values = {name: each.get("default") for name, each in
              ACTION["inputs"].items()} | inputs
    for step in ACTION["runs"]["steps"]:
        variables = {
            name: re.sub(r"\$\{\{ inputs\.(\S+) }}",
                         lambda found: values[found[1]], text)
            for name, text in step.get("env", {}).items()}
        if status := subprocess.call(
                ["bash", "-eo", "pipefail", "-c", step.get("run", "")],
                cwd=workspace, stdin=subprocess.DEVNULL, env={
                    **os.environ, **variables, "RUNNER_TEMP": runner,
                    "GITHUB_ACTION_PATH": paths.ROOT,
                    "GITHUB_OUTPUT": runner / "output",
                    "GITHUB_PATH": runner / "path",
                    "GITHUB_STEP_SUMMARY": runner / "summary"}):
            return status
    return 0


def write_workflow(repository):
    """One job uses it. actionlint reads only a job's steps, so one has its."""
    shutil.copy(PATH, repository)
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    jobs = {"use": [{"uses": "./", "with": {"command": "./program"}}],
            "steps": ACTION["runs"]["steps"]}
    workflow = repository / ".github/workflows/gate.yml"
    workflow.parent.mkdir(parents=True)
    workflow.write_text(yaml.safe_dump({
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {name: {"runs-on": "ubuntu-24.04", "steps": steps}
                 for name, steps in jobs.items()}}))
