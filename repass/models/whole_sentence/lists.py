"""Training with a first pass's own N-best lists as the noise.

Within a list, the first pass's posterior is the noise distribution, and the loss is that of
picking the best hypotheses by the softmax of ln p_n plus the network's output. So the network
learns what the first pass gets wrong, which no model of text alone can know. On DSTC2,
telling the references from the lists by NCE gained nothing, and a pretrained encoder no more.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from torch import Tensor

from repass.data import detection
from repass.data.arrays import Bools, Floats, Ints, group_argmax, group_softmax, take_groups
from repass.data.files import first_lines, read_text
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import repaired
from repass.data.reading import read_listing
from repass.errors import RepassError
from repass.models.neural.corpus import Corpus, hold_out, number_sentences
from repass.models.neural.lstm import batch_by_length
from repass.models.neural.settings import Options
from repass.models.vocabulary import Vocabulary
from repass.models.whole_sentence.network import SentenceNetwork
from repass.models.whole_sentence.settings import SentenceSettings
from repass.plugins.options import make

_FARTHEST = 10  # median gaps below the top score; some decoders write -5e9 for "impossible"
_SHARPEST = 10.0  # nats for a median gap


@dataclass(frozen=True, eq=False)
class Lists:
    """List i is rows `offsets[i]:offsets[i + 1]`. The corpus has each distinct text once."""

    corpus: Corpus
    offsets: Ints
    words: int  # in the first hypotheses
    held: Bools  # for each list
    sentences: Ints  # for each row, its place in the corpus
    best: Bools  # for each row, whether no other of its list is better
    log_noise: Floats  # for each row, ln p_n up to a constant


def is_lists(path: Path) -> bool:
    """Whether the file is JSON Lines of N-best lists. A pipe cannot be looked into."""
    lines = first_lines(read_text(path)) if path.is_file() else []
    return bool(lines and detection.named("jsonl").format.recognizes(lines))


def read_lists(path: Path, ref: Path | None, options: Options) -> Lists:
    """Keep the lists in which some hypothesis has fewer word errors than another."""
    listing = read_listing(path, references=[ref] if ref else [])
    if listing.references is None:
        cause = "noise 'lists' needs N-best lists with references."
        raise RepassError(f"{cause} Give lists as the text, and --ref unless they hold them.", path)
    nbest, wer = listing.nbest.in_words(), make("metric", "wer")
    best = _below_top(wer.gain(wer.counts(nbest, listing.references)), nbest.offsets) == 0
    useful = ~np.logical_and.reduceat(best, nbest.offsets[:-1])
    if useful.sum() < 2:
        cause = "fewer than two lists have one hypothesis that is better than another."
        raise RepassError(f"{cause} Give more or deeper lists, and check the references.", path)
    rows, offsets = take_groups(nbest.offsets, np.flatnonzero(useful))
    numbers: dict[str, int] = {}
    sentences = np.array([numbers.setdefault(nbest.texts[row], len(numbers)) for row in rows])
    tokens = number_sentences(list(numbers))
    # The output is no probability, so unknown words have none to share.
    vocabulary = Vocabulary(Vocabulary.build(tokens, options.vocabulary, options.min_count).words)
    form = replace(nbest.form, language=options.language)
    none_held = np.zeros(len(tokens), bool)
    corpus = Corpus(vocabulary.encode(tokens), tokens.offsets, none_held, vocabulary, form)
    words = int(tokens.lengths[sentences[offsets[:-1]]].sum())
    held = hold_out(range(len(offsets) - 1), words, options.seed, path)
    log_noise = log_posteriors(nbest, best)[rows]
    return Lists(corpus, offsets, words, held, sentences, best[rows], log_noise)


def log_posteriors(nbest: NBest, best: Bools) -> Floats:
    """The scores, scaled to make the best rows likeliest, since decoders' units differ.

    Lists without scores go by rank.
    """
    offsets = nbest.offsets
    scores = repaired(nbest.features.get(SCORE, np.zeros(len(best))), offsets)
    gaps = _below_top(scores, offsets)
    gaps = gaps if gaps.any() else np.log1p(nbest.ranks)
    gaps = np.minimum(gaps / np.median(gaps[gaps > 0]), _FARTHEST)

    def loss(scale: float) -> float:
        posterior = group_softmax(-scale * gaps, offsets)
        return float(-np.log(np.add.reduceat(posterior * best, offsets[:-1])).sum())

    return np.asarray(-minimize_scalar(loss, bounds=(0, _SHARPEST)).x * gaps)


def _below_top(values: Floats, offsets: Ints) -> Floats:
    return np.asarray(values[group_argmax(values, offsets)].repeat(np.diff(offsets)) - values)


@dataclass(frozen=True, eq=False)
class ListContrast:
    """The objective. A batch is the numbers of some lists."""

    lists: Lists
    settings: SentenceSettings
    perplexity: bool = False

    def start(self) -> SentenceNetwork:
        return SentenceNetwork(len(self.lists.corpus.vocabulary), self.settings)

    def data(self) -> Sequence[NDArray[Any]]:
        own, corpus = self.lists, self.lists.corpus
        return corpus.ids, corpus.offsets, own.offsets, own.sentences, own.best, own.log_noise

    def epoch(self, rng: np.random.Generator) -> Sequence[Ints]:
        return self._batches(np.flatnonzero(~self.lists.held), rng)

    def held_out(self) -> Sequence[Ints]:
        return self._batches(np.flatnonzero(self.lists.held), None)

    def _batches(self, chosen: Ints, rng: np.random.Generator | None) -> Sequence[Ints]:
        lengths = np.diff(self.lists.corpus.offsets)[self.lists.sentences] + 2
        costs = np.add.reduceat(lengths, self.lists.offsets[:-1])[chosen]
        return [chosen[group] for group in batch_by_length(costs, self.settings.batch, rng)]

    def loss(self, network: SentenceNetwork, batch: Ints) -> tuple[Tensor, float]:
        lists = self.lists
        rows, offsets = take_groups(lists.offsets, batch)
        # A line of each matrix is a list, filled out with its last row.
        places = offsets[:-1, None] + np.arange(np.diff(offsets).max())
        real = places < offsets[1:, None]
        rows = rows[np.minimum(places, offsets[1:, None] - 1)]
        distinct, inverse = np.unique(lists.sentences[rows], return_inverse=True)
        positions, bounds = take_groups(lists.corpus.offsets, distinct)
        scores: Tensor = network(lists.corpus.ids[positions], bounds)[inverse.reshape(rows.shape)]

        def log_mass(among: Bools) -> Tensor:
            log_noise = torch.from_numpy(np.where(among, lists.log_noise[rows], -np.inf))
            return (scores + log_noise.to(scores)).logsumexp(1)

        return (log_mass(real) - log_mass(real & lists.best[rows])).sum(), len(batch)
