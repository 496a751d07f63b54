"""A CTC recogniser, such as wav2vec 2.0 or HuBERT."""

from functools import cached_property

from repass.decoders.audio import Wave
from repass.decoders.ctc_beam import BLANK, SPACE, prefix_search
from repass.decoders.pretrained import Hypothesis
from repass.decoders.recognizer import Recognizer
from repass.errors import RepassError


class Ctc(Recognizer):
    """Prefix beam search with no language model. `score` is the text's log probability.

    `model` is a name on the Hugging Face hub, or a folder.
    """

    kind = "ctc"
    by_token = False

    def __init__(self, model: str, *, nbest: int = 16, beam: int | None = None) -> None:
        super().__init__(model, nbest, 4 * nbest if beam is None else beam)

    def _hear(self, wave: Wave) -> list[Hypothesis]:
        logits = self._model.network(**self._inputs(wave)).logits[0].cpu().double()
        if not logits.isfinite().all():
            raise RepassError("gave scores that are not finite. Is it damaged?", self._name)
        texts = prefix_search(logits.log_softmax(-1).numpy(), self._symbols, self._beam)
        return [Hypothesis(text, logprob) for text, logprob in texts.items()]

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
