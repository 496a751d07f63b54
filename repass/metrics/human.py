"""The mean of the scores in a table: people's, or those of a metric that ran elsewhere."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from repass.data.arrays import Bools, Floats
from repass.data.judged import Judged, Judgement
from repass.data.nbest import NBest
from repass.data.references import References
from repass.errors import RepassError, log, some, suggest
from repass.metrics.function import MeanScore


class Human(MeanScore):
    """The mean of people's scores, from a table.

    Lines with no score are skipped. A text has the mean score of the systems that wrote it. On a
    scored line, a text that nobody scored counts as the line's mean. To skip it would reward a
    tuner for choosing such texts on the hard lines.

    Args:
        table: Which of several tables, by file name without suffix.
        higher_is_better: Set it to false for penalties.
    """

    name, looks_up, default_optimizer = "human", True, "regression"

    def __init__(self, *, table: str | None = None, higher_is_better: bool = True) -> None:
        super().__init__(self.name, higher_is_better)
        self._table = table

    def counts(self, nbest: NBest, references: References) -> Floats:
        lines, counts = self._lines(references), np.zeros((len(nbest.texts), 2))
        if len(lines) != len(nbest):
            raise RepassError(f"there are scores for {len(lines)} segments, not {len(nbest)}.")
        rows = zip(nbest.segment_of.tolist(), nbest.in_words().texts, strict=True)
        for row, (at, text) in enumerate(rows):
            if given := _of_text(lines[at], text) or lines[at]:
                counts[row] = fmean(each.score for each in given), 1
        return counts

    def signature(self, references: References) -> str:
        lines = self._lines(references)
        return f"{self.name}|table:{self._chosen(references)}|lines:{sum(map(bool, lines))}"

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        raise RepassError(f"'{self.name}' cannot compare hypotheses with each other. Use chrf.")

    def scored_rows(self, counts: Floats) -> Bools:
        return np.asarray(counts[:, 1] > 0)

    def ranked_systems(self, references: References) -> list[str]:
        """By their lead over their lines' means."""
        leads: dict[str, list[float]] = {}
        for line in filter(None, self._lines(references)):
            mean = fmean(each.score for each in line)
            for each in line:
                leads.setdefault(each.system, []).append(each.score - mean)
        return sorted(leads, key=lambda name: fmean(leads[name]), reverse=self.higher_is_better)

    def references_by_output(
        self, outputs: Mapping[str, Sequence[str]], references: References
    ) -> dict[str, References]:
        """Each output with its own scores alone, so that any line where it has none is skipped.

        A system that the table names has its own, as in a published ranking. Another output is
        known by its texts, and is left out if those cover under half of the scored lines.
        """
        table, lines, kept = self._chosen(references), self._lines(references), {}
        sizes, scored = Counter(e.system for line in lines for e in line), sum(map(bool, lines))
        judged = [own for own in references if isinstance(own, Judged)]
        for name, texts in outputs.items():
            found = [_of_text(line, text) for line, text in zip(lines, texts, strict=True)]
            shared = Counter(each.system for line in found for each in line)
            # Its name may be that of its path, but a system is also known by having all its texts.
            alike = [system for system, size in sizes.items() if shared[system] == size == scored]
            if system := name if name in sizes else next(iter(alike), None):
                found = [[each for each in line if each.system == system] for line in found]
            if 2 * (count := sum(map(bool, found))) < scored and not system:
                continue
            if count < scored:
                message = "'%s' has a score on %d of the %d scored lines. The rest are skipped, "
                message += "so its mean is of other lines than the others'."
                message += "" if system else " If it was chosen from scored systems, give them all."
                log.warning(message, name, count, scored)
            pairs = zip(judged, found, strict=True)
            kept[name] = [replace(own, tables={**own.tables, table: line}) for own, line in pairs]
        if left_out := [name for name in outputs if name not in kept]:
            if not kept:
                cause = f"too few lines of {some(left_out)} have a score in '{table}'."
                raise RepassError(f"{cause} Give the scored systems too.")
            log.warning("Left out, as too few of their lines have a score: %s.", some(left_out, 20))
        return dict(kept)

    def warn_of_unscored(self, what: str, texts: Sequence[str], references: References) -> None:
        pairs = zip(self._lines(references), texts, strict=True)
        if count := sum(bool(line) and not _of_text(line, text) for line, text in pairs):
            message = "%s has a text with no score on %d scored lines. Each counts as its line's "
            log.warning(f"{message}mean, so the %s score is an estimate.", what, count, self.name)

    def _lines(self, references: References) -> list[Sequence[Judgement]]:
        table = self._chosen(references)
        return [own.tables[table] if isinstance(own, Judged) else () for own in references]

    def _chosen(self, references: References) -> str:
        if not (references and isinstance(first := references[0], Judged)):
            cause = f"the metric '{self.name}' needs a table of system, line and score."
            raise RepassError(f"{cause} Give that file where references go, as with --ref.")
        if self._table is None and len(first.tables) > 1:
            cause = f"there are several tables of scores: {some(first.tables)}."
            raise RepassError(f"{cause} Name one, as in {self.name},table={min(first.tables)}.")
        if (table := self._table or min(first.tables)) not in first.tables:
            raise RepassError(f"no table of scores '{table}'. {suggest(table, first.tables)}")
        return table


class Scores(Human):
    """The mean of another program's scores, from a table."""

    name = "scores"


def _of_text(line: Sequence[Judgement], text: str) -> list[Judgement]:
    """Pooling systems may change their tokenisation, so spaces count only if a text has them."""
    if same := [each for each in line if each.text == text]:
        return same
    return [each for each in line if "".join(each.text.split()) == "".join(text.split())]
