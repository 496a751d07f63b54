"""The archives of Kaldi's `nbest-to-linear`: `utt-k words`, and `utt-k cost` in others."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import PathLike, as_path, read_lines
from repass.data.formats.kaldi import by_key, split_key, split_rank
from repass.data.formats.kaldi_files import Archives, find_archives, jobs
from repass.data.formats.shared.lattices import spoken
from repass.data.formats.shared.numbers import parse_column
from repass.data.formats.shared.segments import Hypothesis, Segment, build
from repass.data.formats.shared.word_tables import word_table
from repass.data.listing import Listing
from repass.data.nbest import SCORE, NBest
from repass.errors import RepassError, excerpt, log, some

_SCALES = [1 / weight for weight in range(1, 31)]


class KaldiNBest:
    """Kaldi's `nbest-to-linear` archives: their folder, or the file of words.

    Args:
        words: The word table; by default, `words.txt` beside the file.
        ac: The acoustic costs; by default, found by name.
        lm: The graph costs; by default, found by name.
        acoustic_scale: The weight of `ac` in `score`.
    """

    def __init__(
        self,
        *,
        words: Path | None = None,
        ac: Path | None = None,
        lm: Path | None = None,
        acoustic_scale: float = 0.1,
    ) -> None:
        self._table, self._scale = words, acoustic_scale
        self._costs = {name: file for name, file in (("ac", ac), ("lm", lm)) if file}

    def recognizes(self, lines: Sequence[str]) -> bool:
        return False

    def recognizes_path(self, path: Path) -> bool:
        """A file of words is an N-best list only if costs for the same keys lie beside it."""
        return bool(jobs(path)) if path.is_dir() else bool(find_archives(path).costs)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        return self.read_path(as_path(path))

    def read_path(self, path: Path) -> Listing:
        ranked: dict[str, dict[int, Hypothesis]] = {}
        for place in (jobs(path) if path.is_dir() else []) or [path]:
            archives = find_archives(place)
            for key, row in self._rows(archives, place).items():
                if (split := split_rank(key)) is None:
                    cause = f"the key '{key}' does not end in a rank, as 'utt1-3' does."
                    raise RepassError(f"{cause} Is this plain Kaldi text?", archives.words)
                if ranked.setdefault(split[0], {}).setdefault(split[1], row) is not row:
                    raise RepassError(f"the key '{key}' occurs again. Were two runs joined?", place)
        segments = {name: Segment([own[k] for k in sorted(own)]) for name, own in ranked.items()}
        names = next((list(s.hypotheses[0].scores) for s in segments.values()), [])
        notes = [f"{some(names)}: costs, negated so that higher is better"] if names else []
        if SCORE in names:
            notes = [f"{some(names[:-1])}: costs, negated", f"score: lm + {self._scale:g} × ac"]
        elif names:
            message = (
                "%s: no total, as that needs the acoustic and the whole graph cost (ac=, lm=)."
            )
            log.warning(message, path)
        listing = build(segments, path, *notes)
        if SCORE in names:
            self._check_order(listing.nbest, path)
        return listing

    def _rows(self, archives: Archives, place: Path) -> dict[str, Hypothesis]:
        costs = archives.costs | self._costs
        if archives.words is None:
            held = f"costs ({some(file.name for file in costs.values())})" if costs else "nothing"
            cause = f"{held} but no words: the archive of 'utt-k words', such as words_text, is"
            raise RepassError(f"{cause} missing. Put it here, or name that file itself.", place)
        texts = by_key(read_lines(archives.words), archives.words)
        if table := self._table or _table_if_needed(texts, archives.words, archives.table):
            texts = _as_words(texts, table, archives.words)
        columns = {name: -_costs(file, texts, archives.words) for name, file in costs.items()}
        if "lm" not in columns and {"nolm", "lmonly"} <= columns.keys():
            columns["lm"] = columns["nolm"] + columns["lmonly"]
        if {"ac", "lm"} <= columns.keys():
            columns[SCORE] = columns["lm"] + self._scale * columns["ac"]
        return {
            key: Hypothesis(text, {name: float(column[at]) for name, column in columns.items()})
            for at, (key, text) in enumerate(texts.items())
        }

    def _check_order(self, nbest: NBest, path: Path) -> None:
        """The scale is not stored, but the order of the hypotheses shows it."""

        def fits(scale: float) -> bool:
            steps = np.diff(nbest.features["lm"] + scale * nbest.features["ac"])
            return not (steps[nbest.ranks[1:] > 0] > 0.01).any()

        if not fits(self._scale) and (fitting := [scale for scale in _SCALES if fits(scale)]):
            message = "%s: the order fits 'kaldi-nbest,acoustic_scale=%.4g', but not %g."
            log.warning(message, path, fitting[len(fitting) // 2], self._scale)


def _costs(file: Path, texts: dict[str, str], words: Path) -> Floats:
    lines = read_lines(file)
    costs = by_key(lines, file)
    if odd := sorted(costs.keys() ^ texts.keys()):
        cause = f"only one of this file and {words} has {some(odd)}."
        raise RepassError(f"{cause} Are they of the same run, and whole?", file)
    numbers = {split_key(line)[0]: number for number, line in enumerate(lines, 1)}
    return parse_column([costs[k] for k in texts], file, [numbers[k] for k in texts], "the cost")


def _table_if_needed(texts: dict[str, str], words: Path, table: Path | None) -> Path | None:
    """In `words_text` they are words already, even if they are digits."""
    numbers = any(texts.values()) and all(re.fullmatch(r"[0-9 \t]*", t) for t in texts.values())
    if not numbers or words.name.startswith("words_text"):
        return None
    if table is None:
        cause = "the words are numbers, and their table is missing."
        raise RepassError(f"{cause} Name it, as in --from 'kaldi-nbest,words=words.txt'.", words)
    return table


def _as_words(texts: dict[str, str], table: Path, file: Path) -> dict[str, str]:
    listed = word_table(table)
    words = {**listed, "0": spoken(listed.get("0", ""))}  # some tables start with a real word
    for key, text in texts.items():
        if unknown := [number for number in text.split() if number not in words]:
            cause = f"'{key}' has the word {excerpt(unknown[0])}, which {table} does not number."
            raise RepassError(f"{cause} Give the table that was used in decoding.", file)
    return {k: " ".join(filter(None, map(words.get, text.split()))) for k, text in texts.items()}
