# SPDX-License-Identifier: GPL-2.0-or-later
"""The examples in the manual, so that tests can run them as they stand."""

import functools
import json
import re

from docutils import nodes
from docutils.core import publish_doctree

from vpmu.util import paths

PAGES = {path.stem: path for path in (
    paths.ROOT / "README.rst", *sorted(paths.ROOT.glob("docs/*.rst")))
    if path.stem != "index"}


@functools.cache
def examples(page):
    # Faults, and the directives that only Sphinx knows, are left to Sphinx.
    tree = publish_doctree(PAGES[page].read_text(),
                           settings_overrides={"report_level": 5})
    return [block.astext() for block in tree.findall(nodes.literal_block)
            if not isinstance(block.parent, nodes.system_message)]


def example(page, words):
    """The only one that has these words."""
    [found] = [text for text in examples(page) if words in text]
    return found


def qmp_requests(text):
    return [json.JSONDecoder().raw_decode(text, start.start())[0]
            for start in re.finditer(r'\{ ?"execute"', text)]
