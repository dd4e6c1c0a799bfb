# SPDX-License-Identifier: GPL-2.0-or-later
"""Turns a link to a file, `<events.rst>`_, into a reference to that page.

So the pages work as plain files too, and a link to no page is a warning.
"""

import re
from typing import Any

from docutils import nodes  # type: ignore
from sphinx import addnodes
from sphinx.application import Sphinx

# README.rst is one folder up.
_PAGE = re.compile(r"(?:docs/)?([\w-]+)\.rst")


def _convert(app: Sphinx, page: nodes.document) -> None:
    for link in list(page.findall(nodes.reference)):
        if target := _PAGE.fullmatch(link.get("refuri", "")):
            reference = addnodes.pending_xref(
                "", nodes.inline("", link.astext()), refdomain="std",
                reftype="doc", reftarget=target[1], refdoc=app.env.docname,
                refexplicit=link.astext() != target[0], refwarn=True)
            link.parent.replace(link, reference)


def _find_pictures(app: Sphinx, page: nodes.document) -> None:
    for picture in page.findall(nodes.image):
        picture["uri"] = picture["uri"].removeprefix("docs/")


def setup(app: Sphinx) -> dict[str, Any]:
    # Before Sphinx looks for the files, which it does at 500.
    app.connect("doctree-read", _find_pictures, priority=400)
    app.connect("doctree-read", _convert)
    return {"parallel_read_safe": True}
