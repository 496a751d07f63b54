"""What `fairseq-generate` prints: `S-`, `T-`, `H-`, `D-`, `P-` and `A-` lines among its log."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from repass.data.alignment import PHARAOH
from repass.data.conversion import merge_subwords
from repass.data.files import PathLike
from repass.data.form import detect_form
from repass.data.formats.shared import segments as shared
from repass.data.formats.shared.numbers import Scale, parse_column
from repass.data.formats.shared.part import Cuts, Part, with_numbers
from repass.data.formats.shared.segments import Hypothesis, Segment
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import RepassError, log

_LINE = re.compile(r"([STHDPA])-([0-9]{1,11})(?:\t|$)")
_OLD_LOG = re.compile(r"\| (?:Translated|loading model|\[\w+\] dictionary)")
_SUM = "logprob"


@dataclass
class _Entry:
    """One hypothesis's lines, by their letter."""

    line: int
    fields: dict[str, str] = field(default_factory=dict)


class Fairseq:
    """What `fairseq-generate` or `fairseq-interactive` prints.

    Scores are in base 2 since January 2020. An older file is known by its log lines.

    Args:
        scores: What the file's scores are; by default, guessed.
    """

    has_moses_escapes = True

    def __init__(self, *, scores: Scale | None = None) -> None:
        self._scale = scores

    def recognizes(self, lines: Sequence[str]) -> bool:
        """The log may be long, but then it names the program."""
        if any(" | fairseq_cli." in line[:80] for line in lines):
            return True
        return any(re.match(r"[HD]-[0-9]+\t[-0-9n][^\t]{0,30}(?:\t|$)", line) for line in lines)

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts:
        def between(one: str, other: str, _: int) -> bool:
            ids = [found[2] for found in map(_LINE.match, (one, other)) if found]
            return len(set(ids)) == 2

        return Cuts(between)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        segments, entries = _collect(part := Part.of(lines), path)
        every = [entry for own in entries.values() for entry in own]
        part.choose("the lines of a hypothesis", every and every[0].fields.keys())
        rows = iter(_hypotheses(every, path))
        for number, own in entries.items():
            segments[number].hypotheses = [next(rows) for _ in own]
        old = any(map(_OLD_LOG.match, lines)) and not any("D" in e.fields for e in every)
        notes = ["score: divided by the length, as fairseq ranks"]
        if any("P" in entry.fields for entry in every):
            notes.append(f"{_SUM}: the sum of the P- line")
        notes += _whole_references(part, list(segments.values()), path)
        listing = shared.build(shared.in_number_order(segments, path, part.start), path, *notes)
        listing = shared.rescaled(listing, self._scale or ("log" if old else "log2"), path)
        if part.choose("the tokens of alignments", any(map(_retokenized, every))):
            listing = replace(listing, nbest=replace(listing.nbest, links=None))
        return shared.with_fitting_links(listing)


def _collect(
    lines: Sequence[str], path: PathLike
) -> tuple[dict[int, Segment], dict[int, list[_Entry]]]:
    segments: dict[int, Segment] = {}
    entries: dict[int, list[_Entry]] = {}
    recurs, last = False, None
    for number, line in with_numbers(lines):
        if not (found := _LINE.match(line)):
            if re.match(r"[HD]-[0-9]+ ", line):
                cause = "fairseq parts its fields with tabs, but this line has spaces."
                raise RepassError(f"{cause} Use the file as it was written.", path, number)
            continue
        kind, name, rest = found[1], int(found[2]), line[found.end() :]
        segment, own = segments.setdefault(name, Segment()), entries.setdefault(name, [])
        if (kind == "S" and segment.source is not None) or (kind == "T" and segment.references):
            raise RepassError(f"a second {kind}-{name}. Were two runs joined?", path, number)
        if kind == "S":
            segment.source = rest.strip(" ")
        elif kind == "T":
            segment.references = [rest.strip(" ")]
        elif kind == "H" or (kind == "D" and not (own and "H" in own[-1].fields)):
            recurs, last = recurs or (bool(own) and name != last), name
            own.append(_Entry(number, {kind: rest}))
        elif own and kind not in own[-1].fields:
            own[-1].fields[kind] = rest
        else:
            cause = f"this {kind}- line follows no H-{name} of its own. Were the lines sorted?"
            raise RepassError(f"{cause} Use the file as it was written.", path, number)
    if recurs:
        log.warning("%s: some ids recur further down; their hypotheses are put together.", path)
    return segments, entries


def _hypotheses(entries: Sequence[_Entry], path: PathLike) -> list[Hypothesis]:
    for entry in entries:
        if lacking := entries[0].fields.keys() - entry.fields.keys():
            cause = f"this hypothesis has no {min(lacking)}- line, as the first has."
            raise RepassError(f"{cause} Is the file cut off?", path, entry.line)
    parts = [entry.fields.get("D", entry.fields.get("H", "")).partition("\t") for entry in entries]
    numbers = [entry.line for entry in entries]
    totals = parse_column([score for score, _, _ in parts], path, numbers, "the score").tolist()
    rows = []
    for entry, (_, _, text), total in zip(entries, parts, totals, strict=True):
        row = Hypothesis(text.strip(" "), {SCORE: total}, entry.line)
        if "P" in entry.fields:
            tokens = entry.fields["P"].split()
            each = parse_column(tokens, path, [entry.line] * len(tokens), "the token score")
            row.scores[_SUM] = sum(each.tolist())
        if PHARAOH.fullmatch(links := entry.fields.get("A", "")):  # a soft one is left out
            row.links = links
        rows.append(row)
    return rows


def _retokenized(entry: _Entry) -> bool:
    """Links index the model's tokens, which `P-` counts with the end of sentence."""
    fields = entry.fields
    if "A" not in fields:
        return False
    if "P" in fields and len(fields["P"].split()) != len(fields.get("H", "").split()):
        return True  # the H- line's own extra field is its score
    return fields.get("D", fields.get("H")) != fields.get("H")


def _whole_references(part: Part, segments: Sequence[Segment], path: PathLike) -> list[str]:
    """Metrics merge subwords in hypotheses alone."""
    texts = [text for segment in segments for text in segment.references]
    if texts:
        part.require_whole("its T- lines are judged together")
    if unknown := sum(text.count("<<unk>>") for text in texts):
        message = "%s: %d words of the T- lines are <<unk>>. Give the real references with --ref."
        log.warning(message, path, unknown)
    if not (subwords := detect_form(texts).subwords):
        return []
    for segment in segments:
        segment.references = [merge_subwords(text, subwords) for text in segment.references]
    return ["references: the T- lines, with subwords merged"]
