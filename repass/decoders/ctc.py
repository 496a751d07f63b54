"""A CTC recogniser, such as wav2vec 2.0 or HuBERT."""

import math
from functools import cached_property
from typing import Any

from repass.decoders.audio import Wave
from repass.decoders.ctc_beam import BLANK, SPACE, prefix_search, timed_symbols
from repass.decoders.pretrained import Hypothesis
from repass.decoders.recognizer import Recognizer
from repass.decoders.timed_words import words_of
from repass.errors import RepassError


class Ctc(Recognizer):
    """Prefix beam search with no language model. `score` is the text's log probability.

    `model` is a name on the Hugging Face hub, or a folder. With `vad`, only the stretches with
    speech are decoded.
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
    ) -> None:
        super().__init__(model, revision, nbest, 4 * nbest if beam is None else beam, vad)

    def _hear(self, wave: Wave, memory: dict[str, Any]) -> list[Hypothesis]:
        logits = self._model.network(**self._inputs(wave)).logits[0].cpu().double()
        if not logits.isfinite().all():
            raise RepassError("gave scores that are not finite. Is it damaged?", self._name)
        frames, found = logits.log_softmax(-1).numpy(), []
        texts = prefix_search(frames, self._symbols, self._beam)
        for text, (logprob, spelling) in list(texts.items())[: self._nbest]:
            symbols = timed_symbols(frames, self._symbols, spelling, len(wave) / self._rate)
            found.append(Hypothesis(text, logprob, words=words_of(symbols, math.prod)))
        return found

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
