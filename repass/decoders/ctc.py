"""A CTC recogniser, such as wav2vec 2.0 or HuBERT."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from repass.data.lattice.frames import BLANK, SPACE, Frames
from repass.data.nbest import NBest
from repass.data.references import Span
from repass.decoders.audio import Wave
from repass.decoders.ctc_times import timed_words
from repass.decoders.pretrained import Hypothesis
from repass.decoders.recognizer import Recognizer
from repass.errors import RepassError
from repass.features.term_steps import TermSteps
from repass.plugins.options import require
from repass.search.ctc import search_frames
from repass.search.steppers import Stepper

_THRESHOLD = 30.0  # wide, so that a list is full even where the model is sure


class Ctc(Recognizer):
    """Transcribes with a CTC model, such as wav2vec 2.0, by prefix beam search.

    Args:
        beam: The beam's width. By default, four times `nbest`.
        terms_weight: Added to `score` for each use of a term. `logprob` leaves it out.
        frames: Keep the model's output, for a `rescore` pass to search.
    """

    kind = "ctc"
    by_token = False

    def __init__(
        self,
        model: str,
        *,
        revision: str | None = None,
        nbest: int = 16,
        beam: int | None = None,
        vad: bool = True,
        terms: Path | None = None,
        terms_weight: float = 10.0,
        frames: bool = False,
    ) -> None:
        super().__init__(model, revision, nbest, 4 * nbest if beam is None else beam, vad, terms)
        require(
            not (terms and frames),
            "with frames, a later `rescore` pass does the search. Give it the feature terms:FILE, "
            "and leave `terms` out here.",
        )
        self._terms_weight, self._keeps_frames = terms_weight, frames
        self._frames: dict[Path, dict[float, Frames]] = {}  # by recording, and by start

    def decode(self, inputs: Mapping[str, str], weights: Mapping[str, float]) -> NBest:
        self._frames = {Path(path): {} for path in inputs.values()}
        nbest = super().decode(inputs, weights)
        if not self._keeps_frames:
            return nbest
        return replace(
            nbest, lattices=[self._joined(self._frames[Path(p)]) for p in inputs.values()]
        )

    def _joined(self, pieces: Mapping[float, Frames]) -> Frames | None:
        """On the recording's clock. What was not decoded is a space, so that no word spans it."""
        shift = getattr(self._model.network.config, "inputs_to_logits_ratio", 0) / self._rate
        gap = np.full(len(self._symbols), -np.inf)
        gap[self._symbols.index(SPACE if SPACE in self._symbols else BLANK)] = 0.0
        parts, length = [], 0
        for start, piece in sorted(pieces.items()):
            pause = max(round(start / shift) - length if shift else 0, 1)
            parts += [np.tile(gap, (pause, 1)), piece.logprobs]
            length += pause + len(piece.logprobs)
        return Frames(np.concatenate(parts), self._symbols, shift or None) if parts else None

    def _decode_span(
        self, wave: Wave, span: Span, memory: dict[str, Any], path: Path
    ) -> Iterator[tuple[Span, list[Hypothesis]]]:
        for found in super()._decode_span(wave, span, memory, path):
            if self._keeps_frames:
                self._frames[path][span[0]] = memory["frames"]
            yield found

    def _decode_piece(self, wave: Wave, memory: dict[str, Any]) -> list[Hypothesis]:
        logits = self._model.network(**self._inputs(wave)).logits[0].cpu().double()
        if not logits.isfinite().all():
            raise RepassError("gave scores that are not finite. Is it damaged?", self._name)
        frames = memory["frames"] = Frames(logits.log_softmax(-1).numpy(), self._symbols)
        weights, blank = {"terms": self._terms_weight}, NBest.from_lists([[""]])
        terms = TermSteps(memory["terms"], biasing=True)
        steppers = [Stepper(terms, "terms", weights, blank)] if memory["terms"] else []
        (found,) = search_frames([frames], steppers, 1.0, self._beam, _THRESHOLD, self._nbest)
        shift = len(wave) / self._rate / len(logits)
        return [
            Hypothesis(
                t.text, t.logprob, 0, timed_words(frames, t, shift), reward=t.total - t.logprob
            )
            for t in found
        ]

    @cached_property
    def _symbols(self) -> list[str]:
        """What each output spells. The blank, and such tokens as <unk>, spell nothing."""
        tokenizer, config = self._model.tokenizer, self._model.network.config
        silent = {*tokenizer.all_special_ids, config.pad_token_id}
        between = getattr(tokenizer, "word_delimiter_token", None)
        # A model of phones has no mark between words, and its symbols would run together.
        phones = "Phoneme" in type(tokenizer).__name__
        symbols = []
        for at, token in enumerate(tokenizer.convert_ids_to_tokens(range(config.vocab_size))):
            if between and token == between:
                symbols.append(SPACE)
            elif at in silent or not token:
                symbols.append(BLANK)
            else:
                symbols.append(SPACE + token if phones else token.replace("▁", SPACE))
        return symbols
