# SPDX-License-Identifier: GPL-2.0-or-later
"""Fixtures that put a mock in the place of Debian's mirror."""

from contextlib import closing

import pytest

from support.mirror import Key, serving


@pytest.fixture
def key(tmp_path_factory):
    with closing(Key(tmp_path_factory.mktemp("key"))) as key:
        yield key


@pytest.fixture
def mirror(key, tmp_path, monkeypatch):
    """It is empty, and so is the cache."""
    (tmp_path / "apt.conf.d").mkdir()
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc::Parts "{tmp_path}/apt.conf.d";\n'
        'Acquire::http::Proxy::127.0.0.1 "DIRECT";\n'
        'Acquire::Retries::Delay "false";\n')
    with serving(key) as server:
        for name, value in {"APT_CONFIG": tmp_path / "apt.conf",
                            "VPMU_CACHE_DIR": tmp_path / "my cache",
                            "VPMU_DEBIAN_MIRROR": server.address,
                            "VPMU_DEBIAN_KEYRING": key.keyring,
                            "VPMU_DEBIAN_SNAPSHOT": "",
                            "VPMU_LOCKED": ""}.items():
            monkeypatch.setenv(name, str(value))
        yield server


@pytest.fixture
def snapshot(mirror, key, monkeypatch):
    with serving(key) as server:
        monkeypatch.setenv("VPMU_DEBIAN_SNAPSHOT", server.address)
        yield server
