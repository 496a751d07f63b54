"""A moses.ini: the files that it names, its weights, and copies of it with other weights."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from repass.data.files import read_lines, write_lines
from repass.data.labels import parse_groups, parse_number
from repass.errors import RepassError

_WEIGHT_SECTIONS = ("weight", "weight-file", "weight-overwrite")
_TABLE = re.compile(r"(?:PhraseDictionary|ProbingPT).*\spath=")
_NO_FILES = ("name", "type")  # keys whose values might be files' names only by chance


@dataclass(frozen=True)
class _Line:
    number: int
    section: str
    text: str  # as written
    content: str  # empty for a heading or a comment


class MosesIni:
    """Its paths are relative to its own folder. `table` replaces its first phrase or rule table."""

    def __init__(self, path: Path, table: Path | None = None) -> None:
        self.path, self.folder = path, path.absolute().parent
        self._lines: list[_Line] = []
        section = ""
        for number, text in enumerate(read_lines(path), 1):
            content = text.partition("#")[0].strip(" \t")
            if heading := re.match(r"\[([^\]]*)\]", content):
                section, content = heading[1], ""
            self._lines.append(_Line(number, section, text, content))
        if not any(line.section and line.content for line in self._lines):
            raise RepassError("this is not a moses.ini: it has no section such as [feature].", path)
        if table:
            self._replace_table(table.absolute())
        for line, key, name in self._names():
            if key == "path" and not self._files(name):
                cause = f"no model file '{name}'. A path is absolute, or relative to this file."
                raise RepassError(cause, path, line.number)

    def _replace_table(self, table: Path) -> None:
        if re.search(r"[\s#]", str(table)):
            raise RepassError("Moses cannot read a path with a space or #. Use another.", table)
        lines = (line for line in self._section("feature") if _TABLE.match(line.content))
        if (line := next(lines, None)) is None:
            raise RepassError("no PhraseDictionary with a path, for `table` to replace.", self.path)
        kept = [word for word in line.content.split()[1:] if not word.startswith("path=")]
        if not any(word.startswith("name=") for word in kept):  # its weights go by its type
            kept.append(f"name={line.content.split()[0]}0")
        text = " ".join(["PhraseDictionaryMemory", *kept, f"path={table}"])
        self._lines[line.number - 1] = replace(line, text=text, content=text)

    def _section(self, name: str) -> list[_Line]:
        return [line for line in self._lines if line.section == name and line.content]

    def _names(self) -> Iterator[tuple[_Line, str, str]]:
        """Whatever might name a file, with its line and key."""
        for line in self._lines:
            if line.section == "feature":
                for key, _, value in (word.partition("=") for word in line.content.split()[1:]):
                    for name in [value] if key == "path" else value.split(","):
                        if key not in _NO_FILES and (key == "path" or re.search(r"[^\d.-]", name)):
                            yield line, key, name
            elif line.section.endswith("-file") and line.content:
                whole = line.section == "weight-file"
                yield line, line.section, line.content if whole else line.content.split()[-1]

    def _files(self, name: str) -> list[Path]:
        """Moses adds endings to a table's path, such as .gz, .minphr and .binphr.idx."""
        pattern = glob.escape(name.removesuffix(".")) + ".*"
        found = [name, *sorted(glob.glob(pattern, root_dir=self.folder))]  # noqa: PTH207
        return [self.folder / each for each in found if name and os.path.exists(self.folder / each)]  # noqa: PTH110

    @property
    def is_hierarchical(self) -> bool:
        """Moses' search algorithms 0 and 1 are its phrase-based ones."""
        return any(line.content not in ("0", "1") for line in self._section("search-algorithm"))

    def has_feature(self, name: str) -> bool:
        return any(f"name={name}" in line.content.split() for line in self._section("feature"))

    def files(self) -> list[Path]:
        return [file for _, _, name in self._names() for file in self._files(name)]

    def tables(self) -> list[Path]:
        """The phrase and rule tables that are text."""
        return [
            file
            for line, key, name in self._names()
            if key == "path" and line.content.split()[0] == "PhraseDictionaryMemory"
            for file in self._files(name)[:1]
        ]

    def weights(self) -> dict[str, list[float]]:
        """By label. A sparse feature is a label of its own."""
        if not self._section("feature"):
            cause = "weights can be set only in a moses.ini with [feature], as from Moses 2 on."
            raise RepassError(f"{cause} Moses' convert-moses-ini-to-v2.perl makes one.", self.path)
        groups: dict[str, list[float]] = {}
        for line in self._section("weight-file"):
            groups |= _read_sparse(self.folder / line.content)
        for line in self._section("weight"):
            try:
                groups |= parse_groups(line.content)
            except ValueError as error:
                raise RepassError(f"{error}.", self.path, line.number) from None
        return groups

    def write(
        self,
        path: Path,
        dense: Mapping[str, Sequence[float]],
        sparse: Mapping[str, float],
        models: Path | None = None,
        features: Sequence[str] = (),
    ) -> None:
        """A copy with these weights and more `features`. Its relative paths start with `models`."""
        texts = {
            line.number: line.text for line in self._lines if line.section not in _WEIGHT_SECTIONS
        }
        for line, _, name in self._names() if models else ():
            if line.number in texts and self._files(name) and not Path(name).is_absolute():
                pattern = rf"(?<![^\s=,]){re.escape(name)}(?![^\s,#])"
                if line.section == "feature":
                    pattern = rf"(?<=[=,])(?<! name=)(?<! type=){pattern}"
                moved = f"{models}/{name}".replace("\\", "\\\\")
                texts[line.number] = re.sub(pattern, moved, texts[line.number])
        lines = [*texts.values(), *(["[feature]", *features, ""] if features else ()), "[weight]"]
        lines += [" ".join([f"{label}=", *map(repr, values)]) for label, values in dense.items()]
        if sparse:  # their names hold words, and a # among those would begin a comment here
            beside = path.absolute().with_suffix(".sparse")
            write_lines(beside, [f"{name} {value!r}" for name, value in sparse.items()])
            lines += ["", "[weight-file]", beside.name if "#" in str(beside) else str(beside)]
        write_lines(path, lines)


def _read_sparse(path: Path) -> dict[str, list[float]]:
    weights = {}
    for number, line in enumerate(read_lines(path), 1):
        if line.strip() and not line.startswith("#"):
            try:
                name, value = re.split(r"[ \t]+", line.strip(" \t"))
                weights[name] = [parse_number(value)]
            except ValueError:
                raise RepassError("expected a feature's name and a number.", path, number) from None
    return weights
