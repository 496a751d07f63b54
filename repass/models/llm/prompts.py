"""Prompt templates. A value fills one place in one line, and is never read as template."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from repass.data.files import read_text
from repass.errors import RepassError, suggest
from repass.workers.requests import Json

Values = Mapping[str, Sequence[str]]

_PLACE = re.compile(r"\{\{([a-z_]+)\}\}|\{([a-z_]+)\}")  # {{name}} is written for {name} itself
_DIVIDER = re.compile(r"^---[ \t]*$", re.MULTILINE)
# A server reads a chat model's control tokens in any text. A word joiner inside one disarms it.
_CONTROL = re.compile(r"<(?=[|｜]|/?s>|\w+_of_\w+>|</?SYS>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])")
_JOINER = "\u2060"


class Template:
    """What stands above a line `---` is the system message, and the rest the user's.

    A line with a place comes once for each of its values, and so not at all if there is none.
    """

    def __init__(self, text: str) -> None:
        self._parts = _DIVIDER.split(text, 1)
        self.names = {found[2] for found in _PLACE.finditer(text) if found[2]}

    @classmethod
    def read(cls, path: Path, names: Sequence[str]) -> "Template":
        template = cls(text := read_text(path))
        for line, own in enumerate(text.split("\n"), 1):
            for name in cls(own).names - {*names}:
                cause = f"a prompt has no place {{{name}}}. {suggest(name, names)}"
                raise RepassError(f"{cause} For the braces themselves, double them.", path, line)
        if not template.names & {"text", "hypotheses"}:
            raise RepassError("the prompt lacks {text}, the place for the segment.", path)
        return template

    def messages(self, values: Values) -> list[Json]:
        texts = [
            "\n".join(own for line in part.split("\n") for own in _filled(line, values)).strip()
            for part in self._parts
        ]
        roles = ["system", "user"][-len(texts) :]
        return [{"role": r, "content": text} for r, text in zip(roles, texts, strict=True) if text]


def _filled(line: str, values: Values) -> list[str]:
    """Where a line has several places, one that runs out of values repeats its last."""

    def value(at: int, place: re.Match[str]) -> str:
        if place[1]:
            return place[0][1:-1]
        own = values[place[2]] or [""]
        return _CONTROL.sub(rf"\g<0>{_JOINER}", " ".join(own[min(at, len(own) - 1)].splitlines()))

    counts = [len(values[place[2]]) for place in _PLACE.finditer(line) if place[2]]
    return [_PLACE.sub(partial(value, at), line) for at in range(max(counts, default=1))]


def restored(reply: str) -> str:
    """Without the word joiners that the prompt put into control tokens."""
    return re.sub(rf"(?<=[<\[]){_JOINER}", "", reply)


def token_limit(text: str) -> int:
    """Enough for a reply of that length in any tokeniser, which still stops a model that loops."""
    return 64 + len(text.encode(errors="replace"))
