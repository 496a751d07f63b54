"""Running any decoder on a list: what it is given, and checking what it gives back."""

import math
from collections.abc import Mapping
from pathlib import Path

from repass.data.files import read_text, split_lines
from repass.data.moses_weights import parse_moses_weights
from repass.data.nbest import NBest
from repass.data.ranking import best_texts
from repass.data.weights import Weights, parse_weights
from repass.decoders.base import AUDIO, Decoder
from repass.errors import RepassError
from repass.features.base import Needs
from repass.plugins.find import guard


class CheckedDecoder:
    """A decoder, with defaults for whatever it leaves out of the protocol."""

    def __init__(self, decoder: Decoder, name: str) -> None:
        if not hasattr(decoder, "decode"):
            raise RepassError(f"'{name}' needs a method `decode(self, inputs, weights)`.")
        self.name, self._decoder = name, decoder
        self.audio: bool = getattr(decoder, "audio", False)
        self.piece: int | None = getattr(decoder, "piece", None)
        self.needs: Needs = getattr(decoder, "needs", Needs())

    def files(self) -> list[Path] | None:
        listed = getattr(self._decoder, "files", None)
        return listed and [Path(file) for file in listed()]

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

    def inputs(self, nbest: NBest) -> list[str]:
        """Each segment's first choice, or the path of its recording."""
        recorded = nbest.context and all(AUDIO in context for context in nbest.context)
        if self.audio and not recorded:
            raise RepassError(f"'{self.name}' reads recordings. Give every set `audio`.")
        if not self.audio and recorded and not (nbest.features or any(nbest.texts)):
            raise RepassError(f"'{self.name}' reads text, not audio. Run a recogniser first.")
        return [str(c[AUDIO]) for c in nbest.context or ()] if self.audio else best_texts(nbest)

    def decode(self, inputs: Mapping[str, str], weights: Mapping[str, float]) -> NBest:
        with guard(type(self._decoder), f"decoding with '{self.name}'"):
            nbest = self._decoder.decode(inputs, weights)
        if not isinstance(nbest, NBest) or len(nbest) != len(inputs):
            found = f"{len(nbest)}" if isinstance(nbest, NBest) else type(nbest).__name__
            cause = f"'{self.name}' must give an NBest of {len(inputs)} segments"
            raise RepassError(f"{cause}, but gave {found}.")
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
