"""OpenAI's Whisper, and models fine-tuned from it."""

from typing import Any, Literal

from repass.decoders.audio import Wave
from repass.decoders.pretrained import Hypothesis
from repass.decoders.recognizer import Recognizer
from repass.errors import RepassError, suggest

_MOST_TOKENS = 224  # for 30 seconds, as in OpenAI's own decoder


class Whisper(Recognizer):
    """Beam search. `score` is `logprob` divided by `tokens`, the end token included.

    `model` is a name on the Hugging Face hub, or a folder. `language` is a code such as en;
    without it, that of each piece of audio is detected.
    """

    kind = "whisper"
    by_token = True

    def __init__(
        self,
        model: str,
        *,
        nbest: int = 10,
        beam: int | None = None,
        language: str | None = None,
        task: Literal["transcribe", "translate"] = "transcribe",
    ) -> None:
        super().__init__(model, nbest, nbest if beam is None else beam)
        self._language, self._task = language, task

    def _hear(self, wave: Wave) -> list[Hypothesis]:
        from repass.decoders.generation import forced_scores, generate

        model = self._model
        states = model.network.get_encoder()(self._inputs(wave).input_features)[0]
        start = self._prompt(states)
        # A scrap of noise sets off endless repetition, so the limit follows the audio's length.
        seconds = len(wave) / self._extractor.sampling_rate
        limit = min(_MOST_TOKENS, 16 + round(20 * seconds))
        [rows] = generate(model, states, None, start, limit, self._beam)
        texts = model.tokenizer.batch_decode(rows, skip_special_tokens=True)
        scores = forced_scores(model, states, start, rows)
        return [
            Hypothesis(" ".join(text.split()), score, len(row))
            for text, score, row in zip(texts, scores, rows, strict=True)
        ]

    def _prompt(self, states: Any) -> list[int]:
        model = self._model
        config = model.network.generation_config
        first, last = map(
            model.tokenizer.convert_tokens_to_ids, ("<|startoftranscript|>", "<|notimestamps|>")
        )
        if not getattr(config, "is_multilingual", model.network.config.vocab_size > 51864):
            if self._language not in (None, "en") or self._task != "transcribe":
                raise RepassError("only transcribes English. Use a multilingual one.", self._name)
            return [first, last]
        languages = self._languages()
        if self._language is None:
            output = model.network(
                encoder_outputs=(states,), decoder_input_ids=model.tensor([[first]])
            )
            known = list(languages.values())
            language = known[int(output.logits[0, 0, known].argmax())]
        elif (language := languages.get(self._language, -1)) < 0:
            cause = f"has no language '{self._language}'. {suggest(self._language, languages)}"
            raise RepassError(cause, self._name)
        return [first, language, model.tokenizer.convert_tokens_to_ids(f"<|{self._task}|>"), last]

    def _languages(self) -> dict[str, int]:
        """From the tokenizer, as the generation settings of fine-tuned models often lack them."""
        from transformers.models.whisper.tokenization_whisper import LANGUAGES

        added = self._model.tokenizer.get_added_vocab()
        return {code: added[f"<|{code}|>"] for code in LANGUAGES if f"<|{code}|>" in added}
