"""A pass that decodes: each segment's text or recording becomes a list of hypotheses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from repass.data.checksums import sha256_of
from repass.data.nbest import SCORE, NBest
from repass.data.weights import Weights, write_weights
from repass.decoders.apply import CheckedDecoder
from repass.decoders.segments import BLANK, arrange
from repass.errors import RepassError, log
from repass.passes.base import Data, Dev, Fit, Fitted, Pass, Sets, by_system, stem_of
from repass.passes.component import Component, Resolver
from repass.passes.runtime import Runtime
from repass.passes.tasks import ListTask
from repass.plugins.find import find
from repass.plugins.options import parameters

ROUNDS = 10


@dataclass(frozen=True)
class DecodingLines(ListTask):
    """Its list has one row a segment: the text to decode, or the path of the recording."""

    verb = "Decoding"

    weights: Mapping[str, float] = field(default_factory=dict)
    audio: bool = False
    reads: Sequence[Path] | None = None

    @staticmethod
    def build(component: Component) -> CheckedDecoder:
        return CheckedDecoder(component.make(), component.use)

    def run(self, built: CheckedDecoder, nbest: NBest) -> NBest:
        return built.decode(dict(zip(nbest.ids, nbest.texts, strict=True)), self.weights)

    def settings(self, nbest: NBest) -> object:
        # Tuning gives the same weights back in another order, and with zeros added.
        steering = sorted((name, float(w)) for name, w in self.weights.items() if w)
        recordings = list(map(Path, nbest.texts)) if self.audio and self.unit == "list" else None
        return bool(self.weights), steering, recordings

    def files(self) -> Sequence[Path] | None:
        return self.reads

    def keys(self, nbest: NBest) -> Iterable[str]:
        lines = [sha256_of(Path(line)) for line in nbest.texts] if self.audio else nbest.texts
        sees_ids = not self.component.built_in or (self.audio and self.component.use == "command")
        return map(repr, zip(nbest.ids, lines, strict=True)) if sees_ids else lines


def built_decoder(component: Component, runtime: Runtime) -> CheckedDecoder:
    """Building one is cheap, since its model loads at the first `decode`."""
    return runtime.ask(DecodingLines, component, lambda built: built)  # type: ignore[no-any-return]


def _task(component: Component, decoder: CheckedDecoder, weights: Weights) -> DecodingLines:
    """An uncached command gets all the lines in one call, since it may use their context."""
    task = DecodingLines(component, "list", None, dict(weights), decoder.audio, decoder.files())
    never_reused = component.use == "command" and component.depends is None and not decoder.piece
    if decoder.needs.whole_list or never_reused:
        return task
    return replace(task, unit="segment", piece=decoder.piece or (None if component.built_in else 1))


@dataclass(frozen=True, kw_only=True)
class FittedDecoding(Fitted):
    kind, task = "decoder", DecodingLines

    def transform_one(self, nbest: NBest, runtime: Runtime) -> NBest:
        """Decode each segment's first choice, or its recording. Blank ones stay blank."""
        assert self.component is not None
        decoder = built_decoder(self.component, runtime)
        lines = decoder.inputs(nbest)
        filled = [at for at, line in enumerate(lines) if line.strip()]
        task = _task(self.component, decoder, self.weights[runtime.system])
        given = NBest(nbest.ids, np.arange(len(nbest) + 1), lines).take(filled) if filled else None
        place = {at: number for number, at in enumerate(filled)}
        parts = [runtime.map(task, given)] if given else []
        decoded = arrange(parts, [place.get(at, BLANK) for at in range(len(lines))])
        source = None if decoder.audio else lines
        return replace(decoded, ids=nbest.ids, source=source, context=nbest.context)

    def write_weights(self, stem: Path, runtime: Runtime) -> None:
        assert self.component is not None
        for system, weights in self.weights.items():
            if weights:
                write_weights(weights, f"{stem_of(stem, system)}.json")
                built_decoder(self.component, runtime).export(weights, stem_of(stem, system))


@dataclass(frozen=True, kw_only=True)
class Decoding(Pass):
    fitted, offers = FittedDecoding, "decode"

    def with_options(self, options: dict[str, Any], resolver: Resolver) -> Self:
        if self.features or (self.tune and self.tune.folds):
            raise RepassError("a decoder has no features or folds. Give them to a `rescore` pass.")
        if "seed" in parameters(find(self.kind, self.use, resolver.locate)):
            options.setdefault("seed", resolver.seed)
        return replace(self, components=[self._component(options, resolver)])

    def check(self, data: Data, runtime: Runtime) -> Sets:
        decoder = built_decoder(runtime.trained(self.components[0]), runtime)
        decoder.start(self.weights, tuning=bool(self.tune))  # refuses weights that it does not have

        def placeholder(nbest: NBest) -> NBest:
            decoder.inputs(nbest)  # refuses text for a recogniser, and audio for the others
            source = None if decoder.audio else [""] * len(nbest)
            return replace(nbest, features={SCORE: np.zeros(len(nbest.texts))}, source=source)

        return self._stand_ins(data, placeholder)

    def fit(self, data: Data, runtime: Runtime) -> Fit:
        component = runtime.trained(self.components[0])
        decoder = built_decoder(component, runtime)
        component = replace(component, whole_list=decoder.needs.whole_list)
        fitted = FittedDecoding(use=self.use, only=self.only, component=component)
        start = decoder.start(self.weights, tuning=bool(self.tune))
        weights, records = {}, {}
        for system in self.systems(data):
            own = start
            if self.tune:
                view, nbest = runtime.at(self.tune.on, system), data.sets[self.tune.on][system]
                own = self._tuned(fitted, nbest, start, data.dev(system), view)
            weights[system] = own
            tuning = dict(own.record) if self.tune else None
            records[system] = {"weights": dict(own), "tuning": tuning}
        return Fit(replace(fitted, weights=weights), {"decoder": True} | by_system(records))

    def _tuned(
        self, fitted: FittedDecoding, nbest: NBest, start: Weights, dev: Dev, runtime: Runtime
    ) -> Weights:
        """A killed run repeats the optimiser's steps, and so finds each round's list cached."""
        from repass.tuning.search import tune_search

        assert self.tune is not None and fitted.component is not None
        rounds = ROUNDS if self.tune.rounds is None else self.tune.rounds
        dev_set, scores = dev.dev_set, list[float]()

        def search(weights: Mapping[str, float]) -> NBest:
            trial = replace(fitted, weights={runtime.system: Weights(dict(weights))})
            scores.append(dev_set.score(decoded := trial.transform_one(nbest, runtime)))
            log.info("Run %d: %s %.2f", len(scores), dev_set.metric.name.upper(), scores[-1])
            return decoded

        def tune() -> Weights:
            log.info("Tuning %s on %s", self.use, runtime.where)
            return tune_search(search, start, dev_set, rounds, allow_worse=True)

        decoder = built_decoder(fitted.component, runtime)
        files = [*(decoder.files() or ()), *map(Path, decoder.inputs(nbest) * decoder.audio)]
        key, using = (nbest, files, start, rounds, dev.key), [fitted.component, *dev.components]
        weights = runtime.once("tuning", key, tune, using)
        return replace(weights, record={**weights.record, "dev": dev.file})
