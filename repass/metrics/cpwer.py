"""Speaker-attributed WER: the concatenated minimum-permutation WER of CHiME-6, by meeteval."""

from collections import defaultdict
from collections.abc import Iterable
from importlib.util import find_spec

import numpy as np

from repass.data.arrays import Floats
from repass.data.language import Language, split_unspaced
from repass.data.limits import check_lengths
from repass.data.nbest import NBest
from repass.data.references import References, speaker_turns, turns_of
from repass.errors import RepassError, log, missing_extra, segment_name
from repass.metrics.base import WordDetailMetric
from repass.metrics.inputs import check_references, sign
from repass.metrics.wer import LONGEST

_MOST_SPEAKERS = 20  # meeteval refuses more


class CpWer(WordDetailMetric):
    """Speaker-attributed WER, against the first reference. It needs the `meeteval` extra.

    Counts are the edits and the reference's words, with speakers paired for the fewest edits. Words
    with no speaker count as one speaker's.

    Args:
        lowercase: Ignore case.
    """

    name = "cpwer"
    higher_is_better = False
    bounds = (0, np.inf)

    def __init__(self, lowercase: bool = False, language: str | None = None) -> None:
        super().__init__(language)
        self.lowercase = lowercase
        if not find_spec("meeteval"):
            raise missing_extra("meeteval", "the metric 'cpwer'")

    def signature(self, references: References) -> str:
        return sign(self.name, references, self.lowercase, normalize="none")

    def counts(self, nbest: NBest, references: References) -> Floats:
        from meeteval.wer import cp_word_error_rate

        check_references(nbest, references)
        language, nbest = self._language(references, nbest), nbest.in_words()
        if not any(map(turns_of, references)):
            log.warning("The references name no speakers, so cpWER takes each to have one.")
        theirs = [self._by_speaker(turns_of(own) or [("", own[0])], language) for own in references]
        counts = np.empty((len(nbest.texts), 2))
        for row, segment in enumerate(nbest.segment_of.tolist()):
            turns = speaker_turns(nbest.texts[row], nbest.details[row] if nbest.details else {})
            ours = self._by_speaker(turns, language)
            if (most := max(len(ours), len(theirs[segment]))) > _MOST_SPEAKERS:
                cause = f"{segment_name(nbest.ids[segment])} has {most} speakers, but cpWER takes"
                raise RepassError(f"{cause} at most {_MOST_SPEAKERS}. Cut it into shorter ones.")
            result = cp_word_error_rate(
                theirs[segment], ours, reference_sort=False, hypothesis_sort=False
            )
            counts[row] = result.errors, result.length
        return counts

    def _by_speaker(self, turns: Iterable[tuple[str, str]], language: Language) -> list[str]:
        said = defaultdict(list)
        for speaker, text in turns:
            said[speaker].append(text)
        texts = [self.rewrite(" ".join(own)) for own in said.values()] or [""]
        split = str.split if language.spaced else split_unspaced
        words = [split(language.lower(text) if self.lowercase else text) for text in texts]
        check_lengths(map(len, words), LONGEST, "words", "cpWER")
        return list(map(" ".join, words))

    def score(self, totals: Floats) -> Floats:
        return np.asarray(100 * totals[..., 0] / np.maximum(totals[..., 1], 1))
