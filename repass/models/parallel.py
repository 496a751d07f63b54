"""Sentence pairs and their links, from files or from an N-best list, checked to belong together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from repass.data.alignment import Links, parse_links
from repass.data.arrays import Ints, take_groups
from repass.data.conversion import convert
from repass.data.files import read_lines
from repass.data.form import Form, detect_form
from repass.data.nbest import NBest
from repass.data.sides import SOURCE, side_form
from repass.data.tokens import Tokens, number_words
from repass.errors import RepassError, segment_name

_OTHER_WORDS = "The links index other words, such as another segmentation."


@dataclass(frozen=True)
class ParallelText:
    """Pair i is text i of both sides, and either may be empty. Any links are in range."""

    source: Tokens
    target: Tokens
    source_form: Form
    target_form: Form
    links: Links | None = None

    def __len__(self) -> int:
        return len(self.source)

    @property
    def whole(self) -> Ints:
        """The pairs that have words on both sides."""
        return np.flatnonzero((self.source.lengths > 0) & (self.target.lengths > 0))

    def take(self, pairs: Ints) -> "ParallelText":
        source, target = _take(self.source, pairs), _take(self.target, pairs)
        links = self.links and self.links.take(pairs)
        return replace(self, source=source, target=target, links=links)


def read_parallel(
    source: Path, target: Path, align: Path | None = None, language: str | None = None
) -> ParallelText:
    """Read a sentence a line from each side, and optionally Pharaoh links. Subwords are merged.

    `language` is the target's.
    """
    sources, targets = read_lines(source), read_lines(target)
    _check_count(source, sources, target, targets)
    forms = detect_form(sources), replace(detect_form(targets), language=language)
    if align and (forms[0].subwords or forms[1].subwords):
        cause = "the links index subwords, but the model reads whole words."
        raise RepassError(f"{cause} Leave them out, and repass aligns the text.", align)
    source_form, target_form = (replace(form, subwords=None) for form in forms)
    text = ParallelText(
        number_words(convert(sources, forms[0], source_form)),
        number_words(convert(targets, forms[1], target_form)),
        source_form,
        target_form,
    )
    if not len(text.whole):
        raise RepassError(f"no line has words both here and in {source}. Check both files.", target)
    if align is None:
        return text
    lines = read_lines(align)
    _check_count(align, lines, target, targets)
    links = parse_links(lines, align)
    if not len(links.pairs):
        raise RepassError("no links. Leave this file out, and repass aligns the text.", align)
    if fault := _out_of_range(text, links):
        pair, cause = fault
        remedy = "Give zero-based source-target links for these two files, or leave them out."
        raise RepassError(f"{cause} {_OTHER_WORDS} {remedy}", align, pair + 1)
    return replace(text, links=links)


def pair_with_source(nbest: NBest, source_form: Form, *, with_links: bool) -> ParallelText:
    """Each hypothesis beside its source, which is converted to a form.

    The list's links are left behind if the conversion moves a word.
    """
    if nbest.source is None:
        raise RepassError("the list has no source text. Give it with --source.")
    given = number_words(nbest.source)
    source = number_words(convert(nbest.source, side_form(nbest, SOURCE), source_form))
    rows = nbest.segment_of
    text = ParallelText(_take(source, rows), number_words(nbest.texts), source_form, nbest.form)
    if not with_links or nbest.links is None or (given.lengths != source.lengths).any():
        return text
    if fault := _out_of_range(text, nbest.links):
        row, cause = fault
        place = f"{segment_name(nbest.ids[rows[row]])}, hypothesis {nbest.ranks[row] + 1}"
        remedy = "Give the source that the decoder read, or set realign=true."
        raise RepassError(f"{place}: {cause} {_OTHER_WORDS} {remedy}")
    return replace(text, links=nbest.links)


def _take(tokens: Tokens, texts: Ints) -> Tokens:
    positions, offsets = take_groups(tokens.offsets, texts)
    return Tokens(tokens.ids[positions], offsets, tokens.words)


def _check_count(path: Path, lines: Sequence[str], target: Path, targets: Sequence[str]) -> None:
    if len(lines) != len(targets):
        cause = f"{len(lines)} lines, but {target} has {len(targets)}."
        raise RepassError(f"{cause} Parallel files need a line for each sentence pair.", path)


def _out_of_range(text: ParallelText, links: Links) -> tuple[int, str] | None:
    """The first pair with a link past the end of a side, and that fault in words."""
    for side, (name, tokens) in enumerate((("source", text.source), ("target", text.target))):
        if (pair := links.first_out_of_range(side, tokens.lengths)) is not None:
            source, target = links[pair][np.argmax(links[pair][:, side])]
            words = f"the {name} has {tokens.lengths[pair]} words"
            return pair, f"link {source}-{target} is out of range: {words}."
    return None
