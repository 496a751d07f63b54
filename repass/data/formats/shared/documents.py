"""Other tools' JSON: one document, an array of records, or a record on each line."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from repass.data.files import PathLike
from repass.data.formats.shared.numbers import is_number
from repass.data.limits import NESTING
from repass.errors import RepassError, excerpt

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
TOO_DEEP = f"JSON nests more than {NESTING} deep. Is this the right file?"

_FILLED = re.compile(r"\S|\Z")


def is_json_with(lines: Sequence[str], *keys: str) -> bool:
    """Whether the lines start JSON objects, and have each of these keys."""
    if not re.match(r'\s*+\[?\s*+\{\s*+"', "".join(line.lstrip()[:200] for line in lines[:3])):
        return False
    return all(any(re.search(rf'"{key}"\s*+:', line) for line in lines) for key in keys)


@dataclass(slots=True)
class Node:
    """A JSON value that knows its place, so that a wrong type or a missing key is a message."""

    value: Any
    path: PathLike
    line: int | None = None
    place: str = ""

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and self.value.get(key) is not None

    def __getitem__(self, key: str) -> "Node":
        if key not in self._as(dict, "an object"):
            raise self.fault(f'lacks "{key}"')
        return Node(self.value[key], self.path, self.line, f"{self.place}.{key}".lstrip("."))

    def first(self, *keys: str) -> "Node | None":
        """The value of the first of these spellings that is there."""
        self._as(dict, "an object")
        return next((self[key] for key in keys if key in self), None)

    def fields(self) -> dict[str, "Node"]:
        return {key: self[key] for key in self._as(dict, "an object")}

    def items(self, *keys: str) -> list["Node"]:
        """Of this array; or of the one under a key, which may be left out when empty."""
        if keys:
            return found.items() if (found := self.first(*keys)) else []
        values = enumerate(self._as(list, "an array"))
        return [Node(value, self.path, self.line, f"{self.place}[{at}]") for at, value in values]

    def raw(self) -> str:
        return str(self._as(str, "text"))

    def text(self) -> str:
        return self.raw().strip(" ")

    def label(self, *keys: str) -> str | None:
        """The text or whole number under the first of these keys that is there."""
        fields = self._as(dict, "an object")
        for key in keys:
            if (value := fields.get(key)) is not None:
                return value.strip(" ") if isinstance(value, str) else self[key].name()
        return None

    def optional(self, *keys: str) -> float:
        """The number under the first of these keys that is there, or else NaN."""
        fields = self._as(dict, "an object")
        for key in keys:
            if (value := fields.get(key)) is not None:
                return value if isinstance(value, float) else self[key].number()
        return math.nan

    def name(self) -> str:
        whole = type(self.value) is int or (type(self.value) is float and self.value.is_integer())
        return str(int(self.value)) if whole else self.text()

    def number(self) -> float:
        """Some tools quote their numbers. `null` is a broken score."""
        value = self.value
        if value is None:
            return math.nan
        if isinstance(value, str) and value.isascii() and "," not in value and is_number(value):
            return float(value)
        if type(value) is float or (type(value) is int and abs(value) < 1e300):
            return float(value)
        raise self.fault(f"is {self._shown()}, not a number")

    def scalars(self, *but: str) -> dict[str, Any]:
        """The other keys, as a segment's context."""
        pairs = self._as(dict, "an object").items()
        return {k: v for k, v in pairs if k not in but and isinstance(v, str | int)}

    def fault(self, what: str) -> RepassError:
        cause = f"{self.place or 'the record'} {what}."
        return RepassError(f"{cause} Correct it, or name the right format.", self.path, self.line)

    def _as(self, kind: type, called: str) -> Any:
        if not isinstance(self.value, kind):
            raise self.fault(f"is {self._shown()}, not {called}")
        return self.value

    def _shown(self) -> str:
        kinds = {dict: "an object", list: "an array", type(None): "null"}
        return kinds.get(type(self.value)) or excerpt(str(self.value))


def records(lines: Sequence[str], path: PathLike) -> Iterator[Node]:
    """Each value at the top of the file, or in an array there."""
    text, decoder = "\n".join(lines), json.JSONDecoder(object_pairs_hook=each_key_once)
    position, line = 0, 1
    while (start := _next_value(text, position)) < len(text):
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
            check_surrogates(value, text[start:position])
        except (ValueError, RecursionError) as error:
            raise json_fault(error, path, getattr(error, "lineno", line)) from None
        height = text.count("\n", start, position)
        node = Node(value, path, None if height else line)
        yield from node.items() if isinstance(value, list) else [node]
        line += height


def check_surrogates(value: object, text: str) -> None:
    """`json` lets half a character through, which no file can hold. Raises ValueError."""
    if _SURROGATE.search(text):
        json.dumps(value, ensure_ascii=False).encode()


def json_fault(
    error: ValueError | RecursionError,
    path: PathLike,
    line: int | None,
    advice: str = "Is the file cut off?",
) -> RepassError:
    """An error of the JSON parser as a `RepassError`."""
    if isinstance(error, json.JSONDecodeError):
        cause = f"not valid JSON ({error.msg}, column {error.colno}). {advice}"
    elif isinstance(error, UnicodeEncodeError):
        cause = "a \\u escape is half of a surrogate pair. Write the whole character."
    elif isinstance(error, RecursionError):
        cause = TOO_DEEP
    else:
        cause = f"not valid JSON ({error})."
    return RepassError(cause, path, line)


def _next_value(text: str, position: int) -> int:
    return found.start() if (found := _FILLED.search(text, position)) else len(text)


def each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`json` would silently keep only the last of two utterances with one id."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {excerpt(key)} occurs twice in one object")
        found[key] = value
    return found
