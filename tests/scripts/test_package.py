# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/package, unpacked and run on a system that has next to nothing."""

import filecmp
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from support import action, scripts
from support.manual import example
from support.programs import compile_c
from vpmu.arch import ARCHES, default_arch
from vpmu.build import overlay
from vpmu.image import userland
from vpmu.util import paths

pytestmark = pytest.mark.xdist_group("package")

PLACE = "/my tools, v1"
BRANCHES = 3_000_000
PROGRAM = f"""
int main(void)
{{
#pragma GCC unroll 1
    for (int i = 0; i < {BRANCHES}; i++) {{
        asm volatile("");
    }}
}}
"""


class BareSystem:
    """Only busybox: no C library, no network, no home folder and no root."""

    def __init__(self, folder):
        self.root = folder / "root"
        self.work = folder / "work"
        self.tools = self.work / "vpmu"
        self._user = {}
        if os.geteuid() == 0:
            self._user = {"user": 12345, "group": 12345, "extra_groups": []}
        folder.chmod(0o755)
        busybox = userland.debian_userland(default_arch()).busybox
        (self.root / "bin").mkdir(parents=True)
        shutil.copy(busybox, self.root / "bin")
        for name in set(subprocess.check_output(
                [busybox, "--list"], text=True).split()) - {"busybox"}:
            (self.root / "bin" / name).symlink_to("busybox")
        for name in ("/proc", "/dev", "/tmp", "/work", PLACE):
            (self.root / name[1:]).mkdir(exist_ok=True)
        self.work.mkdir()
        os.chown(self.work, self._user.get("user", -1), -1)

    def run(self, *command):
        """Once unpacked, the package is also at PLACE, and read-only there."""
        return subprocess.run(
            ["bwrap", "--unshare-all", "--die-with-parent",
             "--ro-bind", self.root, "/", "--proc", "/proc", "--dev", "/dev",
             "--tmpfs", "/tmp", "--ro-bind-try", self.tools, PLACE,
             "--bind", self.work, "/work", "--chdir", "/work", *command],
            env={"PATH": f"{PLACE}/bin:/bin"}, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, **self._user)


@pytest.fixture(scope="module")
def system():
    # Another user cannot enter pytest's own folders.
    with tempfile.TemporaryDirectory() as name:
        system = BareSystem(Path(name))
        refusal = system.run("true").stderr.strip()
        if re.search("namespace|not permitted|uid map", refusal):
            pytest.skip(f"this machine allows no container: {refusal}")

        # The manual's job for CI: its first line here, and then all of it
        # there, as if the tarball had come from the cache.
        job = example("installing", "test -e")
        (system.work / "vpmu-source").symlink_to(paths.ROOT)
        assert subprocess.check_output(
            job.splitlines()[0], shell=True, cwd=system.work,
            text=True) == f"{system.work}/vpmu.tar.gz\n"
        (system.work / "vpmu-source").unlink()
        (system.work / "loop.c").write_text(PROGRAM)
        compile_c(default_arch(), system.work / "program",
                  system.work / "loop.c")
        result = system.run("sh", "-ec", job)
        assert (result.returncode, result.stderr) == (0, "")
        yield system


def check_branches(counts):
    [count] = re.findall(r"^(\d+),,branches:u,", counts, re.MULTILINE)
    # The rest are the C library's, as it starts.
    assert BRANCHES < int(count) < BRANCHES + 100_000


def test_the_job_for_ci_counts_a_program(system):
    check_branches((system.work / "counts").read_text())


def test_it_moves_and_runs_the_other_architecture(system):
    [arch] = set(ARCHES.values()) - {default_arch()}
    compile_c(arch, system.work / "foreign", system.work / "loop.c")
    result = system.run("vpmu-run", *scripts.SAFETY_NET, "--arch", arch.name,
                        "--", "perf", "stat", "-x,", "-e", "branches:u",
                        "./foreign")
    assert result.returncode == 0, result.stderr
    check_branches(result.stderr)


def test_it_profiles_and_opens_a_guests_file(system):
    result = system.run("sh", "-ec", """
        vpmu-profile --timeout 600 --no-timing -- ./program
        vpmu-run --timeout 600 -- perf record -e branches:u ./program
        VPMU_CACHE_DIR=/work/cache vpmu-perf report --stdio""")
    assert result.returncode == 0, result.stderr
    assert re.search(r" 1  main +program\n", result.stderr)
    assert "[.] main" in result.stdout


def test_the_emulators_run_by_themselves(system, arch):
    result = system.run(f"vpmu-{arch.emulator}", "-L", "help")
    assert f"{PLACE}/lib/vpmu/bin/../share/qemu-firmware\n" in result.stdout


def test_each_part_has_its_source_and_licence(system):
    sources = (system.tools / "SOURCES").read_text()
    for package, source in {
            "libc6": "glibc", "libpfm4": "libpfm4",
            "util-linux": "util-linux", "seabios": "seabios",
            "linux-perf": "linux", "busybox-static": "busybox"}.items():
        assert re.search(rf"^  {package} +{source}=\d", sources, re.MULTILINE)
        notices = list(system.tools.rglob(f"notices/{package}"))
        assert notices
        assert all(b"Copyright" in path.read_bytes() for path in notices)
    assert len(re.findall(r"linux-image-.*with linux \(= 6", sources)) == 2
    assert re.search(r"^  python3\S+ +python3", sources, re.MULTILINE)
    for name in ("qemu/LICENSE", "common/GPL-2"):
        text = (system.tools / "licenses" / name).read_text()
        assert "GNU General Public License" in text

    with tarfile.open(system.tools / "vpmu-source.tar.gz") as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    assert packed >= {"meson.build", "scripts/package", *(
        str(path.relative_to(paths.ROOT))
        for path in overlay.inputs(paths.ROOT))}


@pytest.mark.extended
def test_it_has_the_same_bytes_when_made_again(system, tmp_path):
    """From guests that are made anew, and with another umask."""
    (tmp_path / "cache").mkdir()
    for name in ("apt", "ccache", "downloads", *(
            path.name for path in paths.cache_dir().glob("build-tools-*"))):
        (tmp_path / "cache" / name).symlink_to(paths.cache_dir() / name)
    subprocess.run([paths.SCRIPTS / "package", tmp_path / "again.tar.gz"],
                   env={**os.environ, "VPMU_CACHE_DIR": tmp_path / "cache"},
                   umask=0o077, check=True)
    assert filecmp.cmp(system.work / "vpmu.tar.gz", tmp_path / "again.tar.gz",
                       shallow=False)


@pytest.mark.extended
def test_the_deb_installs_runs_and_leaves_nothing(tmp_path):
    root, state = tmp_path / "root", tmp_path / "root/dpkg"
    state.mkdir(parents=True)
    dpkg = ["dpkg", "--force-not-root", "--force-bad-path", "--log=/dev/null",
            f"--instdir={root}", f"--admindir={state}"]
    subprocess.run([paths.SCRIPTS / "package", tmp_path / "vpmu.deb"],
                   check=True)
    subprocess.run([*dpkg, "--install", tmp_path / "vpmu.deb"], check=True)
    assert "Sources and" in (root / "usr/share/doc/vpmu/SOURCES").read_text()
    assert subprocess.check_output(
        [root / "usr/bin/vpmu-run", *scripts.SAFETY_NET, "--", "echo", "ran"],
        cwd=tmp_path, stdin=subprocess.DEVNULL) == b"ran\n"
    subprocess.run([*dpkg, "--remove", "vpmu"], check=True)
    assert os.listdir(root) == ["dpkg"]


def test_the_actions_steps_gate_a_program(system, tmp_path):
    """With the tarball where the action's cache would have put it."""
    def job(branches, **inputs):
        (tmp_path / "loop.c").write_text(
            PROGRAM.replace(str(BRANCHES), str(branches)))
        compile_c(default_arch(), tmp_path / "program", tmp_path / "loop.c")
        return action.run(tmp_path, runner, command="./program",
                          options="--user --no-timing", **inputs)

    runner = tmp_path / "runner"
    runner.mkdir()
    (runner / "vpmu.tar.gz").symlink_to(system.work / "vpmu.tar.gz")
    gate = {"baseline": "my base", "limits": "instructions=1% instructions=2%"}
    assert job(BRANCHES, output="my base") == 0
    assert job(BRANCHES, **gate) == 0
    assert job(2 * BRANCHES, **gate) == 123
    assert "main" in (runner / "summary").read_text()


def test_actionlint_accepts_the_action(tmp_path):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH, and Debian has none")
    action.write_workflow(tmp_path)
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    subprocess.run(["actionlint"], cwd=tmp_path, check=True)
