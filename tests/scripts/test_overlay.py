# SPDX-License-Identifier: GPL-2.0-or-later
"""Linking our files into a QEMU tree and patching it."""

import os
import tarfile
from pathlib import Path

import pytest

from vpmu.build import overlay, qemu_source
from vpmu.util import files
from vpmu.util.report import Error


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/patches").mkdir(parents=True)
    return tmp_path / "project"


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "tree").mkdir()
    for name in ("cpu.h", "main.c"):
        (tmp_path / "tree" / name).write_text("old\n")
    return tmp_path / "tree"


def write_patch(project, name, *changes):
    (project / "patches" / name).write_text("Subject: test\n---\n" + "".join(
        f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n"
        f"@@ -1 +1 @@\n-{old}\n+{new}\n" for path, old, new in changes))


def test_only_files_that_change_are_touched(project, tree):
    write_patch(project, "1.patch", ("cpu.h", "old", "new"),
                ("main.c", "old", "first"))
    write_patch(project, "2.patch", ("main.c", "first", "second"))
    overlay.apply(project, tree)
    assert (tree / "main.c").read_text() == "second\n"

    os.utime(tree / "cpu.h", (1, 1))
    write_patch(project, "1.patch", ("cpu.h", "old", "new"))
    (project / "patches/2.patch").unlink()
    overlay.apply(project, tree)
    assert (tree / "main.c").read_text() == "old\n"
    assert (tree / "cpu.h").read_text() == "new\n"
    assert (tree / "cpu.h").stat().st_mtime == 1


def test_a_bad_patch_is_named_and_changes_nothing(project, tree):
    write_patch(project, "1.patch", ("cpu.h", "old", "new"))
    write_patch(project, "2.patch", ("main.c", "other", "new"))
    with pytest.raises(Error, match="2.patch does not apply"):
        overlay.apply(project, tree)
    assert (tree / "cpu.h").read_text() == "old\n"


def test_a_patch_does_not_apply_beside_its_context(project, tree):
    """patch would by default, and so repeat a fix that QEMU has taken."""
    (tree / "main.c").write_text("a\nb\nfix\nc\nd\n")
    (project / "patches/1.patch").write_text(
        "--- a/main.c\n+++ b/main.c\n@@ -1,4 +1,5 @@\n a\n b\n+fix\n c\n d\n")
    with pytest.raises(Error, match="1.patch does not apply"):
        overlay.apply(project, tree)


def test_a_clone_gets_its_subprojects_and_its_edits_are_taken(project,
                                                              tmp_path):
    clone, tree = tmp_path / "clone", tmp_path / "src"
    for name in (".git/HEAD", "build/main.o", "pc-bios/meson.build", "cpu.h",
                 "main.c", "same.c", "gone.c",
                 "subprojects/keycodemapdb.wrap"):
        files.write_if_changed(clone / name, b"old\n")
    (clone / "VERSION").write_text("10.0.3\n")
    write_patch(project, "1.patch", ("cpu.h", "old", "new"))
    discarded = []

    def update():
        qemu_source.update(str(clone), tree, lambda: discarded.append(1))
        overlay.apply(project, tree)
        assert qemu_source.is_current(str(clone), tree)

    update()
    assert (tree / "subprojects/keycodemapdb/data/keymaps.csv").exists()
    assert not (tree / ".git").exists() and not (tree / "build").exists()

    os.utime(tree / "same.c", (1, 1))
    (clone / "cpu.h").write_text("old\nmore\n")
    (clone / "main.c").write_text("fixed\n")
    (clone / "gone.c").unlink()
    assert not qemu_source.is_current(str(clone), tree)
    update()
    assert (tree / "cpu.h").read_text() == "new\nmore\n"
    assert (tree / "main.c").read_text() == "fixed\n"
    assert not (tree / "gone.c").exists()
    assert (tree / "same.c").stat().st_mtime == 1
    assert discarded == [1]


def test_edits_show_through_the_links(project, tree):
    (project / "hw/vpmu").mkdir(parents=True)
    overlay.apply(project, tree)
    (project / "hw/vpmu/new.c").write_text("new\n")
    assert (tree / "hw/vpmu/new.c").read_text() == "new\n"
    assert project / "hw/vpmu/new.c" in overlay.inputs(project)


@pytest.mark.parametrize("packed", [False, True], ids=["tree", "tarball"])
def test_own_qemu_source_must_be_of_the_right_series(packed, tmp_path):
    def unpack(version):
        source = tmp_path / f"qemu-{version}"
        (source / "pc-bios").mkdir(parents=True)
        (source / "pc-bios/meson.build").touch()
        (source / "VERSION").write_text(f"{version}\n")
        if packed:
            with tarfile.open(f"{source}.tar.xz", "w:xz") as tarball:
                tarball.add(source, source.name)
        tree = tmp_path / f"tree-{version}"
        tree.mkdir()
        qemu_source.unpack(Path(f"{source}.tar.xz") if packed else source,
                           tree)
        return tree

    assert (unpack("10.0.3") / "VERSION").read_text() == "10.0.3\n"
    with pytest.raises(Error, match=r"QEMU 9\.2\.0; vpmu needs QEMU 10\.0"):
        unpack("9.2.0")
