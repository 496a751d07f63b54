"""From recordings of any length to lists, for a model that hears one short piece at a time."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from repass.data.nbest import NBest
from repass.decoders.audio import Wave, opened, pieces, read_audio
from repass.decoders.pretrained import Hypothesis, PretrainedDecoder, as_nbest, require_extra

if TYPE_CHECKING:
    from repass.models.pretrained.loading import Pretrained

_SHORTEST = 0.05  # seconds; less holds no word, and is less than some models can take


class Recognizer(PretrainedDecoder, ABC):
    audio = True
    piece = 8
    kind: ClassVar[Literal["whisper", "ctc"]]
    by_token: ClassVar[bool]  # whether the score is the mean log probability of a token

    def __init__(self, model: str, nbest: int, beam: int) -> None:
        super().__init__(model, nbest, beam)
        require_extra("speech", self.kind, "soundfile")

    @abstractmethod
    def _hear(self, wave: Wave) -> list[Hypothesis]: ...

    def decode(self, inputs: Mapping[str, str], weights: Mapping[str, float]) -> NBest:
        for path in inputs.values():
            with opened(Path(path)):  # before the model is fetched
                pass
        return as_nbest([self._transcribe(Path(path)) for path in inputs.values()], self.by_token)

    def _transcribe(self, path: Path) -> list[Hypothesis]:
        """After each piece, the best ways to follow a text so far with one of the piece's."""
        import torch

        from repass.models.pretrained.hub import quiet

        rate = self._extractor.sampling_rate
        found = [Hypothesis("", 0.0, 0)]
        for wave in pieces(read_audio(path, rate), rate):
            if len(wave) >= _SHORTEST * rate and wave.any():
                with quiet(), torch.inference_mode():
                    heard = self._best(self._hear(wave))
                found = self._best(
                    Hypothesis(
                        f"{a.text} {b.text}".strip(), a.logprob + b.logprob, a.tokens + b.tokens
                    )
                    for a in found
                    for b in heard
                )
        return found

    def _inputs(self, wave: Wave) -> Any:
        rate = self._extractor.sampling_rate
        inputs = self._extractor(wave, sampling_rate=rate, return_tensors="pt")
        return inputs.to(self._model.network.device)

    @cached_property
    def _model(self) -> "Pretrained":
        from repass.models.pretrained.loading import load

        return load(self._name, self.kind, None, None)

    @cached_property
    def _extractor(self) -> Any:
        from repass.models.pretrained.loading import load_extractor

        return load_extractor(self._model.name)  # loading the model says better what is wrong
