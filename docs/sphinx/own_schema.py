# SPDX-License-Identifier: GPL-2.0-or-later
"""The directive vpmu-schema: QEMU's qapi-doc, for our part of the schema."""

from typing import Any

from qapidoc import QAPIDocDirective  # type: ignore
from sphinx.application import Sphinx

# QEMU's types that ours refer to.
_BORROWED = ("SysEmuTarget",)


class _OwnSchema(QAPIDocDirective):  # type: ignore[misc]
    def run(self) -> Any:
        self.arguments = ["qapi/qapi-schema.json"]
        self.options["transmogrify"] = None
        return super().run()

    def transmogrify(self, schema: Any) -> Any:
        ours = [doc for doc in schema.docs
                if doc.symbol and doc.info.fname.endswith("/vpmu.json")]
        if not ours:
            raise self.error("QEMU's schema has nothing of vpmu.json")
        ours += [schema.lookup_entity(name).doc for name in _BORROWED]
        # A reader starts from a command, and follows it to its types.
        schema.docs = sorted(ours, key=lambda doc: schema.lookup_entity(
            doc.symbol).meta not in ("command", "event"))
        return super().transmogrify(schema)


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("qapidoc")
    app.setup_extension("qmp_lexer")
    app.add_directive("vpmu-schema", _OwnSchema)
    return {"parallel_read_safe": True}
