"""What a metric is. A new one subclasses `Metric` and takes its options in its constructor."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from functools import wraps
from inspect import isfunction
from typing import Self

import numpy as np

from repass.data.arrays import Bools, Floats
from repass.data.ignored_spans import scored_part
from repass.data.language import Language
from repass.data.nbest import NBest
from repass.data.references import References
from repass.errors import RepassError
from repass.metrics.inputs import check_consensus_depth, reference_language
from repass.plugins.find import is_ours, users_code


class Metric(ABC):
    """A corpus score in two steps: counts for each hypothesis, and a score of summed counts.

    Counts add and scores do not, so a corpus score is never a mean of sentence scores.
    """

    name: str  # by default the class's, in lower case
    higher_is_better: bool = True
    bounds: tuple[float, float] | None = None  # the least and greatest score, where known
    for_speech = False  # whether it scores transcripts, so that combining can assume speech
    reads_details = False  # whether it needs the rows' details, such as their words' confidences
    looks_up = False  # whether it has scores only for given texts, as a table of people's does
    default_optimizer: str | None = None  # if set, it is used wherever the user names none

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not hasattr(cls, "name"):
            cls.name = cls.__name__.lower()
        if isfunction(counts := vars(cls).get("counts")):
            cls.counts = _prepared(counts, is_ours(cls))  # type: ignore[method-assign]

    @abstractmethod
    def counts(self, nbest: NBest, references: References) -> Floats:
        """Shape [hypotheses, K]: each row counted against its own segment's references."""

    @abstractmethod
    def score(self, totals: Floats) -> Floats:
        """Shape [..., K] to [...], in percent. Always finite, also for fractional counts."""

    def signature(self, references: References) -> str:
        """The settings that someone needs to reproduce a score."""
        return self.name

    def for_set(self, references: References) -> "Metric":
        """The metric for any part of this set, where counts depend on all of it, as NIST's do."""
        return self

    @property
    def needs_whole_set(self) -> bool:
        return type(self).for_set is not Metric.for_set

    def scorer(self) -> "Metric":
        """The part that scores counts, which is all that tuning sends to its workers."""
        return self

    def scored_rows(self, counts: Floats) -> Bools:
        """Which rows of counts have a score. People may skip lines."""
        return np.ones(len(counts), bool)

    def ranked_systems(self, references: References) -> list[str]:
        """If it looks scores up: the systems that have some, the best first."""
        return []

    def references_by_output(
        self, outputs: Mapping[str, Sequence[str]], references: References
    ) -> dict[str, References] | None:
        """If it looks scores up: those of `outputs` that can be compared, each with its scores."""
        return None

    def warn_of_unscored(self, what: str, texts: Sequence[str], references: References) -> None:
        """If it looks scores up: say how many of these texts have none."""
        return None

    def sentence_score(self, counts: Floats) -> Floats:
        """As `score`, for single sentences, smoothed where the metric needs it."""
        return self.score(counts)

    def gain(self, totals: Floats) -> Floats:
        """The score with its sign set so that higher is better."""
        return self.score(totals) if self.higher_is_better else -self.score(totals)

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        """Each row's mean sentence score against the rows of its segment, weighted by `posterior`.

        This version counts a whole list once for each rank. Metrics may override it for speed.
        """
        rivals = self._against_rivals(nbest, posterior)
        return np.asarray(sum(self.sentence_score(counts) * weight for counts, weight in rivals))

    def _against_rivals(self, nbest: NBest, posterior: Floats) -> Iterator[tuple[Floats, Floats]]:
        """For each rank, every row's counts against its rival there, and that rival's weight."""
        check_consensus_depth(self.name, nbest, slow=True)
        nbest = nbest.in_words().with_language(nbest.language)
        sizes, owner = nbest.sizes, nbest.segment_of
        for rank in range(int(sizes.max())):
            rivals = nbest.offsets[:-1] + np.minimum(rank, sizes - 1)
            counts = self.counts(nbest, [[nbest.texts[row]] for row in rivals])
            yield counts, np.where(rank < sizes, posterior[rivals], 0.0)[owner]


class LanguageMetric(Metric):
    """A metric whose way of splitting text depends on the language.

    If no language is named, it is that of the list's form, or else of the references' script.

    Args:
        language: The text's language. By default, it is guessed.
    """

    language: Language | None = None

    def __init__(self, language: str | None = None) -> None:
        self.language = Language.of(language) if language else None

    def for_set(self, references: References) -> Self:
        bound = copy(self)
        bound.language = self._language(references)
        return bound

    @property
    def needs_whole_set(self) -> bool:
        return False

    def _language(self, references: References, nbest: NBest | None = None) -> Language:
        in_form = None if nbest is None else nbest.form.language
        return reference_language(references, self.language or in_form)


class WordDetailMetric(LanguageMetric):
    """A metric of the words' confidences or speakers.

    Normalising a whole text would part the words from those, so the metric calls `rewrite` itself.
    """

    for_speech = reads_details = True
    rewrite: Callable[[str], str] = str

    def normalizing(self, rewrite: Callable[[str], str]) -> Self:
        bound = copy(self)
        bound.rewrite = rewrite
        return bound

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        raise RepassError(
            f"{self.name.upper()} cannot compare hypotheses with each other. Use WER."
        )


@contextmanager
def users_metric(name: str, nbest: NBest) -> Iterator[None]:
    """Report a crash in a user's metric as one line, and say if a missing source may explain it."""
    with users_code(f"running the metric '{name}'"):
        try:
            yield
        except (TypeError, AttributeError) as error:
            if nbest.source is None and "NoneType" in str(error):
                cause = f"the metric '{name}' failed ({error}), and these segments have no source."
                raise RepassError(f"{cause} If it reads one, give it with --source.") from error
            raise


def _prepared(counts: Callable[..., Floats], ours: bool) -> Callable[..., Floats]:
    """What happens before any metric counts: words in an STM's ignored spans are left out."""

    @wraps(counts)
    def prepared(self: Metric, nbest: NBest, references: References) -> Floats:
        if len(references) == len(nbest):  # otherwise the metric reports the mismatch
            nbest, references = scored_part(nbest, references)
        with nullcontext() if ours else users_metric(self.name, nbest):
            return counts(self, nbest, references)

    return prepared


class Rewriting(Metric):
    """Another metric, on texts that are changed before it counts them.

    A subclass writes `counts`, and `for_set` to wrap the inner metric's. The rest is handed on.
    """

    def __init__(self, metric: Metric) -> None:
        self._metric = metric
        self.name, self.higher_is_better = metric.name, metric.higher_is_better
        self.for_speech, self.reads_details = metric.for_speech, metric.reads_details

    def signature(self, references: References) -> str:
        return self._metric.signature(references)

    def score(self, totals: Floats) -> Floats:
        return self._metric.score(totals)

    def sentence_score(self, counts: Floats) -> Floats:
        return self._metric.sentence_score(counts)

    @property
    def needs_whole_set(self) -> bool:
        return self._metric.needs_whole_set

    def scorer(self) -> Metric:
        return self._metric.scorer()
