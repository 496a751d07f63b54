"""Running any decoder on a list: what it is given, and checking what it gives back."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from repass.data.files import read_text, split_lines
from repass.data.form import unescape
from repass.data.moses_weights import parse_moses_weights
from repass.data.nbest import NBest
from repass.data.ranking import best_texts
from repass.data.weights import Weights, parse_weights
from repass.decoders.base import AUDIO, Decoder
from repass.decoders.segments import BLANK, arrange
from repass.errors import RepassError
from repass.plugins.find import guard
from repass.plugins.options import Plugin, rooted
from repass.progress import progress

Inputs = Mapping[str, str]
Remember = Callable[[Inputs, Callable[[], NBest]], NBest]


class Decoding:
    """A decoder, with defaults for whatever it leaves out of the protocol."""

    def __init__(self, plugin: Plugin, name: str, root: Path = Path()) -> None:
        if not hasattr(plugin.factory, "decode"):
            raise RepassError(f"'{name}' needs a method `decode(self, inputs, weights)`.")
        self.name = name
        self._decoder: Decoder = plugin.make(**rooted(plugin, root))
        self.audio: bool = getattr(self._decoder, "audio", False)

    def files(self) -> list[Path]:
        return list(getattr(self._decoder, "files", list)())

    def start(self, given: Path | Mapping[str, float] | None, tuning: bool = False) -> Weights:
        """The weights to decode with, or to tune from. None at all leaves the decoder its own."""
        if not getattr(self._decoder, "weighted", False):
            if given is not None or tuning:
                cause = f"'{self.name}' takes no weights, so it has none to set or tune."
                raise RepassError(f"{cause} Weigh its columns in a `rescore` pass.")
            return Weights({})
        weights = _read_weights(given) if isinstance(given, Path) else Weights(given or {})
        if not hasattr(self._decoder, "start"):
            if not weights:
                raise RepassError(f"'{self.name}' has no weights of its own. Give it `weights`.")
        elif weights or tuning:
            weights = Weights(dict(self._decoder.start(weights)))
        return weights

    def export(self, weights: Weights, stem: Path) -> None:
        if hasattr(self._decoder, "export"):
            self._decoder.export(weights, stem)

    def check(self, nbest: NBest) -> None:
        recorded = nbest.context and all(AUDIO in context for context in nbest.context)
        if self.audio and not recorded:
            raise RepassError(f"'{self.name}' reads recordings. Give every set `audio`.")
        if not self.audio and recorded and not (nbest.features or any(nbest.texts)):
            raise RepassError(f"'{self.name}' reads text, not audio. Run a recogniser first.")

    def recordings(self, nbest: NBest) -> list[Path]:
        return [Path(str(each[AUDIO])) for each in nbest.context or ()] if self.audio else []

    def run(self, nbest: NBest, weights: Weights, remember: Remember | None = None) -> NBest:
        """Decode each segment's first choice, or its recording. Blank ones stay blank."""
        self.check(nbest)
        lines = list(map(str, self.recordings(nbest))) if self.audio else best_texts(nbest)
        filled = [at for at, line in enumerate(lines) if line.strip()]
        size = getattr(self._decoder, "piece", len(lines))
        parts = []
        total = len(filled) if size < len(lines) else None  # one call shows no progress
        with progress(f"Decoding with {self.name}", total) as bar:
            for first in range(0, len(filled), size):
                inputs = {nbest.ids[at]: lines[at] for at in filled[first : first + size]}

                def make(inputs: Inputs = inputs) -> NBest:
                    return self._decode(inputs, weights)

                parts.append(remember(inputs, make) if remember else make())
                bar.advance(len(inputs))
        place = {at: number for number, at in enumerate(filled)}
        decoded = arrange(parts, [place.get(at, BLANK) for at in range(len(lines))])
        source = None if self.audio else lines
        return replace(decoded, ids=nbest.ids, source=source, context=nbest.context)

    def _decode(self, inputs: Inputs, weights: Weights) -> NBest:
        with guard(type(self._decoder), f"decoding with '{self.name}'"):
            nbest = self._decoder.decode(inputs, weights)
        if not isinstance(nbest, NBest) or len(nbest) != len(inputs):
            found = f"{len(nbest)}" if isinstance(nbest, NBest) else type(nbest).__name__
            cause = f"'{self.name}' must give an NBest of {len(inputs)} segments"
            raise RepassError(f"{cause}, but gave {found}.")
        if nbest.form.escaped:
            return replace(nbest, texts=list(map(unescape, nbest.texts)))
        return nbest


def _read_weights(path: Path) -> Weights:
    """There is no list yet to match them with: that is left to the decoder."""
    text = read_text(path)
    if text.lstrip().startswith("{"):
        weights = parse_weights(text, path)
    else:
        weights = Weights(parse_moses_weights(split_lines(text), path, []))
    if not weights or not all(map(math.isfinite, weights.values())):
        raise RepassError("expected weights, each a finite number.", path)
    return weights
