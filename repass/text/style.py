"""How a set of lines is written, as far as steps need to know. It is judged on all the lines."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

from repass.data.form import Case, detect_case, has_escapes
from repass.data.language import Language, detect_language, has_han
from repass.plugins.find import Factory
from repass.plugins.options import parameters

Convention = Literal["moses", "penn"]
Script = Literal["simplified", "traditional", "either"]

_SAMPLE = 200  # lines
_SPLIT = re.compile(r" (?:[.,?!;:，。？！、]|n't|'(?:s|t|m|re|ve|ll|d))(?!\S)|&apos;|&quot;")
_ATTACHED = re.compile(r"\w\w[.,?!;:，。？！](?!\S)|[A-Za-z](?<! n)'[a-z]")
_ESCAPE = re.compile(r"&(?:apos|quot|#91|#93|#124);|(?<!\S)&(?:amp|lt|gt);(?!\S)")
_UNESCAPED = re.compile(r"""['"\[|]|<(?!unk>)|&(?!(?:amp|lt|gt|apos|quot|#\d+);)|&[lga][mpt]+;\w""")


class Style:
    """Each property is guessed from the lines, unless it is given as a step's option."""

    def __init__(self, lines: Sequence[str], **options: Any) -> None:
        self._lines = lines
        self._sample = lines[:: 1 + len(lines) // _SAMPLE]
        given = {name: value for name, value in options.items() if value is not None}
        if "language" in given:
            given["language"] = Language.of(given["language"])
        vars(self).update(given)

    @cached_property
    def language(self) -> Language:
        return detect_language(self._sample)

    @cached_property
    def escaped(self) -> bool:
        """Whether the lines have Moses' escapes."""
        return any(map(has_escapes, self._lines)) and self.unescape

    @cached_property
    def unescape(self) -> bool:
        """Whether any `&amp;` would be a Moses escape. It is not in XML, or beside a plain `&`."""
        escaped, plain = (sum(map(bool, map(p.search, self._lines))) for p in (_ESCAPE, _UNESCAPED))
        return escaped >= plain and not any("</" in line for line in self._lines)

    @cached_property
    def tokenized(self) -> bool:
        """With no sign either way, lower case is taken for a decoder's output."""
        split, attached = (sum(map(bool, map(p.search, self._sample))) for p in (_SPLIT, _ATTACHED))
        return split >= attached if split + attached else self.case == "lower"

    @cached_property
    def case(self) -> Case:
        """Of the words with no Chinese in them. A line that opens in Chinese shows no capital."""
        lines = [line for line in self._sample if not has_han(line[:1]) or not _is_raw(line)]
        words = [word for line in lines for word in line.split() if not has_han(word)]
        case = detect_case(words)
        if not "".join(words).lower().islower() and any(map(_SPLIT.search, lines)):  # no letters
            return "lower"
        return case if case and (case == "lower" or len("".join(words)) > 5) else "mixed"

    @cached_property
    def convention(self) -> Convention:
        return "penn" if any(" n't" in line for line in self._lines) else "moses"

    @cached_property
    def script(self) -> Script:
        return script_of("".join(self._sample))

    def cased(self, text: str) -> str:
        """English that a step adds, in the case of the lines."""
        if text.lower() == text.upper() or self.case == "mixed":
            return text
        return text.lower() if self.case == "lower" else text.upper()


def _is_raw(line: str) -> bool:
    return bool(_ATTACHED.search(line)) and not _SPLIT.search(line)


def script_of(text: str) -> Script:
    """Which of the two Chinese character sets holds more of the text."""
    simplified, traditional = (len(text.encode(name, "ignore")) for name in ("gb2312", "big5"))
    if simplified == traditional:
        return "either"
    return "simplified" if simplified > traditional else "traditional"


def guess_options(step: Factory, lines: Sequence[str]) -> dict[str, Any]:
    """Values for those options of a step that the text decides, as a bundle can store them.

    These are `language`, for any step that takes it, and those that it lists in `guessed`.
    """
    style = Style(lines)
    options = {name: getattr(style, name) for name in getattr(step, "guessed", ())}
    return options | ({"language": style.language.code} if "language" in parameters(step) else {})
