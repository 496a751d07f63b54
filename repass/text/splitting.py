"""Splitting a line at sentence ends, and merging the parts or their translations back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import regex

from repass.data.language import SENTENCE_MARKS, Language
from repass.data.masking import CLOSE, OPEN
from repass.errors import RepassError
from repass.models.punctuation.spans import (
    EMOTICON_FILLER,
    HAN_OR_KANA,
    SHORTENED,
    TAG_FILLER,
    TITLES,
    fill_spans,
)

_QUOTES = {"“": "”", "‘": "’", "「": "」", "『": "』", "«": "»", '"': '"', "'": "'"}
_PAIRS = _QUOTES | {"(": ")", "（": "）", "[": "]", "【": "】", "《": "》", "〈": "〉"}
_PAIRS[OPEN] = CLOSE
# An apostrophe is a quote only at the edge of a word, and not in the token 's.
_PAIRED = re.compile(
    rf"""[“”‘「」『』«»"()（）\[\]【】《》〈〉{OPEN}{CLOSE}]"""
    r"""|(?<![A-Za-z])'(?=\w)(?!(?:[stmd]|re|ve|ll)\b)"""
    r"""|(?<=\S)['’](?![A-Za-z])"""
)
_END = regex.compile(f"[{SENTENCE_MARKS}](?:[{SENTENCE_MARKS}]| [!?！？])*+")
_ELLIPSIS = re.compile(r"[.。．｡]{2,}|[.。．｡…]*…\.*")
_TRAILER = re.compile(
    rf"(?:\s*+[{EMOTICON_FILLER}~～”」』）)】\]》{TAG_FILLER}{CLOSE}]|[\"'’](?!\S))*+"
)
_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"[^\W_]")
_CHINESE = regex.compile(f"[{HAN_OR_KANA}]")
_TITLE = re.compile(rf"(?<![A-Za-z.])(?:{TITLES})")
_SHORTENED = re.compile(rf"(?<![A-Za-z.])(?:{SHORTENED}|[A-Z]\.)")
_WORD_AND_STOP = re.compile(r"(?<![\w.])(\w++(?:\.\w++)*+)\.(?= )")
_ITEM = re.compile(r"\s*(?:0{1,2}|[a-z])")
_STARTER = re.compile(
    r"(?:I|He|She|It|We|They|You|The|This|That|There|But|And|So|Then|What|Why|How)\b(?!\.)"
)
_SAID = re.compile(r"\w{1,8}[说說道问問答喊想] ?[。，,.]")
_ENDS_CHINESE = regex.compile(rf"\S[。！？][^\w\s]*\Z|([{HAN_OR_KANA}])[^\w\s]*\Z")


@dataclass(frozen=True)
class Split:
    """A line's sentences, and the white space before, between and after them."""

    parts: tuple[str, ...]  # at least one, which is empty for a blank line
    spaces: tuple[str, ...]  # one more than there are parts


def split_sentences(line: str, language: str | None = None) -> Split:
    """Cut after the sentence marks of any script; not in quotes, numbers, addresses or ellipses.

    A `language` adds its own abbreviations and question mark.
    """
    parts, spaces = [], [""]
    text = fill_spans(line)
    if language:
        text = _with_plain_marks(text, Language.of(language))
    for start, end in pairwise([0, *_cuts(text), len(line)]):
        piece = line[start:end].lstrip()
        spaces[-1] += line[start : end - len(piece)]
        parts.append(piece.rstrip())
        spaces.append(piece[len(parts[-1]) :])
    return Split(tuple(parts), tuple(spaces))


def merge_sentences(parts: Sequence[str], split: Split) -> str:
    """Put `parts` in the places of `split.parts`. Given those, it restores the line exactly.

    Changed parts that had nothing between them get a space, unless their script has none.
    """
    if len(parts) != len(split.parts):
        cause = f"{len(parts)} parts to merge, but the line was split into {len(split.parts)}."
        raise RepassError(f"{cause} Keep one line for each part, even if it is empty.")
    merged: list[str] = []
    for at, part in enumerate(parts):
        if part and merged:
            unchanged = (merged[-1], part) == split.parts[at - 1 : at + 1]
            merged.append(split.spaces[at] or ("" if unchanged else _joint(merged[-1], part)))
        if part:
            merged.append(part)
    return split.spaces[0] + "".join(merged) + split.spaces[-1]


def _joint(left: str, right: str) -> str:
    end = _ENDS_CHINESE.search(left[-20:])
    unspaced = end and (not end[1] or _CHINESE.search(right[:2]))
    return "" if unspaced or left[-1].isspace() or right[0].isspace() else " "


def _with_plain_marks(text: str, language: Language) -> str:
    """At the same length, with `?` for the question mark, and no stop after an abbreviation."""
    if language.base in (None, "en") or not language.spaced:
        return text
    known = _abbreviations(language.base)
    text = _WORD_AND_STOP.sub(lambda found: found[1] + ("_" if found[1] in known else "."), text)
    return text.replace(language.question_mark, "?")


@cache
def _abbreviations(code: str) -> frozenset[str]:
    """Moses' list, which for German and some others holds the ordinal numbers too."""
    from sacremoses import NonbreakingPrefixes  # slow to import

    lists = NonbreakingPrefixes()
    words = lists.words(code) if code in lists.available_langs else ()
    return frozenset(re.sub("[0-9]", "0", word) for word in words)  # as `fill_spans` has them


def _cuts(text: str) -> Iterator[int]:
    """Where sentences end in a masked line, other than the last. Each has a word in it."""
    pairs = iter(_outer_pairs(text))
    pair, start, cased = (0, 0), 0, text != text.lower()
    word = _WORD.search(text)
    for mark in _END.finditer(text):
        if word is None or mark.start() < word.start() or _ELLIPSIS.fullmatch(mark[0]):
            continue
        while pair[1] <= mark.start():
            pair = next(pairs, (len(text), len(text)))
        end = mark.end()
        quoted = pair[0] < mark.start()
        if quoted:
            if _WORD.search(text, end, pair[1]) or _END.search(text, end, pair[1]):
                continue
            end = pair[1]
        end = _skip(_TRAILER, text, end)
        following = _skip(_SPACE, text, end)
        next_word = _WORD.search(text, following)
        if next_word is None:
            return
        if text[following] in ",，、;；:：.。!！?？":
            continue
        if quoted and not _quote_ends(text, start, pair[0], mark[0], following):
            continue
        if mark[0].isascii() and not _ascii_ends(text, start, mark, end, following, cased):
            continue
        yield end
        start, word = end, next_word


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _outer_pairs(text: str) -> list[tuple[int, int]]:
    """The outermost quotations and brackets. One that never closes counts for nothing."""
    pairs: list[tuple[int, int]] = []
    waiting: dict[str, list[int]] = {closer: [] for closer in _PAIRS.values()}
    for found in _PAIRED.finditer(text):
        sign, at = found[0], found.start()
        if waiting.get(sign):
            opened = waiting[sign].pop()
            while pairs and pairs[-1][0] > opened:
                pairs.pop()
            pairs.append((opened, at + 1))
        elif sign in _PAIRS and not (sign in "\"'" and _is_suffix(text, at)):
            waiting[_PAIRS[sign]].append(at)
    return pairs


def _is_suffix(text: str, at: int) -> bool:
    """As in the boys' room, or a 12" record."""
    before = text[at - 1 : at]
    return before.isascii() and before.isalnum()


def _quote_ends(text: str, start: int, opened: int, mark: str, following: int) -> bool:
    """Whether a mark at the end of a quotation or bracket also ends the sentence around it."""
    before, ahead = text[start:opened].strip(), text[following]
    if text[opened] not in _QUOTES:
        return not before and text[opened] not in "《〈"
    if ahead in _QUOTES:
        return True
    if not _CHINESE.match(ahead):
        return mark == "." or not ahead.islower()
    if not before:
        return not _SAID.match(text, following)
    return before[-1] in ":：,，" or mark == "。"


def _ascii_ends(text: str, start: int, mark: Any, end: int, following: int, cased: bool) -> bool:
    """ASCII marks have other uses, and need a space after them except beside Chinese."""
    at = mark.start()
    after_chinese = bool(_CHINESE.match(text, at - 1))
    if following == end and not (after_chinese or _CHINESE.match(text, following)):
        return False
    if mark[0] != ".":
        return True
    if after_chinese:
        return following > end or not text[following].isascii()
    if text[following : following + 2] == ". " or text[at - 2 : at] == ". ":
        return False  # a spaced ellipsis
    if text[at - 1].isspace():
        return True  # tokenised text, where an abbreviation keeps its stop
    if _ITEM.fullmatch(text, start, at) or _ends_at(_TITLE, text, mark.end()):
        return False
    if _ends_at(_SHORTENED, text, mark.end()):
        return bool(_STARTER.match(text, following))
    return not (cased and text[following].islower())


def _ends_at(pattern: re.Pattern[str], text: str, end: int) -> bool:
    return any(found.end() == end for found in pattern.finditer(text, max(0, end - 12), end + 2))
