"""Phrase pairs or rules from parallel text, and the files that list them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from repass.data.alignment import Links
from repass.data.conversion import convert
from repass.data.files import check_writable, write_lines
from repass.data.form import Form
from repass.data.tokens import Tokens
from repass.errors import RepassError, excerpt, log
from repass.models.aligner.model import Aligner
from repass.models.parallel import ParallelText, read_parallel
from repass.models.tables.entries import (
    BAR,
    Key,
    hole_links,
    is_label,
    is_rule,
    numbered_lines,
    read_links,
    read_numbers,
    split_fields,
)
from repass.models.tables.phrases import Extract, SentencePair
from repass.models.vocabulary import UNKNOWN
from repass.plugins.options import require
from repass.progress import progress

Counted = tuple[Extract, float]

_LONGEST_PHRASE, _LONGEST_RULE_SPAN = 7, 10  # as in Moses' training


def extract_pairs(
    source: Path,
    target: Path,
    *,
    output: Path,
    align: tuple[Path, ...] = (),
    aligner: Path | None = None,
    hierarchical: bool = False,
    max_length: int | None = None,
) -> None:
    """Write each phrase pair, or rule, of a parallel text, as Moses' extract programs do.

    Every file of links in `align` contributes, and so does the model `aligner`.
    """
    check_writable(output)
    found = extracted(source, target, align, aligner, hierarchical, max_length)
    lines = (BAR.join([*pair, f"{count:.6g}"] if hierarchical else pair) for pair, count in found)
    write_lines(output, lines)


def extracted(
    source: Path,
    target: Path,
    align: Sequence[Path],
    aligner: Path | None,
    hierarchical: bool,
    max_length: int | None,
) -> Iterator[Counted]:
    """Several alignments count as if the text were repeated, once with each."""
    require(max_length is None or max_length > 0, "max_length must be 1 or more.")
    longest = max_length or (_LONGEST_RULE_SPAN if hierarchical else _LONGEST_PHRASE)
    texts = [read_parallel(source, target, path) for path in align]
    text = texts[0] if texts else read_parallel(source, target)
    _check_words(text.source, source, hierarchical)
    _check_words(text.target, target, hierarchical)
    alignments = [each.links for each in texts if each.links is not None]
    if aligner or not align:
        alignments.append(_align(text, aligner))
    with progress("Extracting", len(text)) as bar:
        for row in range(len(text)):
            words = _words(text.source, row), _words(text.target, row)
            for links in alignments:
                sentence = SentencePair(*words, [(s, t) for s, t in links[row].tolist()])
                if hierarchical:
                    yield from sentence.rules(longest).items()
                else:
                    yield from ((pair, 1.0) for pair in sentence.phrase_pairs(longest))
            bar.advance()


def read_pairs(path: Path, hierarchical: bool) -> Iterator[Counted]:
    """An extract file, ours or Moses'. A line with no count counts once."""
    for number, line in numbered_lines(path):
        fields = split_fields(line)
        source, target, links, given = (*fields, "", "", "")[:4]
        try:
            if not (source and target):
                raise ValueError(f"{excerpt(line)} is not 'source ||| target ||| links'.")
            read_links(links)
            if hierarchical and not is_rule(source, target):
                raise ValueError("not a rule, but the tables are. Extract with --hierarchical.")
            if hierarchical:
                hole_links(source, target, links)
            count = read_numbers(given, "counts") or (1.0,)
        except ValueError as error:
            raise RepassError(str(error), path, number) from None
        yield (source, target, links), count[0]


def tally(found: Iterable[Counted], hierarchical: bool) -> dict[Key, float]:
    """Counts by what makes a pair the same as a table's entry; links between words do not."""
    counts: dict[Key, float] = defaultdict(float)
    for (source, target, links), count in found:
        holes = hole_links(source, target, links) if hierarchical else ""
        if count:
            counts[source, target, holes] += count
    return counts


def _words(tokens: Tokens, row: int) -> list[str]:
    ids = tokens.ids[tokens.offsets[row] : tokens.offsets[row + 1]]
    return [tokens.words[number] for number in ids.tolist()]


def _check_words(tokens: Tokens, path: Path, hierarchical: bool) -> None:
    for number, word in enumerate(tokens.words):
        if "|||" in word or (hierarchical and is_label(word)):
            line = int(tokens.offsets.searchsorted((tokens.ids == number).argmax(), "right"))
            cause = f"{excerpt(word)} would be read as part of a table's layout."
            raise RepassError(f"{cause} Escape the text as Moses' tokeniser does.", path, line)


def _align(text: ParallelText, path: Path | None) -> Links:
    if path is None:
        log.warning(
            "The text is aligned by itself, which is rough for a small one. Give links, or an "
            "aligner from `repass train aligner` on the training text."
        )
        return Aligner.fit(text).align(text)
    aligner = Aligner.load(path)
    source = _in_form(text.source, text.source_form, aligner.source.form)
    target = _in_form(text.target, text.target_form, aligner.target.form)
    for tokens, side in ((source, aligner.source), (target, aligner.target)):
        if (share := (side.vocabulary.encode(tokens) == UNKNOWN).mean()) > 0.5:
            message = "%s: %.0f%% of one side's words are new to it. Are the sides swapped?"
            log.warning(message, path, 100 * share)
    return aligner.align(replace(text, source=source, target=target))


def _in_form(tokens: Tokens, have: Form, want: Form) -> Tokens:
    """In the aligner's case and escapes. The words stay where they are, for the links' sake."""
    have, want = (
        Form(form.case, escaped=form.escaped, language=form.language) for form in (have, want)
    )
    return replace(tokens, words=convert(tokens.words, have, want))
