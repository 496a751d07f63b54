"""Reading ARPA text of any order, a block at a time.

The reader accepts spaces for tabs, CRLF, a byte-order mark, comments before the header, missing
back-offs, `<UNK>` for `<unk>`, and `-inf`, which it reads as -99. A context that pruning removed
is restored with its backed-off probability, which changes no score. Wrong counts, bad numbers,
positive log probabilities, repeated n-grams and a missing end are refused, with their line.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np

from repass.data.arrays import Ids, Ints, Singles
from repass.data.files import PathLike, open_bytes
from repass.errors import RepassError, excerpt, log
from repass.models.ngram import arpa_lines
from repass.models.ngram.levels import Level, build_trie
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import SPECIALS, UNK
from repass.models.ngram.vocabulary import Vocabulary, form_of_words
from repass.progress import progress

MISSING_UNK = -100.0  # as in KenLM
BLOCK = 1 << 22

_HEADER = re.compile(r"^\ufeff?[ \t]*\\data\\\s*\n\s*ngram[ \t]", re.MULTILINE)
_COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_AGAIN = "Copy or make it again."


def starts_as_arpa(text: str) -> bool:
    """Whether the start of a file holds an ARPA header, perhaps after comments."""
    return _HEADER.search(text) is not None


def read_arpa(path: PathLike) -> NgramModel:
    with open_bytes(path) as stream:
        reader = _Reader(stream, path)
        counts = reader.header()
        with progress("Reading ARPA", sum(counts)) as bar:
            words, unigrams = reader.unigrams(counts[0])
            vocabulary, sections = Vocabulary.of(words), []
            for order, count in enumerate(counts[1:], 2):
                bar.advance(counts[order - 2])
                sections.append(reader.ngrams(order, count, vocabulary))
        reader.end()
    levels = _link(unigrams, sections, path)
    sizes = tuple(len(level.words) for level in levels)
    return NgramModel(vocabulary, build_trie(levels), sizes, form_of_words(words), path)


class _Rows(NamedTuple):
    """The n-grams of one block, whose words are still spans of its bytes."""

    data: bytes
    starts: Ints
    ends: Ints
    values: Singles  # a probability and a back-off in each row
    lines: Ints


@dataclass
class _Section:
    grams: Ids  # a row of words for each n-gram
    values: Singles
    lines: Ints


class _Reader:
    def __init__(self, stream: IO[bytes], path: PathLike) -> None:
        self.stream, self.path = stream, path
        self.block = b""  # whole lines, of which those from `at` on are unread
        self.at = 0
        self.line = 1  # the number of the line at `at`

    def header(self) -> list[int]:
        while (text := self._peek()) is not None and text != b"\\data\\":
            self._skip()
        if text is None:
            raise RepassError("not an ARPA file: it has no \\data\\ line in UTF-8.", self.path)
        self._skip()
        counts: list[int] = []
        while (found := _COUNT.fullmatch(self._peek() or b"")) and int(found[1]) == len(counts) + 1:
            counts.append(int(found[2]))
            self._skip()
        if not counts:
            raise self._unexpected("ngram 1=COUNT")
        return counts

    def unigrams(self, count: int) -> tuple[list[str], Level]:
        """The words, with the three special ones first, and their values."""
        rows: dict[str, int] = {}
        parts = []
        for data, starts, ends, values, lines in self._section(1, count):
            parts.append(values)
            for start, end, line in zip(
                starts.tolist(), ends.tolist(), lines.tolist(), strict=True
            ):
                try:
                    word = data[start:end].decode()
                except UnicodeDecodeError:
                    cause = "this word is not UTF-8. Convert the file, with iconv for example."
                    raise RepassError(cause, self.path, line) from None
                if word in rows:
                    raise _repeated(self.path, line)
                rows[word] = len(rows)
        specials = list(SPECIALS)
        if "<unk>" not in rows and "<UNK>" in rows:
            specials[UNK] = "<UNK>"
        elif "<unk>" not in rows:
            log.warning(f"{self.path} has no <unk>: each unknown word gets log10 probability -100.")
            rows["<unk>"] = len(rows)
            parts.append(np.array([[MISSING_UNK, 0]], np.float32))
        if lacking := [word for word in specials if word not in rows]:
            cause = f"the 1-grams lack {' and '.join(lacking)}. Train with sentence markers."
            raise RepassError(cause, self.path)
        words = specials + [word for word in rows if word not in specials]
        log_probs, backoffs = np.concatenate(parts)[[rows[word] for word in words]].T
        ids = np.arange(len(words), dtype=np.int32)
        return words, Level(np.zeros_like(ids), ids, log_probs, backoffs)

    def ngrams(self, order: int, count: int, vocabulary: Vocabulary) -> _Section:
        parts = [(np.empty(0, np.int32), np.empty((0, 2), np.float32), np.empty(0, np.int64))]
        for data, starts, ends, values, lines in self._section(order, count):
            ids = vocabulary.find_spans(np.frombuffer(data, np.uint8), starts, ends)
            if (ids < 0).any():
                at = int(np.argmax(ids < 0))
                word = excerpt(data[starts[at] : ends[at]].decode(errors="replace"))
                cause = f"{word} is in a {order}-gram but not among the 1-grams. {_AGAIN}"
                raise RepassError(cause, self.path, int(lines[at // order]))
            parts.append((ids, values, lines))
        ids, values, lines = (np.concatenate(column) for column in zip(*parts, strict=True))
        return _Section(ids.reshape(-1, order), values, lines)

    def end(self) -> None:
        self._expect("\\end\\")
        if self._peek() is not None:
            cause = "there is more after \\end\\. Were two files joined?"
            raise RepassError(cause, self.path, self.line)

    def _section(self, order: int, count: int) -> Iterator[_Rows]:
        self._expect(f"\\{order}-grams:")
        found = 0
        while (text := self._peek()) is not None and not text.startswith(b"\\"):
            end = self.block.find(b"\n\\", self.at) + 1 or len(self.block)
            rows = self._parse(self.block[self.at : end], order)
            self.at = end
            found += len(rows.lines)
            yield rows
        if text is None:
            raise self._unexpected("\\end\\")
        if found != count:
            cause = f"{found:,} {order}-grams end here, but the header promises {count:,}."
            raise RepassError(f"{cause} Correct it, or make the file again.", self.path, self.line)

    def _parse(self, data: bytes, order: int) -> _Rows:
        line_count = data.count(b"\n")
        most = min(line_count, len(data) // (2 * order) + 1)
        starts, ends = np.empty(most * order, np.int64), np.empty(most * order, np.int64)
        values, lines = np.zeros((most, 2), np.float32), np.empty(most, np.int64)
        buffer = np.frombuffer(data, np.uint8)
        rows, status = arpa_lines.parse_lines(buffer, order, starts, ends, values, lines)
        if status != arpa_lines.FINE:
            line = int(lines[rows])
            text = excerpt(data.split(b"\n")[line].decode(errors="replace").strip(), 60)
            cause = {
                arpa_lines.BAD_FIELDS: f"is not a log probability, a {order}-gram and a back-off",
                arpa_lines.BAD_NUMBER: f"has a bad number, or is not a {order}-gram",
                arpa_lines.POSITIVE: "has a log probability above 0",
            }[status]
            advice = "Correct the line, or check that the file is not cut off."
            raise RepassError(f"{text} {cause}. {advice}", self.path, self.line + line)
        numbers = lines[:rows] + self.line
        self.line += line_count
        return _Rows(data, starts[: rows * order], ends[: rows * order], values[:rows], numbers)

    def _peek(self) -> bytes | None:
        """The next line that is not blank, left unread; None at the end of the file."""
        while True:
            if self.at == len(self.block):
                block = self.stream.read(BLOCK) + self.stream.readline()
                if not block:
                    return None
                block = block.removeprefix(codecs.BOM_UTF8)
                self.block, self.at = block if block.endswith(b"\n") else block + b"\n", 0
            if text := self.block[self.at : self.block.index(b"\n", self.at)].strip():
                return text
            self._skip()

    def _skip(self) -> None:
        self.at = self.block.index(b"\n", self.at) + 1
        self.line += 1

    def _expect(self, heading: str) -> None:
        if self._peek() != heading.encode():
            raise self._unexpected(heading)
        self._skip()

    def _unexpected(self, wanted: str) -> RepassError:
        if (text := self._peek()) is None:
            cause = f"the file is cut off: it ends before {wanted}. {_AGAIN}"
            return RepassError(cause, self.path, self.line - 1)
        cause = f"found {excerpt(text.decode(errors='replace'))} where {wanted} should be."
        return RepassError(f"{cause} Check the header's counts.", self.path, self.line)


def _link(unigrams: Level, sections: list[_Section], path: PathLike) -> list[Level]:
    """Sort each order under the one below, adding the contexts that pruning removed."""
    levels, size = [unigrams], len(unigrams.words)
    contexts = [section.grams[:, 0].astype(np.int64) for section in sections]
    while sections:
        # Each n-gram of this order or above, cut to this order, as one number.
        wanted = [
            c * size + s.grams[:, len(levels)] for c, s in zip(contexts, sections, strict=True)
        ]
        section, own = sections.pop(0), wanted.pop(0)
        rank = np.argsort(own, kind="stable")
        keys, values = own[rank], section.values[rank]
        if len(repeats := rank[1:][keys[1:] == keys[:-1]]):
            raise _repeated(path, int(section.lines[repeats].min()))
        contexts = [np.searchsorted(keys, longer) for longer in wanted]
        padded = np.append(keys, -1)
        lacking = [w[padded[c] != w] for w, c in zip(wanted, contexts, strict=True)]
        if any(map(len, lacking)):
            blanks = np.unique(np.concatenate(lacking))
            places = np.searchsorted(keys, blanks)
            keys, values = (
                np.insert(keys, places, blanks),
                np.insert(values, places, (np.nan, 0), 0),
            )
            contexts = [np.searchsorted(keys, longer) for longer in wanted]
        parents, words = (part.astype(np.int32) for part in np.divmod(keys, size))
        levels.append(Level(parents, words, values[:, 0], values[:, 1]))
    return levels


def _repeated(path: PathLike, line: int) -> RepassError:
    return RepassError(
        "this n-gram is listed twice. Remove one, and correct the count.", path, line
    )
