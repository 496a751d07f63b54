"""Kaldi's `text`: `id words` on each line, a bare id being an empty hypothesis."""

import re
from collections.abc import Iterable, Sequence
from itertools import filterfalse, pairwise

from repass.data.files import PathLike
from repass.data.formats.shared.ids import are_ids, may_be_id
from repass.data.formats.shared.lookalikes import other_structure
from repass.data.formats.shared.numbers import is_number
from repass.data.formats.shared.part import Cuts, Part, with_numbers
from repass.data.formats.text import one_each
from repass.data.listing import Listing
from repass.data.ranking import best_texts
from repass.errors import RepassError, excerpt, log

# A no-break or ideographic space ends the id too, or the whole line would be taken for one.
_KEY = re.compile(r"[ \t\xa0\u3000]*+([^ \t\xa0\u3000]*+)[\xa0\u3000]?[ \t]*+")


def split_key(line: str) -> tuple[str, str]:
    found = _KEY.match(line)
    return (found[1], line[found.end() :].rstrip(" \t")) if found else ("", "")


def split_rank(key: str) -> tuple[str, int] | None:
    """An N-best list's key is the utterance's id, a hyphen, and a rank from 1."""
    name, _, rank = key.rpartition("-")
    return (name, int(rank)) if name and re.fullmatch(r"[1-9][0-9]{0,5}", rank) else None


def by_key(lines: Sequence[str], path: PathLike) -> dict[str, str]:
    """Each id's text, in the file's order."""
    texts: dict[str, str] = {}
    for number, line in with_numbers(lines):
        key, text = split_key(line)
        if key in texts:
            cause = f"the id '{key}' occurs again. Keep one line for each id."
            raise RepassError(cause, path, number)
        if key:
            texts[key] = text
    return texts


class KaldiText:
    """Kaldi's `text`, with `id words` on each line."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        """A tab after it shows that even a small number is an id."""
        keys = [key for key, _ in map(split_key, lines) if re.search("[0-9.]", key)]
        tabbed = {line.partition("\t")[0] for line in lines if "\t" in line}
        set_off = 2 * sum(map(may_be_id, tabbed)) > max(len(lines), 2)
        return (set_off or are_ids(keys, len(lines))) and other_structure(lines) is None

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts:
        return Cuts(named=True)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        listing = self.read_references(part := Part.of(lines), path)
        if part.start == 0:
            _check_not_nbest(listing.nbest.ids[:200], listing.nbest.texts[:200], path)
        return listing

    def read_references(self, lines: Sequence[str], path: PathLike) -> Listing:
        texts = by_key(lines, path)
        if Part.of(lines).guessed and (odd := next(filterfalse(may_be_id, texts), None)):
            number = next(n for n, line in with_numbers(lines) if split_key(line)[0] == odd)
            cause = f"most lines start with an id, but this one starts with {excerpt(odd)}."
            raise RepassError(f"{cause} Fix it, or name the format: kaldi or text.", path, number)
        return one_each(list(texts), list(texts.values()))

    read_source = read_references

    def write(self, listing: Listing) -> Iterable[str]:
        for key, text in zip(listing.nbest.ids, best_texts(listing.nbest), strict=True):
            if key.split() != [key]:
                raise RepassError(f"the id {key!r} is not one word, as Kaldi text needs.")
            yield f"{key} {text}".rstrip(" ")


def _check_not_nbest(ids: Sequence[str], first: Sequence[str], path: PathLike) -> None:
    """Refuse an N-best list's costs, and warn if ids such as `utt-2` seem to be ranks."""
    keys = [*map(split_rank, ids)]
    if len(keys) < 2 or not all(keys):
        return
    if all(is_number(text) for text in first) and not all(text.isdigit() for text in first):
        cause = "these are an N-best list's costs, with no words. Name the archive of"
        raise RepassError(f"{cause} 'utt-k words' that goes with them, or their folder.", path)
    pairs = pairwise(zip(keys, (set(text.split()) for text in first), strict=True))
    alike = [len(a & b) * 2 > len(a | b) for (x, a), (y, b) in pairs if x and y and x[0] == y[0]]
    if len(alike) > 1 and sum(alike) * 2 > len(alike):
        message = (
            "%s: each line is taken as a segment. If 'utt-2' is a rank, use --from kaldi-nbest."
        )
        log.warning(message, path)
