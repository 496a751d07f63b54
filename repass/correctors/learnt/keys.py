"""Hypotheses as the keys that a learnt corrector compares, and edits of those keys."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from repass.correctors.sentences import Edit, Keys, Sentence, as_sentences
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.units import MARK, PROTECTED
from repass.data.word_changes import changed_runs
from repass.data.word_columns import with_details
from repass.data.words import split_tokens

OPAQUE = "<protected>"  # the key of any tag, placeholder or address


def sentences_of(nbest: NBest, stray_marks: bool = False) -> list[list[Sentence]]:
    """Each segment's hypotheses.

    With `stray_marks`, a text that has no capital and no final mark is taken to be unpunctuated.
    Any mark inside it is then a word, which an edit may remove. So is the $ of "$ten".
    """
    words = split_tokens(nbest.texts, Form(language=nbest.form.language))
    found = [_keyed(each, stray_marks) for each in as_sentences(with_details(words, nbest.details))]
    return [found[first:last] for first, last in pairwise(nbest.offsets.tolist())]


def _keyed(sentence: Sentence, stray_marks: bool) -> Sentence:
    is_open = bool(sentence.units) and not sentence.units[-1].flags & MARK
    bare = stray_marks and is_open and sentence.text == sentence.text.lower()
    sentence, units = sentence if bare else sentence.with_marks_in_gaps(), []
    for unit in sentence.units:
        key = "".join(unit.key.split()) or OPAQUE
        if bare and key[0] == "$" and key[1:].replace("-", "").isalpha():
            units.append(unit._replace(text=unit.text[0], key="$"))
            units.append(unit._replace(gap="", text=unit.text[1:], key=key[1:]))
        else:
            key = OPAQUE if unit.flags & PROTECTED else key
            units.append(unit if key == unit.key else unit._replace(key=key))
    return Sentence(units, sentence.tail)


def differences(old: Keys, new: Keys) -> list[Edit]:
    """The edits that turn one into the other. At least one word stands between any two."""
    return [Edit(start, end, new[a:b]) for start, end, a, b in changed_runs(old, new)]


def applied(keys: Keys, edits: Iterable[Edit]) -> Keys:
    for start, end, new in sorted(edits, reverse=True):
        keys = keys[:start] + new + keys[end:]
    return keys


def is_apart(edit: Edit, others: Sequence[Edit], words: int = 1) -> bool:
    """Whether so many words stand between the edit and each of the others."""
    return all(edit.end + words <= each.start or each.end + words <= edit.start for each in others)


def is_printable(sentence: Sentence, edit: Edit) -> bool:
    """Whether the edit writes only words, and it is clear where every mark goes."""
    start, end, new = edit
    if OPAQUE in (*sentence.keys[start:end], *new) or not all(map(_is_word, new)):
        return False
    if end - start == len(new):
        return True
    closed = [gap not in ("", " ") for gap in sentence.gaps[start : end + 1]]
    if start == end:  # at an end of the text, a new word has only one word to stand beside
        return bool(sentence.keys) and (not closed[0] or start in (0, len(sentence.keys)))
    before, after = closed[0] or start == 0, closed[-1] or end == len(sentence.keys)
    return not any(closed[1:-1]) and bool(new or not (before and after))


def _is_word(key: str) -> bool:
    return key[0] != "<" and any(map(str.isalnum, key))
