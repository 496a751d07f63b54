"""Decode speech into N-best lists with a pretrained wav2vec 2.0 model."""

import numpy as np
import torch
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

from repass.data.lattice.frames import BLANK, SPACE, Frames
from repass.search.ctc import search_frames

MODEL = "facebook/wav2vec2-base-960h"
SAMPLE_RATE = 16_000
LIST_SIZE = 16
BEAM_WIDTH = 64
THRESHOLD = 30.0


def _symbol(token: str) -> str:
    """Return the text that a token spells; special tokens such as <pad> spell nothing."""
    if token.startswith("<"):
        return BLANK
    return SPACE if token == "|" else token.lower()


class Recogniser:
    """The acoustic model and its beam search, on one CPU thread."""

    def __init__(self) -> None:
        """Load the model, downloading it on first use."""
        torch.set_num_threads(1)
        self._processor = Wav2Vec2Processor.from_pretrained(MODEL)
        self._model = Wav2Vec2ForCTC.from_pretrained(MODEL).eval()
        ids = list(range(self._model.config.vocab_size))
        self._symbols = [_symbol(t) for t in self._processor.tokenizer.convert_ids_to_tokens(ids)]

    def decode(self, audio: np.ndarray) -> list[tuple[str, float]]:
        """Return (text, log probability) pairs for mono audio at `SAMPLE_RATE`, best first."""
        inputs = self._processor(audio=audio, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        with torch.inference_mode():
            logits = self._model(inputs.input_values).logits[0]
        frames = Frames(logits.double().log_softmax(dim=-1).numpy(), self._symbols)
        (found,) = search_frames([frames], [], 1.0, BEAM_WIDTH, THRESHOLD, LIST_SIZE)
        return [(each.text, each.logprob) for each in found]
