"""BLEU (Papineni et al., 2002), as sacrebleu computes it."""

from collections.abc import Sequence

import numpy as np

from repass.data.arrays import Floats, Ints
from repass.data.nbest import NBest
from repass.data.references import References
from repass.data.tokens import Tokens
from repass.errors import RepassError
from repass.metrics.inputs import check_consensus_depth, flatten_references, sign
from repass.metrics.ngrams import clipped_matches, ngram_totals, pairwise_matches
from repass.metrics.splitting import tokenize
from repass.metrics.tokenized import TokenizedMetric


class Bleu(TokenizedMetric):
    """BLEU, equal to sacrebleu's.

    Counts are the matches of each order, the n-grams of each order, and the reference length.

    Args:
        order: The longest n-gram.
    """

    name = "bleu"
    bounds = (0, 100)

    def __init__(
        self,
        tokenize: str | None = None,
        lowercase: bool = False,
        order: int = 4,
        language: str | None = None,
    ) -> None:
        if order < 1:
            raise RepassError(f"BLEU's order must be 1 or more, not {order}.")
        super().__init__(tokenize, lowercase, language)
        self.order = order

    def signature(self, references: References) -> str:
        tok = self._tokenizer_signature(references)
        usual = sign(self.name, references, self.lowercase, eff=False, tok=tok, smooth="exp")
        return usual if self.order == 4 else f"{usual}|order:{self.order}"

    def counts(self, nbest: NBest, references: References) -> Floats:
        flat, bounds = flatten_references(nbest, references)
        rows = len(nbest.texts)
        tokens = self._tokens([*nbest.in_words().texts, *flat], self._tokenizer(references, nbest))
        first, end = rows + bounds[:-1], rows + bounds[1:]
        matches = clipped_matches(tokens, self.order, nbest.offsets, first, end)
        totals = ngram_totals(tokens, self.order)[:, :rows]
        closest = _closest_length(tokens.lengths, first[nbest.segment_of], end[nbest.segment_of])
        return np.ascontiguousarray(np.vstack([matches, totals, closest]).T)

    def score(self, totals: Floats) -> Floats:
        return self._formula(*self._parts(totals), sentence=False)

    def sentence_score(self, counts: Floats) -> Floats:
        return self._formula(*self._parts(counts), sentence=True)

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        check_consensus_depth(self.name, nbest)
        tokens = self._tokens(nbest.in_words().texts, self._consensus_tokenizer(nbest))
        totals = ngram_totals(tokens, self.order)
        expected = np.empty(len(tokens))
        for rows, rivals, matches in pairwise_matches([(tokens, self.order)], nbest.offsets):
            scores = self._formula(matches, totals[:, rows, None], totals[0, rivals], sentence=True)
            expected[rows] = scores @ posterior[rivals]
        return expected

    def _tokens(self, texts: Sequence[str], tokenizer: str) -> Tokens:
        return tokenize(texts, tokenizer, self.lowercase)

    def _formula(
        self, matches: Floats, totals: Floats, reference: Floats, *, sentence: bool
    ) -> Floats:
        """For a sentence, orders that are longer than it are left out, as in `sentence_bleu`."""
        return _bleu(matches, totals, reference, effective_order=sentence)

    def _parts(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        columns = np.ascontiguousarray(np.moveaxis(counts, -1, 0), np.float64)
        return columns[: self.order], columns[self.order : -1], columns[-1]


def _closest_length(lengths: Ints, first: Ints, end: Ints) -> Ints:
    """For each hypothesis, its references' nearest length; of two as near, the shorter."""
    own, closest = lengths[: len(first)], lengths[first]
    for rank in range(1, int((end - first).max(initial=0))):
        other = lengths[np.minimum(first + rank, end - 1)]
        nearer = abs(closest - own) - abs(other - own)
        closest = np.where((nearer > 0) | ((nearer == 0) & (other < closest)), other, closest)
    return closest


def _bleu(matches: Floats, totals: Floats, reference: Floats, *, effective_order: bool) -> Floats:
    """Orders are on the first axis.

    Where sacrebleu asks whether a count is zero, this fades from one answer to the other between
    0 and 1, so that the score is continuous in expected counts.
    """
    brevity = np.minimum(1 - reference / np.maximum(totals[0], 1e-9), 0)
    if min(matches.min(initial=1), totals.min(initial=1)) >= 1:  # any real corpus
        precision = np.log(matches.prod(axis=0) / totals.prod(axis=0)) / len(matches)
        return np.asarray(100 * np.exp(precision + brevity))
    present = np.clip(totals, 0, 1)
    logs = halvings = np.zeros(())
    for matched, total, weight in zip(matches, totals, present, strict=True):
        halvings = halvings + (1 - np.clip(matched, 0, 1))  # each unmatched order halves again
        ratio = np.maximum(matched, 1) / np.maximum(total, 1)
        logs = logs + weight * (np.log(ratio) - np.log(2) * halvings)
    scale = 100 * np.clip(matches[0], 0, 1)
    if effective_order:
        return np.asarray(scale * np.exp(logs / np.maximum(present.sum(axis=0), 1) + brevity))
    return np.asarray(scale * present[-1] * np.exp(logs / len(matches) + brevity))
