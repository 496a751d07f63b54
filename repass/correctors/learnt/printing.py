"""Making edits in a text, so that its case, marks and spacing stay as they were."""

from collections import ChainMap, Counter
from collections.abc import Iterable, Mapping, Sequence

from repass.correctors.learnt.sentences import OPAQUE, Edit, Sentence
from repass.data.form import Form
from repass.data.language import Language, is_unspaced


def spellings_in(sentences: Iterable[Sentence]) -> dict[str, str]:
    """How each key is most often written, where no mark or start of a text explains a capital."""
    counts = Counter(
        (key, written)
        for each in sentences
        for key, written, gap in zip(each.keys, each.written, each.gaps, strict=False)
        if gap in (" ", ", ") or written == written.lower()
    )
    return dict(pair for pair, _ in reversed(counts.most_common()))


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


class Printer:
    """Prints a segment's first hypothesis with edits. `spellings` are those of the references."""

    def __init__(self, hypotheses: Sequence[Sentence], spellings: Mapping[str, str], form: Form):
        self._first, self._language = hypotheses[0], Language.of(form.language)
        self._spellings = ChainMap(spellings_in(hypotheses), spellings)  # type: ignore[arg-type]
        text = self._first.text
        self._lower = form.case != "mixed" and text.islower()
        self._upper = form.case != "mixed" and text.isupper() and len(text.split()) > 1

    def __call__(self, edits: Iterable[Edit]) -> str:
        """The edits must be printable, and apart."""
        written, gaps = list(self._first.written), list(self._first.gaps)
        for start, end, keys in sorted(edits, reverse=True):
            opens = self._opens_sentence(start)
            new = [self._spelt(key, start + opens, end) for key in keys]
            if opens and new:
                new[0] = self._capital(new[0])
                if start == end and self._first.keys[end] in self._spellings:
                    written[end] = self._spelt(self._first.keys[end], end, end)
            elif opens and end < len(written):
                written[end] = self._capital(written[end])
            gaps[start : end + 1] = self._gaps(Edit(start, end, tuple(new)))
            written[start:end] = new
        return Sentence((), tuple(written), tuple(gaps)).text

    def _opens_sentence(self, at: int) -> bool:
        """Whether a word has a capital, and stands where a sentence may start."""
        first = self._first
        if at == len(first.keys) or not first.written[at][0].isupper():
            return False
        return at == 0 or first.gaps[at].strip() not in ("", ",")

    def _spelt(self, key: str, start: int, end: int) -> str:
        """A word of unknown case takes that of the words which it replaces."""
        word = self._spellings.get(key, key)
        if self._lower or self._upper:
            return self._language.lower(word) if self._lower else self._language.upper(word)
        if key.partition("'")[0] == "i" and self._language.base in (None, "en"):
            return self._capital(word)
        old = [each for each in self._first.written[start:end] if each.partition("'")[0] != "I"]
        known = key in self._spellings
        return self._capital(word) if not known and old and old[0][0].isupper() else word

    def _capital(self, word: str) -> str:
        return self._language.capitalize(word) if word.islower() else word  # not iPhone

    def _gaps(self, edit: Edit) -> list[str]:
        """Those around and between the new words."""
        (start, end, new), first = edit, self._first
        old = list(first.gaps[start : end + 1])
        before, after = first.written[start - 1 : start], first.written[end : end + 1]
        if len(new) != end - start:
            # A mark, or an end of the text, keeps its side. Other gaps are worked out below.
            left = not before or old[0] not in ("", " ")
            right = not after or old[-1] not in ("", " ")
            gaps = [" "] * (len(new) + 1)
            if left:
                gaps[0] = old[0]
            if right:
                gaps[-1] = old[-1]
        else:
            gaps = old.copy()
        row = ["".join(before), *new, "".join(after)]
        for at, gap in enumerate(gaps):
            if gap not in ("", " ") or not row[at] or not row[at + 1]:
                continue
            kept = old[0] if at == 0 and start < end else old[-1] if at == len(new) else None
            if not (_is_word(row[at]) and _is_word(row[at + 1])):  # as in $5 and 5%
                attached = old[0] if not _is_word(row[at]) else old[-1]
                gaps[at] = "" if attached == "" else " "
            elif is_unspaced(row[at]) or is_unspaced(row[at + 1]):
                same = len(new) == end - start
                usual = self._language.space_between(row[at], row[at + 1])
                gaps[at] = gap if same else kept if kept in ("", " ") else usual
            else:
                gaps[at] = " "
        return gaps


def _is_word(key: str) -> bool:
    return key != OPAQUE and key[0] != "<" and any(map(str.isalnum, key))
