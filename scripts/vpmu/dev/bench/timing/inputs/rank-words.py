# SPDX-License-Identifier: GPL-2.0-or-later
"""A workload: parse a module, and rank the words of a text."""

import ast
import collections
import json
from pathlib import Path

text = Path("text").read_text(errors="replace")[:1_000_000]
ranks = collections.Counter(word.lower() for word in text.split())
tree = ast.parse(Path(collections.__file__).read_text())
lengths = sum(len(line.strip()) % 7 for _ in range(8)
              for line in text.splitlines() if line.startswith(" "))
print(len(json.dumps(ranks.most_common())), len(ast.unparse(tree)), lengths)
