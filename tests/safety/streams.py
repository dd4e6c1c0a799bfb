# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding the device's sections in a migration stream, and changing them."""

import json
import re
from dataclasses import dataclass

from support.qmp import wait_until

# Its type, number, name, instance and version; then its fields and a footer.
_HEADER = re.compile(rb"\x04(\0\0..)[\x04-\x20](vpmu[a-z-]*)\0\0\0.\0\0\0.",
                     re.DOTALL)
_NEXT = rb"(\x04\0\0|\0|\Z)"


@dataclass(frozen=True)
class Section:
    name: str
    start: int
    fields: int
    end: int


def sections(stream):
    found = []
    for header in _HEADER.finditer(stream):
        footer = re.compile(b"(" + re.escape(b"\x7e" + header[1]) + b")" +
                            _NEXT).search(stream, header.end())
        found.append(Section(header[2].decode(), header.start(), header.end(),
                             footer.end(1)))
    assert found[0].name == "vpmu"
    return found


def cut_out(stream):
    """The device's sections alone."""
    return b"".join(stream[section.start:section.end]
                    for section in sections(stream))


def spliced(stream, other):
    """With the sections of `other` in the places of the device's own.

    Both have one vCPU. A section that `other` lacks is left out.
    """
    replacements = {section.name: other[section.start:section.end]
                    for section in sections(other)}
    for section in reversed(sections(stream)):
        stream = (stream[:section.start] + replacements.pop(section.name, b"")
                  + stream[section.end:])
    assert not replacements, "the device no longer has these sections"
    return stream


def _leaves(description, path, offset):
    for field in description["fields"]:
        name = f"{path}/{field['name']}"
        inner = field.get("struct", field)
        for _ in range(field.get("array_len", 1)):
            if "fields" in inner:
                yield from _leaves(inner, name, offset)
            elif field["size"]:
                yield name, offset, field["size"]
            offset += field["size"]


def whole_stream(vm):
    """Of a machine that can go on afterwards."""
    vm.migrate(f"file:{vm.scratch}/whole")
    return (vm.scratch / "whole").read_bytes()


def description(stream):
    """What the JSON at the end of a migration says of the device."""
    start = re.search(rb'\0\x06....(?={")', stream, re.DOTALL).end()
    return [device for device in json.loads(stream[start:])["devices"]
            if device["name"].startswith("vpmu")]


def fields(stream, devices):
    """By name, the offset and size of each copy of each of our fields."""
    found = {}
    for device, section in zip(devices, sections(stream), strict=True):
        for name, offset, size in _leaves(device, section.name,
                                          section.fields):
            assert offset + size < section.end
            found.setdefault(name, []).append((offset, size))
    return found


class Snapshots:
    """Unlike an incoming migration, these load again and again."""

    def __init__(self, qmp, folder):
        self._qmp = qmp
        self.image = folder / "snapshots.qcow2"
        self.image.touch()
        # The description would only add to the stream.
        qmp("qom-set", path="/machine", property="suppress-vmdesc", value=True)
        qmp("blockdev-add", driver="file", node_name="file",
            filename=str(self.image), cache={"no-flush": True})
        # Large clusters keep a stream in one piece.
        qmp("blockdev-create", job_id="j", options={
            "driver": "qcow2", "file": "file", "size": 1 << 21,
            "cluster-size": 1 << 21})
        wait_until(lambda: qmp("query-jobs")[0]["status"] == "concluded",
                   "the image")
        qmp("blockdev-add", driver="qcow2", node_name="disk", file="file")

    def save(self, name="s"):
        assert self._hmp(f"savevm {name}") == ""

    def load(self):
        """Returns whether the machine took it."""
        # A damaged event code is still a state, and brings a warning.
        error = re.sub("warning: vpmu: .*\n", "", self._hmp("loadvm s"))
        assert not error or "while loading VM state" in error
        return not error

    def overwrite(self, offset, content):
        with self.image.open("r+b") as image:
            image.seek(offset)
            image.write(content)

    def _hmp(self, line):
        output = self._qmp("human-monitor-command", command_line=line)
        print(output, end="")
        return output
