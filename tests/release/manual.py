"""What the manual writes as code: in backticks, in fenced blocks and in indented blocks."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


@dataclass
class Page:
    name: str
    text: str

    @cached_property
    def code(self):
        """Each piece, with continued shell lines and synopses joined."""
        prose = _FENCED.sub("", self.text)
        indented = re.findall(r"(?<=\n\n)(?:    .*\n)+", prose)
        blocks = [*(block for _, block in _FENCED.findall(self.text)), *indented]
        joined = (re.sub(r"\\\n|\n {8}(?=\[)", " ", block) for block in blocks)
        lines = [line.strip() for block in joined for line in block.splitlines()]
        return [*re.findall(r"`([^`\n]+)`", prose), *lines]

    def has(self, pattern):
        return re.search(pattern, "\n".join(self.code), re.M) is not None

    def blocks(self, language):
        return [block for its, block in _FENCED.findall(self.text) if its == language]

    def table_rows(self, heading):
        """The code in each cell, for every row of the tables whose first heading matches."""
        for table in re.findall(rf"^\| (?:{heading}) \|.*\n.*\n((?:\|.*\n)+)", self.text, re.M):
            for row in table.splitlines():
                cells = re.split(r"(?<!\\)\|", re.sub(r" \(`[^`]*`\)", "", row))[1:]  # no defaults
                yield [re.findall(r"`([^`]+)`", cell) for cell in cells]


def read_manual(root=Path(__file__).parents[2]):
    files = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    public = (file for file in files if file.name != "architecture.md")  # which is about the source
    return [Page(file.name, file.read_text(encoding="utf-8")) for file in public]
