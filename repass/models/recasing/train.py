"""`repass train recaser`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from repass.data.files import read_lines
from repass.data.form import Form
from repass.data.language import Language
from repass.data.masking import mask, spans_but_escapes
from repass.errors import RepassError, log
from repass.models.modelfile import check_output
from repass.models.ngram.estimate import check_options, estimate_ngram
from repass.models.recasing.model import Recaser, lm_word
from repass.models.recasing.names import Forms, NameClassifier
from repass.models.recasing.starts import cues, is_start
from repass.models.recasing.words import Gap, first_word, gaps, is_word, spelling, split

_HEADLINE = 4  # this many words, none of them in lower case, say nothing about case


class _Line(NamedTuple):
    tokens: list[str]
    gaps: list[Gap]


def train_recaser(text: Path, *, output: Path, order: int = 3, language: str | None = None) -> None:
    """Trains a recaser from cased text, raw or tokenised.

    As in Moses, each word may take the cases in which training saw it, and an n-gram model chooses.
    Unlike Moses' model, this one sees a sentence's first word in that word's usual case, and
    sentence starts are learnt apart. Headlines are skipped.

    Args:
        order: The longest n-gram.
        language: The language of the text.
    """
    check_options(order, ())
    check_output(output)
    lines, casing = _read(text), Language.of(language)
    # A capital after a mark may be the sentence's or the word's, so it is no evidence at first.
    forms = _count_forms(lines, [{gap.at for gap in line.gaps} for line in lines], casing)
    start_counts = _count_starts(lines, forms)
    starts = [{gap.at for gap in line.gaps if is_start(gap, start_counts)} for line in lines]
    forms = _count_forms(lines, starts, casing)
    sentences = [_in_own_case(*pair, forms, casing) for pair in zip(lines, starts, strict=True)]
    titles = {casing.lower(token) for line in lines for token in line.tokens if token.istitle()}
    openers = frozenset(titles - forms.keys())
    lm = replace(
        estimate_ngram(sentences, order), form=Form("mixed", language=language and casing.code)
    )
    Recaser(lm, forms, openers, start_counts, NameClassifier.fit(forms)).save(output)
    capitals = sum(any(form != word for form in cases) for word, cases in forms.items())
    log.info(f"The recaser knows {len(forms):,} words, {capitals:,} of them with a capital.")


def _read(text: Path) -> list[_Line]:
    lines = []
    for line in read_lines(text):
        masked, _ = mask(line, spans_but_escapes(line))
        tokens = [spelling(token) for token in split(masked)[1::2]]
        cased = [token for token in tokens if token.isalpha()]
        headline = len(cased) >= _HEADLINE and not any(map(str.islower, cased))
        if cased and not headline and not masked.isupper():
            lines.append(_Line(tokens, list(gaps(tokens))))
    if not any(token != token.lower() for line in lines for token in line.tokens):
        cause = "the text has no lines in mixed case, so there is nothing to learn."
        raise RepassError(f"{cause} Give it as it was before lower-casing.", text)
    return lines


def _count_forms(
    lines: Sequence[_Line], starts: Sequence[set[int]], language: Language
) -> dict[str, dict[str, int]]:
    counts: Counter[str] = Counter()
    for line, places in zip(lines, starts, strict=True):
        first = first_word(line.tokens)
        for at, token in enumerate(line.tokens):
            # NASA and iPhone show their case anywhere.
            if (at != first and at not in places) or token[1:] != token[1:].lower():
                counts[token] += 1
    forms: dict[str, dict[str, int]] = {}
    for token, count in counts.most_common():
        if is_word(token):
            forms.setdefault(language.lower(token), {})[token] = count
    return forms


def _count_starts(lines: Sequence[_Line], forms: Forms) -> dict[str, list[int]]:
    """Only a word that is usually in lower case shows whether a sentence starts with it."""
    start_counts: dict[str, list[int]] = {}
    for line in lines:
        for gap in line.gaps:
            if gap.after.islower() and next(iter(forms.get(gap.after, ())), "") == gap.after:
                for cue in cues(gap):
                    start_counts.setdefault(cue, [0, 0])[line.tokens[gap.at] != gap.after] += 1
    return start_counts


def _in_own_case(line: _Line, starts: set[int], forms: Forms, language: Language) -> str:
    """The line for the LM: first words in their usual case, and rare words as their class."""
    words = []
    first = first_word(line.tokens)
    for at, token in enumerate(line.tokens):
        if at == first or at in starts:
            token = next(iter(forms.get(language.lower(token), ())), token)
        words.append(lm_word(token, forms, language) if is_word(token) else token)
    return " ".join(words)
