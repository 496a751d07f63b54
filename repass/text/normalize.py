"""Half-width characters and simplified script."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import opencc

from repass.data.masking import rewrite_masked
from repass.errors import RepassError, suggest
from repass.text.style import Script, Style, script_of

_SENTENCE_MARKS = "，．？！：；"
_HALF_WIDTH = {
    code: int(decomposed.split()[1], 16)
    for code in (0x3000, *range(0xFF01, 0xFFE7))
    if (decomposed := unicodedata.decomposition(chr(code))).startswith("<wide>")
}
_UNCONVERTIBLE = re.compile(r"([\x00\ud800-\udfff]+)")  # OpenCC cannot take these
# OpenCC converts these, but simplified text uses them too, mostly in names: 乾县, 於梨华.
_ALSO_SIMPLIFIED = re.compile("([乾於徵夥麽剋吒釐蒐噁薹昇陞氾祕脩扞摺穀鍾拚捱榘袷醣菸苧])")


class Normalize:
    """Makes full-width characters half-width, and Chinese script simplified.

    。 and 、 have no half-width form in ASCII, and always stay.

    Args:
        profile: OpenCC's profile, such as tw2sp, or none.
        keep_marks: Leave ，．？！：； wide.
        script: Assumed where a line does not show it. By default, it is guessed.
        language: The text's language. By default, it is guessed.
    """

    guessed = ("script",)

    def __init__(
        self,
        *,
        profile: str = "t2s",
        keep_marks: bool = False,
        script: Script | None = None,
        language: str | None = None,
    ) -> None:
        self._profile = profile
        self._simplifies = profile.endswith(("2s", "2sp"))
        self._converter: Any = None if profile == "none" else _opencc(profile)
        self._by_character: Any = _opencc("t2s") if self._simplifies else None
        self._style = partial(Style, script=script, language=language)
        kept = _SENTENCE_MARKS if keep_marks else ""
        self._widths = {wide: half for wide, half in _HALF_WIDTH.items() if chr(wide) not in kept}

    def __call__(self, lines: Sequence[str]) -> list[str]:
        return rewrite_masked(partial(self._rewrite, self._style(lines)), lines)

    def _rewrite(self, style: Style, lines: Sequence[str]) -> list[str]:
        # Japanese and Korean have their own forms of the characters.
        if self._converter and not (self._simplifies and style.language.base in ("ja", "ko")):
            lines = [line if line.isascii() else self._convert(line, style) for line in lines]
        return [line.translate(self._widths) for line in lines]

    def _convert(self, line: str, style: Style) -> str:
        if not self._simplifies or self._may_convert(line, style):
            return _outside(_UNCONVERTIBLE, self._converter.convert, line)
        # A simplified line loses only its stray traditional characters.
        strays = partial(_outside, _UNCONVERTIBLE, self._by_character.convert)
        return _outside(_ALSO_SIMPLIFIED, strays, line)

    def _may_convert(self, line: str, style: Style) -> bool:
        """Whether the line is traditional, or the profile could do it no harm."""
        if self._profile == "t2s" and not _ALSO_SIMPLIFIED.search(line):
            return True
        own = script_of(_ALSO_SIMPLIFIED.sub("", line))
        script = style.script if own == "either" else own
        return script == "traditional" or (script == "either" and self._profile != "t2s")


def _outside(kept: re.Pattern[str], convert: Callable[[str], str], text: str) -> str:
    pieces = kept.split(text)
    pieces[::2] = map(convert, pieces[::2])
    return "".join(pieces)


def _opencc(profile: str) -> Any:
    known = sorted(name.removesuffix(".json") for name in opencc.CONFIGS)
    if profile not in known:
        raise RepassError(
            f"OpenCC has no profile '{profile}'. {suggest(profile, [*known, 'none'])}"
        )
    return opencc.OpenCC(f"{profile}.json")
