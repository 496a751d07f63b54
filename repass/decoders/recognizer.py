"""From recordings of any length to lists, for a model that takes one short piece at a time."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from repass.data.language import Language
from repass.data.nbest import NBest
from repass.data.references import Span
from repass.decoders.audio import Wave, opened, read_audio
from repass.decoders.pretrained import Hypothesis, PretrainedDecoder, as_nbest, require_extra
from repass.decoders.timed_words import placed, word_details
from repass.decoders.voice_activity import RATE, find_speech, joined, pieces, quietest
from repass.errors import log
from repass.models.hardware import Precision
from repass.models.pretrained.hub import quiet
from repass.progress import progress
from repass.terms.files import terms_of_recording
from repass.terms.phrases import phrases_of

if TYPE_CHECKING:
    from repass.models.pretrained.loading import Pretrained

_SHORTEST = 0.05  # seconds; less holds no word, and is less than some models can take
_SHORTEST_TO_CUT = 4  # seconds; no speech fills a model's limit of tokens in less
_PAUSE_IN_WORD = 0.25  # seconds; no word has a longer one


class Recognizer(PretrainedDecoder, ABC):
    """A speech recogniser, which decodes a recording piece by piece.

    Args:
        vad: Decode only the stretches with speech.
        terms: A term list to favour, or a folder with an ID.txt for each recording.
    """

    audio = True
    piece = 1  # so that a failure loses one recording
    kind: ClassVar[Literal["whisper", "ctc"]]
    by_token: ClassVar[bool]  # whether the score is the mean log probability of a token
    _precision: Precision = "float32"

    def __init__(
        self,
        model: str,
        revision: str | None,
        nbest: int,
        beam: int,
        vad: bool,
        terms: Path | None = None,
    ) -> None:
        super().__init__(model, revision, nbest, beam)
        require_extra("speech", self.kind, "av", "silero_vad")
        self._vad, self._terms = vad, terms

    @abstractmethod
    def _decode_piece(self, wave: Wave, memory: dict[str, Any]) -> list[Hypothesis]:
        """One piece's hypotheses. `memory` lasts for a recording, whose longest piece is first.
        It starts with the recording's phrases under `terms`."""

    def decode(self, inputs: Mapping[str, str], weights: Mapping[str, float]) -> NBest:
        for path in inputs.values():
            with opened(Path(path)):  # before the model is fetched
                pass
        lists = [self._transcribe(Path(path), self._phrases(name)) for name, path in inputs.items()]
        rows = [row for own in lists for row in own]
        details = [word_details(row.words) | {"pieces": list(row.pieces)} for row in rows]
        columns = ["logprob", "tokens"] if self.by_token else ["logprob"] * bool(self._terms)
        return replace(as_nbest(lists, columns), details=details)

    def _phrases(self, name: str) -> list[str]:
        return phrases_of(terms_of_recording(self._terms, name)) if self._terms else []

    def _transcribe(self, path: Path, terms: list[str]) -> list[Hypothesis]:
        wave = read_audio(path, self._rate)
        speech = [(0.0, len(wave) / self._rate)]
        if self._vad:
            speech = find_speech(wave if self._rate == RATE else read_audio(path, RATE))
            if not speech:
                log.warning("%s: found no speech. To decode it anyway, set vad=false.", path)
        spans = sorted(pieces(wave, self._rate, speech), key=lambda span: span[0] - span[1])
        decoded, memory = dict[Span, list[Hypothesis]](), dict[str, Any](terms=terms)
        with progress(path.name, sum(end - start for start, end in spans)) as bar:
            for span in spans:
                decoded.update(self._decode_span(wave, span, memory, path))
                bar.advance(span[1] - span[0])
        speech = joined(speech, _PAUSE_IN_WORD)
        lists = (_in_recording(decoded[span], span, speech) for span in sorted(decoded))
        return reduce(self._followed, lists, [Hypothesis("", 0.0)])

    def _decode_span(
        self, wave: Wave, span: Span, memory: dict[str, Any], path: Path
    ) -> Iterator[tuple[Span, list[Hypothesis]]]:
        """A piece with more tokens than the model may write is cut in two, and decoded again."""
        import torch

        start, end = span
        own = wave[round(start * self._rate) : round(end * self._rate)]
        if end - start < _SHORTEST or not own.any():
            return
        with quiet(), torch.inference_mode():
            found = self._decode_piece(own, memory)
        ended = [each for each in found if each.ended]
        if len(ended) < len(found) and end - start >= _SHORTEST_TO_CUT:
            cut = quietest(wave, self._rate, (2 * start + end) / 3, (start + 2 * end) / 3)
            for half in (start, cut), (cut, end):
                yield from self._decode_span(wave, half, memory, path)
            return
        if not ended:
            message = "%s: at %.1f to %.1f s the model loops to its limit of tokens. Check there."
            log.warning(message, path, start, end)
        yield span, self._best(ended or found)

    def _followed(self, texts: list[Hypothesis], ends: list[Hypothesis]) -> list[Hypothesis]:
        """The best ways to follow a text so far with one of the next piece's."""
        return self._best(
            Hypothesis(
                _joined_texts(a, b),
                a.logprob + b.logprob,
                a.tokens + b.tokens,
                a.words + b.words,
                a.pieces + b.pieces,
                reward=a.reward + b.reward,
            )
            for a in texts
            for b in ends
        )

    def _inputs(self, wave: Wave) -> Any:
        inputs = self._extractor(wave, sampling_rate=self._rate, return_tensors="pt")
        return inputs.to(self._model.network.device)

    @property
    def _rate(self) -> int:
        return int(self._extractor.sampling_rate)

    @cached_property
    def _model(self) -> "Pretrained":
        from repass.models.pretrained.loading import load

        (model := load(self._name, self.kind, None, None)).speed_up(self._precision)
        return model

    @cached_property
    def _extractor(self) -> Any:
        from repass.models.pretrained.loading import load_extractor

        return load_extractor(self._model.name)  # loading the model says better what is wrong


def _joined_texts(first: Hypothesis, second: Hypothesis) -> str:
    """Each side of a cut is written as if it stood alone. If only one side shows the end of a
    sentence, by its full stop or by its capital, the sentence goes on."""
    left, right, language = first.text, second.text, Language()
    if left and right and first.pieces[-1]["end"] == second.pieces[0]["start"]:
        word = right.partition(" ")[0].rstrip(",")
        if right[0].islower() and re.search(r" \w*[^\W\d]{4}\.$", left[-50:]):  # not "etc."
            left = left[:-1]
        elif (left[-1].isalnum() or left[-1] == ",") and word.istitle() and word != "I":
            is_common = f" {language.lower(word)} " in f"{left} {right}"  # and so not a name
            right = language.lower(right[0]) + right[1:] if is_common else right
    return language.join([left, right])


def _in_recording(found: list[Hypothesis], span: Span, speech: Sequence[Span]) -> list[Hypothesis]:
    start, end = span
    near = [own for own in speech if own[0] < end and own[1] > start]
    times = {"start": round(start, 2), "end": round(end, 2)}
    return [
        each._replace(
            words=placed(each.words, start, near),
            pieces=(times | dict(*each.pieces),),
        )
        for each in found
    ]
