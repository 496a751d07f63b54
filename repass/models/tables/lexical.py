"""Word translation tables, from which lexical weights are recomputed (Koehn et al., 2003)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from repass.data.arrays import Floats, group_of, offsets_of
from repass.errors import RepassError, excerpt, log
from repass.models.tables.entries import (
    Entry,
    Table,
    is_label,
    numbered_lines,
    read_links,
    read_numbers,
    split_fields,
)
from repass.models.tables.mixture import Mixture
from repass.models.tables.union import Pair

NULL = "NULL"
_FLOOR = 5e-8  # Moses prints seven decimals, so anything below this is written as zero
_LAYOUTS = "'word given probability' or 'word given count count-of-given'"


class LexicalTables:
    """One direction's word tables, one for each phrase table. `side` is that of the word predicted.

    If counts are to be weighted but some file has none, each given word counts once in every
    file that knows it.
    """

    def __init__(
        self, paths: Sequence[Path], tables: Sequence[Table], side: int, counted: bool
    ) -> None:
        self._side, self._counted, self._hierarchical = side, counted, tables[0].hierarchical
        self._rows = {"": 0}  # by "word given"; row 0 is for a pair that no file has
        self._givens = {"": 0}
        files = [self._read(path) for path in paths]
        by_counts = counted and all(numbers.shape[1] == 2 for _, _, numbers in files)
        if counted and not by_counts:
            log.info("Not every lexical table has counts, so words' probabilities are weighted.")
        self._numerators = np.zeros((len(self._rows), len(paths)))
        self._denominators = np.zeros((len(self._givens), len(paths)))
        self._given_of = np.zeros(len(self._rows), np.int64)
        for column, (rows, givens, numbers) in enumerate(files):
            totals = numbers[:, 1] if numbers.shape[1] == 2 else np.ones(len(numbers))
            probabilities = np.maximum(numbers[:, 0] / totals, _FLOOR)
            self._numerators[rows, column] = probabilities * totals if by_counts else probabilities
            self._denominators[givens, column] = totals if by_counts else 1.0
            self._given_of[rows] = givens
        for column, (path, table) in enumerate(zip(paths, tables, strict=True)):
            self._check(column, path, table)
        self._numerators[0], self._denominators[0] = _FLOOR, 1.0

    def mixture(self, pairs: Sequence[Pair], shares: Floats) -> Mixture:
        """`shares` is [pairs, tables]: 1 where a table takes part in interpolating a pair."""
        rows: list[int] = []
        factor_sizes, pair_sizes = [], []
        for pair in pairs:
            factors = list(self._factors(pair))
            pair_sizes.append(len(factors))
            for keys in factors:
                factor_sizes.append(len(keys))
                rows += [self._rows.get(key, 0) for key in keys]
        factor_of, pair_of = (group_of(offsets_of(sizes)) for sizes in (factor_sizes, pair_sizes))
        above = self._numerators[rows]
        if self._counted:
            below = self._denominators[self._given_of[rows]]
        else:
            below = shares[pair_of[factor_of]]
            above = above * below
            lost = ~above.any(axis=1)  # known only to tables that take no part
            above[lost] = _FLOOR * below[lost]
        return Mixture(above, below, factor_of, pair_of, len(pairs))

    def _factors(self, pair: Pair | Entry) -> Iterator[list[str]]:
        """For each word that is predicted, the word pairs to average."""
        sides = pair.source.split(" "), pair.target.split(" ")
        words, givens = sides[self._side], sides[1 - self._side]
        linked: list[list[str]] = [[] for _ in words]
        for link in read_links(pair.links)[0]:
            linked[link[self._side]].append(givens[link[1 - self._side]])
        for word, own in zip(words, linked, strict=True):
            if word and not (self._hierarchical and is_label(word)):
                yield [f"{word} {given}" for given in own or (NULL,)]

    def _read(self, path: Path) -> tuple[list[int], list[int], Floats]:
        rows, givens, values, width = [], [], list[float](), 0
        for number, line in numbered_lines(path):
            fields = split_fields(line)[0].split(" ")
            width = width or len(fields)
            try:
                if len(fields) != width or width not in (3, 4):
                    raise ValueError(f"{excerpt(line)} is not {_LAYOUTS}, one way throughout.")
                numbers = read_numbers(" ".join(fields[2:]), "values")
                if len(numbers) != width - 2 or (width == 4 and not numbers[1]):
                    raise ValueError(f"{excerpt(line)} lacks a count of the given word.")
            except ValueError as error:
                raise RepassError(str(error), path, number) from None
            rows.append(self._rows.setdefault(f"{fields[0]} {fields[1]}", len(self._rows)))
            givens.append(self._givens.setdefault(fields[1], len(self._givens)))
            values += numbers
        if not rows:
            raise RepassError("the lexical table is empty. Check the path.", path)
        return rows, givens, np.reshape(values, (len(rows), -1))

    def _check(self, column: int, path: Path, table: Table) -> None:
        """A table's own lexical table has all of its word pairs, unless it was pruned."""
        keys = {key for entry in table.sample for keys in self._factors(entry) for key in keys}
        missing = sorted(
            key for key in keys if not self._numerators[self._rows.get(key, 0), column]
        )
        if not missing:
            return
        found = f"{len(missing)} of {len(keys)} word pairs from the start of {table.path}"
        cause = f"lacks {found}, such as {excerpt(missing[0])}."
        if 2 * len(missing) > len(keys):
            remedy = "Give the lexical tables in the tables' order, and do not swap f2e and e2f."
            raise RepassError(f"{cause} {remedy}", path)
        log.warning("%s: %s Does it belong to that table?", path, cause)
