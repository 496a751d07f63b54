"""COMET's estimators (Rei et al. 2020), CometKiwi (Rei et al. 2022) and xCOMET (Guerreiro et al.
2024), from the checkpoints of the package unbabel-comet."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import torch
import yaml
from torch import Tensor, nn

from repass.errors import RepassError, some
from repass.learned.layers import POOLS, activation, read_checkpoint
from repass.learned.scorer import Input, JointScorer, Row, Scorer, VectorScorer, pair_marks
from repass.models.neural.products import ScoringLinear
from repass.models.pretrained.encoding import Tokens
from repass.models.pretrained.hub import HPARAMS, explained, resolve
from repass.models.pretrained.loading import Pretrained, load

_REGRESSION, _REFERENCELESS = "regression_metric", "referenceless_regression_metric"
_UNIFIED, _XCOMET = "unified_metric", "xcomet_metric"
_ENCODER = "encoder.model."
# By the number of inputs, the weights of their scores and of their tags.
_XCOMET_WEIGHTS = {1: ([0.78], [1.0]), 3: ([0.12, 0.33, 0.33], [0.1667, 0.3333, 0.5])}
_PAIRS = 2048  # that go through the estimator together

Settings = Mapping[str, Any]
State = Mapping[str, Tensor]


def open_comet(name: str, window: int | None, batch_tokens: int | None) -> Scorer:
    """The encoder's config.json and tokenizer are those in the folder, or else its base's."""
    folder = resolve(name)
    if not (folder / HPARAMS).is_file():
        raise RepassError(
            f"is no COMET model: it lacks {HPARAMS}. Try 'pair' or 'embedding'.", name
        )
    with explained(name, f"its {HPARAMS} cannot be used"):
        stated = yaml.load((folder / HPARAMS).read_bytes(), yaml.BaseLoader)  # strings alone
        kind = stated["class_identifier"]
    if kind not in (kinds := (_REGRESSION, _REFERENCELESS, _UNIFIED, _XCOMET)):
        raise RepassError(f"is COMET's {kind}, but only {some(kinds)} can be used.", name)
    checkpoint = read_checkpoint(_checkpoint_file(folder, name), name)
    try:
        # As in the package, the checkpoint's settings hold, with its defaults for older ones.
        joint = kind in (_UNIFIED, _XCOMET)
        settings = {
            "layer_transformation": "sparsemax" if joint else "softmax",
            "layer_norm": kind != _XCOMET,
            **checkpoint["hyper_parameters"],
        }
        if stated.get("layer_transformation") == "sparsemax_patch":
            settings["layer_transformation"] = "softmax"
        state, own = checkpoint["state_dict"], (folder / "config.json").is_file()
        base = words = folder if own else resolve(settings["pretrained_model"], weights=False)
        if settings["encoder_model"] == "MiniLM" and not own:
            words = resolve("FacebookAI/xlm-roberta-base", weights=False)
        weights = {k.removeprefix(_ENCODER): v for k, v in state.items() if k.startswith(_ENCODER)}
        model = load(
            name,
            "encoder",
            window,
            batch_tokens,
            config_in=base,
            tokenizer_in=words,
            weights=weights,
        )
        if joint:
            return (XComet if kind == _XCOMET else Unified)(model, settings, state)
        return Estimator(model, settings, state, kind == _REGRESSION)
    except KeyError as key:
        raise RepassError(f"its checkpoint lacks {key}. Is it COMET's?", name) from None


def _checkpoint_file(folder: Path, name: str) -> Path:
    files = sorted(folder.glob("checkpoints/*.ckpt"))
    files = [file for file in files if file.stem == "model"] or files
    if len(files) != 1:
        raise RepassError("needs checkpoints/model.ckpt, or just one .ckpt in that folder.", name)
    return files[0]


class LayerMix:
    """A text's states: those of one layer, or a learnt mixture of all."""

    def __init__(self, model: Pretrained, layer: int | str, settings: Settings, state: State):
        self._normed = False
        if layer != "mix":
            self._weights = {int(layer): 1.0}
            return
        layers = range(model.network.config.num_hidden_layers + 1)
        logits = torch.cat([state[f"layerwise_attention.scalar_parameters.{n}"] for n in layers])
        sparse = settings["layer_transformation"] == "sparsemax"
        weights = sparsemax(logits.float()) if sparse else logits.float().softmax(0)
        self._weights = dict(enumerate((weights * state["layerwise_attention.gamma"]).tolist()))
        self._normed = settings["layer_norm"]

    def __call__(self, layers: Sequence[Tensor], mask: Tensor, pool: str) -> Tensor:
        mixed = torch.zeros_like(layers[0])
        for at, weight in self._weights.items():
            states = layers[at]
            if self._normed and weight:  # over all of a text's tokens and units at once
                states = states - POOLS["mean"](states, mask).mean(1)[:, None, None]
                variance = POOLS["mean"](states**2, mask).mean(1)[:, None, None]
                states = states / (variance + 1e-12).sqrt()
            mixed.add_(states, alpha=weight)
        return POOLS[pool](mixed, mask)


def _layers(model: Pretrained, inputs: dict[str, Any]) -> tuple[Sequence[Tensor], Tensor]:
    outputs = model.network(**inputs, output_hidden_states=True)
    return outputs.hidden_states, inputs["attention_mask"]


def sparsemax(logits: Tensor) -> Tensor:
    """The nearest distribution (Martins and Astudillo 2016)."""
    ranks = torch.arange(1, len(logits) + 1)
    threshold = ((logits.sort(descending=True).values.cumsum(0) - 1) / ranks).max()
    return (logits - threshold).clamp(min=0)


def _feed_forward(model: Pretrained, settings: Settings, state: State) -> nn.Sequential:
    """In the checkpoint, each hidden layer is followed by an activation and by dropout."""
    names = [settings.get("activations", "Tanh")] * len(settings["hidden_sizes"])
    layers: list[nn.Module] = []
    for at, name in enumerate([*names, settings.get("final_activation") or "Identity"]):
        weight, bias = (state[f"estimator.ff.{3 * at}.{part}"] for part in ("weight", "bias"))
        layers += [ScoringLinear(weight, bias), activation(name.title(), model.name)]
    return nn.Sequential(*layers).to(model.network.device)


class Estimator(VectorScorer):
    always_source = True

    def __init__(self, model: Pretrained, settings: Settings, state: State, reference: bool):
        super().__init__(model)
        self.reference = "always" if reference else "never"
        self._pool = settings["pool"].replace("avg", "mean")
        if self._pool not in POOLS:
            raise RepassError(f"pools by '{self._pool}', not by avg, max or cls.", model.name)
        self._mix = LayerMix(model, settings["layer"], settings, state)
        self._head = _feed_forward(model, settings, state)
        if reference:  # the first layer, split by what each part of its input depends on
            first = cast(ScoringLinear, self._head[0])
            text, rival, *both = first.weight.chunk(6, dim=1)
            self._of_text = ScoringLinear(torch.cat([text, *both[2:]], 1), first.bias)
            self._of_rival = ScoringLinear(rival)
            self._of_pair = ScoringLinear(torch.cat(both[:2], 1))
            self._head = self._head[1:]  # type: ignore[assignment]

    def _forward(self, inputs: dict[str, Any]) -> Tensor:
        return self._mix(*_layers(self.model, inputs), self._pool)

    def _compare(self, source: Tensor | None, text: Tensor, reference: Tensor | None) -> Tensor:
        assert source is not None
        if reference is None:
            return self._finish(torch.cat([text, source, _contrast(text, source)], 1))
        own = self._of_text(torch.cat([text, _contrast(text, source)], 1))
        pair = self._of_pair(_contrast(text, reference))
        return self._finish(own + self._of_rival(reference) + pair)

    def _compare_all(self, source: Tensor | None, texts: Tensor) -> Tensor:
        """Only a third of the first layer depends on both texts, and alike in either order."""
        assert source is not None
        own = self._of_text(torch.cat([texts, _contrast(texts, source)], 1))
        rival, table = self._of_rival(texts), texts.new_empty(len(texts), len(texts))
        pairs = torch.triu_indices(len(texts), len(texts), device=texts.device)
        for one, other in pairs.split(_PAIRS // 2, dim=1):
            pair = self._of_pair(_contrast(texts[one], texts[other]))
            for row, column in ((one, other), (other, one)):
                table[row, column] = self._finish(own[row].add_(rival[column]).add_(pair))
        return table

    def _finish(self, values: Tensor) -> Tensor:
        scores: Tensor = self._head(values)[:, 0]
        return 100 * scores


def _contrast(one: Tensor, other: Tensor) -> Tensor:
    return torch.cat([one * other, (one - other).abs()], 1)


class Unified(JointScorer):
    """With a source and a reference, the mean of the scores against each and against both."""

    def __init__(self, model: Pretrained, settings: Settings, state: State) -> None:
        super().__init__(model)
        self.always_source = "src" in settings["input_segments"]
        if "ref" not in settings["input_segments"]:
            self.reference = "never"
        elif not self.always_source:
            self.reference = "always"
        self.token_types = settings["encoder_model"] == "BERT"
        self._mix = LayerMix(model, settings["sent_layer"], settings, state)
        self._head, self._marks = _feed_forward(model, settings, state), pair_marks(model)

    def _inputs(self, source: Tokens | None, text: Tokens, reference: Tokens | None) -> list[Input]:
        before, between, after = self._marks
        others = [other for other in (source, reference) if other is not None]
        inputs = [Input(self._marks, (text, other)) for other in others]
        if len(others) == 2:
            inputs.append(Input((before, between, between, after), (text, *others)))
        return inputs

    def _forward(self, inputs: dict[str, Any]) -> Tensor:
        scores: Tensor = self._head(self._mix(*_layers(self.model, inputs), "cls"))[:, 0]
        return 100 * scores


class XComet(Unified):
    """A weighted sum of the unified scores, and of an MQM score of the errors that it tags."""

    def __init__(self, model: Pretrained, settings: Settings, state: State) -> None:
        super().__init__(model, {**settings, "input_segments": ["mt", "src", "ref"]}, state)
        tagger = ScoringLinear(state["hidden2tag.weight"], state["hidden2tag.bias"])
        self._tagger, self._word_layer = tagger.to(model.network.device), settings["word_layer"]

    def _forward(self, inputs: dict[str, Any]) -> Tensor:
        """The score, and then the probabilities of the tags at each place of a window."""
        layers, mask = _layers(self.model, inputs)
        tags = self._tagger(layers[self._word_layer]).softmax(2)
        tags = nn.functional.pad(tags, (0, 0, 0, self.model.window - tags.shape[1]))
        return torch.cat([self._head(self._mix(layers, mask, "cls")), tags.flatten(1)], 1)

    def _score(self, rows: Sequence[Row]) -> Tensor:
        """A row's inputs share their windows, as their tags are averaged token by token."""
        tokens = self._tokens(text for row in rows for text in row)
        wholes = (self._inputs(tokens[s], tokens[t], tokens.get(r))[-1] for s, t, r in rows)
        own = [self._windows(whole) for whole in wholes]
        windows = [(*window.texts, None)[:3] for each in own for window in each]
        inputs = [each for t, s, r in windows for each in self._inputs(s, t or (), r)]
        outputs = self._run(inputs).cpu().unflatten(0, (len(windows), -1))
        of_scores, of_tags = map(torch.tensor, _XCOMET_WEIGHTS[outputs.shape[1]])
        tags = (of_tags @ outputs[..., 1:]).view(len(windows), self.model.window, -1).argmax(2)
        errors = [
            _span_errors(found[: len(text or ()) + 2])  # with the start and end tokens
            for found, (text, _, _) in zip(tags.tolist(), windows, strict=True)
        ]
        scores = outputs[..., 0].clamp(max=1) @ of_scores + 0.22 * (1 - torch.tensor(errors) / 25)
        return 100 * torch.stack([part.mean() for part in scores.split(list(map(len, own)))])


def _span_errors(tags: list[int]) -> int:
    """A span has its first token's severity. As in the package, one that never ends is dropped."""
    spans = [next(run) for _, run in groupby(tags, bool)]
    return min(25, sum((0, 1, 5, 10)[severity] for severity in spans[:-1]))
