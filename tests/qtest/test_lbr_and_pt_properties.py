# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the properties lbr and pt turn their features on, and why not."""

import pytest
from support.vm import Vm, load_error, start_up_error
from vpmu.arch import AARCH64, X86_64

ON = None
NEEDS_INTEL = "use an Intel -cpu"


def reasons(arch, cpu, properties):
    with Vm(arch, cpu=cpu, device=f"vpmu{properties}", boot=False) as vm:
        features = {each["name"]: each
                    for each in vm("query-vpmu")["features"]}
        traces = vm("query-vpmu-counters")[0].get("traces", [])
    assert all(each["enabled"] != ("reason" in each)
               for each in features.values())
    assert ({"unit": "pt", "state": "off", "written": 0, "lost": 0}
            in traces) == features["pt"]["enabled"]
    return [features[name].get("reason") for name in ("lbr", "pt")]


@pytest.mark.parametrize("arch, cpu, properties, lbr, pt", [
    (X86_64, "Skylake-Server", "", ON, ON),
    (X86_64, "SapphireRapids", ",lbr=auto,pt=auto", ON, ON),
    (X86_64, "SapphireRapids", ",lbr=on,pt=on", ON, ON),
    (X86_64, "SapphireRapids", ",lbr=off", "lbr=off", ON),
    (X86_64, "SapphireRapids", ",pt=off", ON, "pt=off"),
    (X86_64, "SapphireRapids,svm=on", "", ON, "svm=off"),
    (X86_64, "kvm64", "", "such as SapphireRapids", ON),
    (X86_64, "EPYC-Rome", "", NEEDS_INTEL, NEEDS_INTEL),
    (X86_64, "EPYC-Genoa", "", "use revision=2", NEEDS_INTEL),
    (X86_64, "EPYC-Genoa", ",revision=2", ON, NEEDS_INTEL),
    (X86_64, "EPYC-Genoa", ",lbr=on", ON, NEEDS_INTEL),
    (X86_64, "EPYC-Milan", ",revision=2", "or EPYC-Genoa", NEEDS_INTEL),
    (X86_64, "EPYC-Rome", ",lbr=off,pt=off", "lbr=off", "pt=off"),
    (AARCH64, "max", "", NEEDS_INTEL, NEEDS_INTEL),
], ids=lambda value: value if isinstance(value, str) else "")
def test_on_or_why_not(arch, cpu, properties, lbr, pt):
    for reason, words in zip(reasons(arch, cpu, properties), (lbr, pt)):
        assert reason is ON if words is ON else words in reason


@pytest.mark.parametrize("arch, cpu, name, words", [
    (X86_64, "kvm64", "lbr", "such as SapphireRapids"),
    (X86_64, "EPYC-Rome", "lbr", NEEDS_INTEL),
    (X86_64, "EPYC-Rome", "pt", NEEDS_INTEL),
    (X86_64, "SapphireRapids,svm=on", "pt", "svm=off"),
    (AARCH64, "max", "lbr", NEEDS_INTEL),
    (AARCH64, "max", "pt", NEEDS_INTEL),
], ids=lambda value: value if isinstance(value, str) else "")
def test_on_where_it_cannot_be(arch, cpu, name, words):
    message = start_up_error(arch, "-cpu", cpu, "-device", f"vpmu,{name}=on")
    assert words in message.partition(f"{name} cannot be on: ")[2]


@pytest.mark.parametrize("name", ["lbr", "pt"])
def test_bad_value(name):
    message = start_up_error(X86_64, "-device", f"vpmu,{name}=maybe")
    assert f"'{name}' does not accept value 'maybe'" in message


@pytest.mark.parametrize("name", ["lbr", "pt"])
@pytest.mark.parametrize("saved, loading", [("on", "off"), ("off", "on")])
def test_migration_needs_the_same(name, saved, loading, tmp_path):
    with Vm(X86_64, device=f"vpmu,{name}={saved}") as source:
        source.migrate(f"file:{tmp_path}/state")
    assert (f"saved with {name}={saved}, but this device has {name}={loading}"
            in load_error(X86_64, tmp_path / "state",
                          device=f"vpmu,{name}={loading}"))


def test_migration_needs_the_same_kind_of_lbr(tmp_path):
    with Vm(X86_64, cpu="Icelake-Server-v4") as source:
        source.migrate(f"file:{tmp_path}/state")
    assert "another -cpu, whose lbr" in load_error(X86_64, tmp_path / "state",
                                                   cpu="SapphireRapids")
