"""Training by noise-contrastive estimation (the paper's Equation 2)."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from repass.data.arrays import Ids, Ints, take_groups
from repass.errors import RepassError
from repass.models.modelfile import ModelFile, check_output, load_model
from repass.models.neural.corpus import Corpus, read_corpus
from repass.models.neural.lstm import batch_by_length
from repass.models.neural.settings import Options, with_shared_options
from repass.models.neural.training import Schedule, train_network
from repass.models.ngram.mapped import store_ngram
from repass.models.rnnlm import KIND as RNNLM
from repass.models.rnnlm import RnnlmModel
from repass.models.whole_sentence.lists import ListContrast, Lists, is_lists, read_lists
from repass.models.whole_sentence.model import KIND
from repass.models.whole_sentence.network import SentenceNetwork
from repass.models.whole_sentence.ngram import Ngram
from repass.models.whole_sentence.noise import EditNoise, SampledNoise
from repass.models.whole_sentence.settings import (
    BY_SIZE,
    PRESETS,
    Architecture,
    NoiseKind,
    Preset,
    Reference,
    SentenceSettings,
)

_LONGEST = 256  # words; longer lines are left out of training

Batch = tuple[Ints, int]  # true sentences, and the seed of their noise


def nce_loss(log_odds: Tensor, true: Tensor, samples: int) -> Tensor:
    """Minus Equation 2, given G = ln p_m - ln p_n of each sentence and whether it is true."""
    logits = log_odds - math.log(samples)
    return -functional.logsigmoid(torch.where(true, logits, -logits)).sum()


@dataclass(frozen=True, eq=False)
class NoiseContrast:
    """The objective: tell true sentences from noise that is made anew for every batch."""

    corpus: Corpus
    settings: SentenceSettings
    noise: EditNoise | SampledNoise
    reference: Ngram | None
    perplexity: bool = False

    def start(self) -> SentenceNetwork:
        network = SentenceNetwork(len(self.corpus.vocabulary), self.settings)
        if self.reference is None:
            rows = np.flatnonzero(~self.corpus.held)
            noise = self.noise.make(*self._take(rows[:: 1 + len(rows) // 300]), seed=0)
            scores = np.append(self.noise.model.score_ids(*noise), 0.0)  # all may be too long
            # About here, the pulls of the true sentences and of the noise balance.
            level = np.quantile(scores, 1 / (1 + self.settings.samples))
            network.start_near(float(level), float(scores.std()))
        return network

    def data(self) -> Sequence[NDArray[Any]]:
        return self.corpus.ids, self.corpus.offsets, self.corpus.held

    def epoch(self, rng: np.random.Generator) -> Sequence[Batch]:
        return self._batches(np.flatnonzero(~self.corpus.held), rng)

    def held_out(self) -> Sequence[Batch]:
        return self._batches(np.flatnonzero(self.corpus.held), np.random.default_rng(0))

    def _batches(self, rows: Ints, rng: np.random.Generator) -> Sequence[Batch]:
        costs = (np.diff(self.corpus.offsets)[rows] + 2) * (1 + self.settings.samples)
        groups = batch_by_length(costs, self.settings.batch, rng)
        return [(rows[group], int(rng.integers(2**63))) for group in groups]

    def _take(self, rows: Ints) -> tuple[Ids, Ints]:
        positions, offsets = take_groups(self.corpus.offsets, rows)
        return self.corpus.ids[positions], offsets

    def loss(self, network: SentenceNetwork, batch: Batch) -> tuple[Tensor, float]:
        rows, seed = batch
        ids, offsets = self._take(rows)
        noisy, bounds = self.noise.make(ids, offsets, seed)
        ids, offsets = np.concatenate([ids, noisy]), np.append(offsets, bounds[1:] + len(ids))
        known = np.zeros(len(offsets) - 1)  # ln p_reference - ln p_n: the rest of G
        if self.reference is not self.noise.model:
            known -= self.noise.model.score_ids(ids, offsets)
            known += self.reference.score_ids(ids, offsets) if self.reference else 0
        scores, samples = network(ids, offsets), self.settings.samples
        true = torch.arange(len(scores), device=scores.device) < len(rows)
        loss = nce_loss(scores + torch.from_numpy(known).to(scores), true, samples)
        return loss, len(rows) * (1 + samples)


@with_shared_options
def train_whole_sentence(
    text: Path,
    *,
    output: Path,
    preset: Preset | None = None,
    architecture: Architecture | None = None,
    noise: NoiseKind | None = None,
    noise_model: Path | None = None,
    ref: Path | None = None,
    samples: int | None = None,
    edits: int | None = None,
    order: int | None = None,
    reference: Reference | None = None,
    length_term: bool | None = None,
    **shared: Any,
) -> None:
    """Train a whole-sentence model, on plain text or on N-best lists with references.

    Args:
        preset: Fixed sizes, which other options override.
        architecture: The network; else `lstm`.
        noise: The false sentences; else `edits`, or `lists` for lists.
        noise_model: The `rnnlm` that draws `lstm` noise.
        ref: The references, unless the lists hold them.
        samples: False sentences for each true one; else 3 or 4.
        edits: The most edits in a sentence; else 3.
        order: Order of the noise's n-gram model; else 2.
        reference: What the network's output is added to; else `ngram`.
        length_term: Sum the states, not their mean; else true.
    """
    options = Options(**shared)
    check_output(output)
    network = {"architecture": architecture, "length_term": length_term}
    sampling = {"samples": samples, "edits": edits, "order": order, "reference": reference}
    if noise == "lists" or ref or is_lists(text):
        unused = sampling | {"noise": None if noise == "lists" else noise}
        for name, value in (unused | {"noise_model": noise_model}).items():
            if value is not None:
                cause = f"N-best lists are their own noise, so {name} does not apply."
                raise RepassError(f"{cause} Leave it out, or train on plain text.", text)
        _train_on_lists(read_lists(text, ref, options), preset, options, network, output)
        return
    noise = noise or ("lstm" if noise_model else None)
    if (noise == "lstm") != (noise_model is not None):
        cause = "noise 'lstm' and noise_model, a trained rnnlm to draw from, go together."
        raise RepassError(f"{cause} Give both or neither.")
    lstm = RnnlmModel(noise_model) if noise_model else None
    corpus = read_corpus(text, options, lstm.vocabulary if lstm else None, _LONGEST)
    settings = options.settings(
        preset and PRESETS[preset], BY_SIZE, len(corpus.ids), noise=noise, **network, **sampling
    )
    schedule = Schedule(settings.rate, settings.epochs, options.patience, seed=options.seed)
    ngram = Ngram.estimate(corpus, settings.order)
    kept = ngram if settings.reference == "ngram" else None
    objective = NoiseContrast(corpus, settings, _noise(corpus, settings, ngram, lstm), kept)
    header = corpus.header() | {"settings": asdict(settings)}
    # So that a checkpoint of other noise is not resumed.
    header["noise_model"] = load_model(noise_model, RNNLM).checksum() if noise_model else None
    model = ModelFile(KIND, header, {})
    if kept:
        model = model.carrying(store_ngram(kept.model))
    train_network(objective.start, objective, schedule, model, output)


def _train_on_lists(
    lists: Lists, preset: Preset | None, options: Options, network: dict[str, Any], output: Path
) -> None:
    settings = options.settings(preset and PRESETS[preset], BY_SIZE, lists.words, **network)
    settings = replace(settings, noise="lists", reference="none")
    schedule = Schedule(settings.rate, settings.epochs, options.patience, seed=options.seed)
    objective = ListContrast(lists, settings)
    model = ModelFile(KIND, lists.corpus.header() | {"settings": asdict(settings)}, {})
    train_network(objective.start, objective, schedule, model, output)


def _noise(
    corpus: Corpus, settings: SentenceSettings, ngram: Ngram, lstm: RnnlmModel | None
) -> EditNoise | SampledNoise:
    if settings.noise in ("edits", "substitutions"):
        return EditNoise(ngram, settings.samples, settings.edits, settings.noise == "substitutions")
    return SampledNoise(lstm or ngram, settings.samples, 2 * int(np.diff(corpus.offsets).max()))
