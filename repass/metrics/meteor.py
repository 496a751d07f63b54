"""METEOR (Banerjee and Lavie, 2005; Denkowski and Lavie, 2014), without paraphrases."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from repass.data.arrays import Floats, Ints, group_argmax, group_of, take_groups
from repass.data.files import read_text
from repass.data.language import UNKNOWN, Language
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.tokens import Tokens
from repass.errors import RepassError, suggest
from repass.metrics.inputs import check_consensus_depth, flatten_references, sign
from repass.metrics.meteor_align import Words, count_matches
from repass.metrics.splitting import tokenize
from repass.metrics.stems_synonyms import find_stems_and_synonyms, language_named, stemmer_for
from repass.metrics.tokenized import TokenizedMetric


class Parameters(NamedTuple):
    alpha: float  # recall's share of the harmonic mean
    beta: float  # the power of the fragmentation
    gamma: float  # the most that fragmentation can cost
    stages: tuple[float, float, float]  # an exact match, a stem, a synonym
    whole_is_free: bool  # a hypothesis that is all one chunk with its reference has no penalty


PRESETS = {
    "rank": Parameters(0.85, 0.2, 0.6, (1.0, 0.6, 0.8), True),  # Meteor 1.5's for English
    "classic": Parameters(0.9, 3.0, 0.5, (1.0, 1.0, 1.0), False),  # the 2005 paper's
}
_DELTA = 0.75  # a content word's weight; a function word has the rest


class Meteor(TokenizedMetric):
    """METEOR, without paraphrases.

    Counts are those of `count_matches`, for the reference that gives the best score. The default is
    Meteor 1.5's `-m 'exact stem' -w '1 0.6' -p '0.85 0.2 0.6 0.5'`. Scores are slightly above that
    tool's, which drops a stem or synonym match that has a rival. nltk does not look for the fewest
    chunks, and agrees with `classic` only where no word repeats.

    Args:
        preset: Meteor 1.5's English parameters, or the 2005 paper's.
        language: The stemmer's language, or none. By default, that of the lists.
        synonyms: WordNet's database folder, or a file with a set of synonyms on each line.
        function_words: A file of words that weigh less.
    """

    name = "meteor"
    bounds = (0, 100)

    def __init__(
        self,
        *,
        preset: Literal["rank", "classic"] = "rank",
        language: str | None = None,
        synonyms: Path | None = None,
        function_words: Path | None = None,
        tokenize: str | None = None,
        lowercase: bool = True,
    ) -> None:
        if preset not in PRESETS:
            raise RepassError(f"METEOR has no preset '{preset}'. {suggest(preset, PRESETS)}")
        code = None if language in (None, "none") else language_named(str(language)).code
        super().__init__(tokenize, lowercase, code)
        self.preset, self._named = preset, None if language == UNKNOWN else language
        self.synonyms, self.function_words = synonyms, function_words
        self._light = set(read_text(function_words).lower().split() if function_words else ())
        find_stems_and_synonyms([], None, synonyms)  # so that a bad path fails before any work

    def signature(self, references: References) -> str:
        return sign(
            self.name,
            references,
            self.lowercase,
            tok=self._tokenizer_signature(references),
            preset=self.preset,
            stem=self._stemmer(self._language(references)) or False,
            syn=self.synonyms.name if self.synonyms else False,
            function=self.function_words.name if self.function_words else False,
        )

    def counts(self, nbest: NBest, references: References) -> Floats:
        flat, bounds = flatten_references(nbest, references)
        texts, tokenizer = [*nbest.in_words().texts, *flat], self._tokenizer(references, nbest)
        tokens, words = self._read(texts, tokenizer, self._language(references, nbest))
        own, offsets = take_groups(bounds, nbest.segment_of)
        counts = self._match(tokens, words, group_of(offsets), own + len(nbest.texts))
        return counts[group_argmax(self.score(counts), offsets)]

    def score(self, totals: Floats) -> Floats:
        alpha, beta, gamma, _, _ = PRESETS[self.preset]
        found, length, recalled, wanted, matches, chunks = np.moveaxis(totals, -1, 0)
        # The floors are below any real word's weight, and keep expected counts continuous.
        precision = np.clip(found / np.maximum(length, 1 - _DELTA), 0, 1)
        recall = np.clip(recalled / np.maximum(wanted, 1 - _DELTA), 0, 1)
        mean = precision * recall / np.maximum(alpha * precision + (1 - alpha) * recall, 1e-12)
        fragmentation = np.minimum(np.maximum(chunks, 1) / np.maximum(matches, 1), 1)
        return np.asarray(100 * mean * (1 - gamma * np.clip(chunks, 0, 1) * fragmentation**beta))

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        check_consensus_depth(self.name, nbest, slow=True)
        tokenizer, language = self._consensus_tokenizer(nbest), self.language or nbest.language
        tokens, words = self._read(nbest.in_words().texts, tokenizer, language)
        expected = np.zeros(len(tokens))
        for rank in range(int(nbest.sizes.max())):
            rows = np.flatnonzero(nbest.sizes[nbest.segment_of] > rank)
            rivals = nbest.offsets[nbest.segment_of[rows]] + rank
            scores = self.score(self._match(tokens, words, rows, rivals))
            expected[rows] += scores * posterior[rivals]
        return expected

    def _stemmer(self, language: Language) -> str | None:
        """Latin script of no named language keeps METEOR's own default, which is English."""
        return stemmer_for(self._named or ("en" if language == Language() else language.code))

    def _read(
        self, texts: Sequence[str], tokenizer: str, language: Language
    ) -> tuple[Tokens, Words]:
        tokens = tokenize(texts, tokenizer, self.lowercase)
        stems, senses, bounds = find_stems_and_synonyms(
            tokens.words, self._stemmer(language), self.synonyms
        )
        return tokens, (stems[1:], senses, bounds[1:])

    def _match(self, tokens: Tokens, words: Words, rows: Ints, references: Ints) -> Floats:
        parameters = PRESETS[self.preset]
        light = [word.lower() in self._light for word in tokens.words]
        weights = np.where(light, 1 - _DELTA, _DELTA)
        pairs = np.stack([rows, references], axis=1)
        stages = np.array(parameters.stages)
        counts = count_matches(tokens.ids, tokens.offsets, pairs, words, weights, stages)
        if parameters.whole_is_free:
            whole = (tokens.lengths[pairs] == counts[:, 4:5]).all(axis=1) & (counts[:, 5] == 1)
            counts[whole, 5] = 0
        return counts
