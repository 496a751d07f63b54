"""Half-width characters and simplified script."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from repass.errors import RepassError, missing_extra, suggest
from repass.models.punctuation.spans import ADDRESS

_SENTENCE_MARKS = "，．？！：；"
_HALF_WIDTH = {
    code: int(decomposed.split()[1], 16)
    for code in (0x3000, *range(0xFF01, 0xFFE7))
    if (decomposed := unicodedata.decomposition(chr(code))).startswith("<wide>")
}
# OpenCC is spared what it cannot take (NUL, lone surrogates) and what it would break.
_KEPT = re.compile(rf"((?![^\x00-\x7f])(?:{ADDRESS})|[\x00\ud800-\udfff]+)")


class Normalize:
    """Make full-width letters, digits, marks and spaces half-width, and the script simplified.

    `profile` is OpenCC's: `t2s` converts characters, `tw2sp` also Taiwanese words, and `none`
    leaves the script. `keep_marks` leaves ，．？！：； wide. 。 and 、 always stay.
    """

    def __init__(self, *, profile: str = "t2s", keep_marks: bool = False) -> None:
        self._converter = None if profile == "none" else _opencc(profile)
        kept = _SENTENCE_MARKS if keep_marks else ""
        self._widths = {wide: half for wide, half in _HALF_WIDTH.items() if chr(wide) not in kept}

    def __call__(self, lines: Sequence[str]) -> list[str]:
        return [self._convert(line).translate(self._widths) for line in lines]

    def _convert(self, line: str) -> str:
        if self._converter is None or line.isascii():
            return line
        pieces = _KEPT.split(line)
        pieces[::2] = map(self._converter.convert, pieces[::2])
        return "".join(pieces)


def _opencc(profile: str) -> Any:
    try:
        import opencc
    except ImportError:
        raise missing_extra("chinese", "Converting between scripts") from None
    known = sorted(name.removesuffix(".json") for name in opencc.CONFIGS)
    if profile not in known:
        raise RepassError(
            f"OpenCC has no profile '{profile}'. {suggest(profile, [*known, 'none'])}"
        )
    return opencc.OpenCC(f"{profile}.json")
