# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest's changes to its copy of a folder, repeated on the host."""

import io
import shutil
import subprocess
import tarfile
import tempfile

import pytest

from vpmu.arch import default_arch
from vpmu.config import GuestConfig
from vpmu.run.folders.folder_copy import FolderCopy
from vpmu.run.folders.payload import Payload
from vpmu.util.report import Error


def shell(folder, script):
    return subprocess.check_output(["sh", "-ec", script], cwd=folder,
                                   text=True)


@pytest.fixture
def host(tmp_path):
    shell(tmp_path, """
        mkdir -p host/folder/.git outside
        cd host
        echo old | tee kept edited doomed folder/inner folder/.git/HEAD
        chmod 640 edited
        touch -d @1000 kept
        ln -s ../outside link
    """)
    return tmp_path / "host"


def run(host, in_guest, meanwhile=":"):
    copy = FolderCopy(host)
    guest = shutil.copytree(host, host.with_name("guest"), symlinks=True,
                            ignore=shutil.ignore_patterns(".git"))
    shell(guest, f"{in_guest}; tar -cf ../sent.tar .")
    shell(host, meanwhile)
    with tarfile.open(host.with_name("sent.tar")) as archive:
        copy.update_from(archive)


def test_changes_come_back_and_the_rest_is_untouched(host):
    run(host, "echo new >edited; chmod 755 edited; rm doomed; mv folder moved;"
        "ln edited twin; ln -s kept alias; mkfifo pipe")
    assert shell(host, "find . ! -type d | LC_ALL=C sort").split() == [
        "./alias", "./edited", "./folder/.git/HEAD", "./kept", "./link",
        "./moved/inner", "./twin"]
    assert shell(host, "cat edited twin moved/inner; readlink alias;"
                 "stat -c %a edited; stat -c %Y kept").split() == [
        "new", "new", "old", "kept", "750", "1000"]


def test_what_the_user_wrote_meanwhile_survives(host, capsys):
    run(host, "echo guest | tee edited fresh; rm doomed",
        meanwhile="echo user | tee edited fresh doomed kept unseen")
    assert shell(host, "cat edited fresh doomed kept unseen") == 5 * "user\n"
    assert shell(host, "cat *.from-guest") == 2 * "guest\n"
    assert "edited.from-guest" in capsys.readouterr().err


def test_replaced_hard_link_leaves_the_other_names_alone(host):
    shell(host, "ln edited twin; ln kept ../outside/twin")
    run(host, "rm edited kept; echo new | tee edited kept")
    assert shell(host, "cat edited kept twin ../outside/twin").split() == [
        "new", "new", "old", "old"]


def test_new_hard_link_comes_back_as_one(host):
    run(host, "echo new >edited; ln edited twin")
    assert (host / "twin").samefile(host / "edited")


def test_link_that_became_a_folder_is_not_followed(host):
    run(host, "rm link; mkdir link; echo new >link/file")
    assert (host / "link/file").read_text() == "new\n"
    assert not list(host.with_name("outside").iterdir())


def test_nothing_is_written_through_a_new_link_of_the_hosts(host, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(host.parent))
    with pytest.raises(Error, match="folder/inner: it leads out"):
        run(host, "echo new | tee folder/inner kept",
            meanwhile="rm -r folder; ln -s ../outside folder")
    assert not list(host.with_name("outside").iterdir())
    assert (host / "kept").read_text() == "new\n"


def test_archive_that_was_cut_short_deletes_nothing(host):
    payload = Payload(GuestConfig(["true"], default_arch(), host), {}, None)
    start = subprocess.check_output(["tar", "-c", "kept"], cwd=host)
    with pytest.raises(Error, match="did not send its files back"):
        payload.bring_back(io.BytesIO(start))
    assert (host / "doomed").exists()
