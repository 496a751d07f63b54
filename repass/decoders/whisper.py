"""OpenAI's Whisper, and models fine-tuned from it."""

import codecs
import zlib
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

from repass.decoders.audio import Wave
from repass.decoders.pretrained import Hypothesis
from repass.decoders.recognizer import Recognizer
from repass.decoders.timed_words import Timed, words_of
from repass.errors import RepassError, log, suggest
from repass.models.hardware import Precision

if TYPE_CHECKING:
    from repass.decoders.whisper_times import TokenTimes

_MOST_TOKENS = 224  # for a piece, as in OpenAI's own decoder
_TOKENS_A_SECOND = 52  # more than speech has in any script, so that a loop in a scrap ends soon
_OWN_LANGUAGE = 10  # seconds; a shorter piece says too little about its language


class Whisper(Recognizer):
    """Transcribes audio with Whisper, by beam search.

    `score` is `logprob` divided by `tokens`, the end token included.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        revision: A branch, tag or commit; by default the latest.
        nbest: The most hypotheses for a segment.
        beam: The beam's width; by default `nbest`.
        language: The speech's language code; by default detected.
        task: `translate` writes English.
        prompt: Text with the names and style to expect.
        terms: Names for the prompt: a file, or a folder of ID.txt.
        vad: Decode only the stretches with speech.
        precision: `bfloat16` is faster, but changes scores slightly.
    """

    kind = "whisper"
    by_token = True

    def __init__(
        self,
        model: str,
        *,
        revision: str | None = None,
        nbest: int = 10,
        beam: int | None = None,
        language: str | None = None,
        task: Literal["transcribe", "translate"] = "transcribe",
        prompt: str = "",
        terms: Path | None = None,
        vad: bool = True,
        precision: Precision = "float32",
    ) -> None:
        super().__init__(model, revision, nbest, nbest if beam is None else beam, vad, terms)
        self._precision = precision
        self._language, self._task, self._prompt = language, task, " ".join(prompt.split())

    def _decode_piece(self, wave: Wave, memory: dict[str, Any]) -> list[Hypothesis]:
        from repass.decoders.whisper_attention import attending_to

        network = self._model.network
        states = network.get_encoder()(self._inputs(wave).input_features)[0]
        with attending_to(network, states):
            return self._search(states, len(wave) / self._rate, memory)

    def _search(self, states: Any, seconds: float, memory: dict[str, Any]) -> list[Hypothesis]:
        from repass.decoders.generation import generate
        from repass.decoders.whisper_times import TokenTimes

        model = self._model
        first, last = self._id("startoftranscript"), self._id("notimestamps")
        opening = model.network(
            encoder_outputs=(states,), decoder_input_ids=model.tensor([[first]])
        )
        chances = opening.logits[0, 0].softmax(-1)
        if "prompt" not in memory:
            memory["prompt"] = self._prompt_ids(memory.get("terms", ()))
        task = [first, *self._settings(chances, seconds, memory), last]
        limit = min(_MOST_TOKENS, 16 + round(_TOKENS_A_SECOND * seconds))
        [rows] = generate(model, states, None, start := memory["prompt"] + task, limit, self._beam)
        if memory.get("terms") and all(row[-1] != self._id("endoftext") for row in rows):
            start = self._prompt_ids(()) + task  # the model may have gone on with the list
            [rows] = generate(model, states, None, start, limit, self._beam)
        times = TokenTimes(model.network, states, seconds)
        silence = float(chances[last - 1])  # its token's name differs among the models
        return [self._scored(states, start, row, times, silence) for row in rows]

    def _scored(
        self, states: Any, start: list[int], row: list[int], times: "TokenTimes", silence: float
    ) -> Hypothesis:
        model, own, end = self._model, slice(len(start) - 1, None), self._id("endoftext")
        with times.watching():
            given = model.tensor([start + row[:-1]])
            output = model.network(
                encoder_outputs=(states,), decoder_input_ids=given, use_cache=False
            )
        logprobs = output.logits[0, own].log_softmax(-1)[range(len(row)), row]
        starts = times.starts(own).tolist()
        decoder = codecs.getincrementaldecoder("utf-8")("ignore")
        texts = [decoder.decode(self._bytes(token)) if token < end else "" for token in row]
        tokens = list(map(Timed, texts, starts, starts[1:] + starts[-1:], logprobs.exp().tolist()))
        text, logprob = " ".join("".join(texts).split()), float(logprobs.sum())
        doubts = {
            "avg_logprob": logprob / len(row),
            "no_speech_prob": silence,
            "compression_ratio": len(text.encode()) / len(zlib.compress(text.encode())),
        }
        piece = {name: round(value, 3) for name, value in doubts.items()}
        words = words_of(tokens, fmean)  # the mean, as in OpenAI's own files
        return Hypothesis(text, logprob, len(row), words, (piece,), row[-1] == end)

    def _settings(self, chances: Any, seconds: float, memory: dict[str, Any]) -> list[int]:
        """The tokens of the language and the task."""
        network = self._model.network
        if not getattr(network.generation_config, "is_multilingual", len(chances) > 51864):
            if self._language not in (None, "en") or self._task != "transcribe":
                raise RepassError("only transcribes English. Use a multilingual one.", self._name)
            return []
        languages = self._languages
        if self._language is None:
            known = list(languages.values())
            memory["language"] = memory.get("language", 0) + seconds * chances[known]
            votes = chances[known] if seconds >= _OWN_LANGUAGE else memory["language"]
            language = known[int(votes.argmax())]
        elif (language := languages.get(self._language, -1)) < 0:
            cause = f"has no language '{self._language}'. {suggest(self._language, languages)}"
            raise RepassError(cause, self._name)
        return [language, self._id(self._task)]

    def _prompt_ids(self, terms: Sequence[str]) -> list[int]:
        """Given before every piece, as if it had just been said. The user's own prompt comes last,
        where it sets the style."""

        def ids(count: int) -> list[int]:
            text = f"{', '.join(terms[:count])}{'.' * bool(count)} {self._prompt}".strip()
            # The space keeps a prompt from spelling one of the model's control tokens.
            text = text and " " + text.replace("<|", "< |")
            return list(self._model.tokenizer(text, add_special_tokens=False).input_ids)

        room = self._model.network.config.max_target_positions - _MOST_TOKENS - 5
        if (size := len(ids(0))) > room:
            raise RepassError(f"the prompt has {size} tokens, but only {room} fit. Shorten it.")
        count = bisect_right(range(1, min(len(terms), room) + 1), room, key=lambda n: len(ids(n)))
        if count < len(terms):
            message = (
                "Whisper's prompt holds the first %d of the %d terms. For all of them, run %s."
            )
            log.warning(message, count, len(terms), "`repass correct --terms` on the output")
        return [self._id("startofprev"), *ids(count)] if count or size else []

    def _id(self, name: str) -> int:
        return int(self._model.tokenizer.convert_tokens_to_ids(f"<|{name}|>"))

    def _bytes(self, token: int) -> bytes:
        return bytes(
            map(self._byte_of.__getitem__, self._model.tokenizer.convert_ids_to_tokens(token))
        )

    @cached_property
    def _byte_of(self) -> dict[str, int]:
        """The vocabulary writes each byte as a printable character."""
        from transformers.convert_slow_tokenizer import bytes_to_unicode

        return {character: byte for byte, character in bytes_to_unicode().items()}

    @cached_property
    def _languages(self) -> dict[str, int]:
        """From the tokenizer, as the generation settings of fine-tuned models often lack them."""
        from transformers.models.whisper.tokenization_whisper import LANGUAGES

        added = self._model.tokenizer.get_added_vocab()
        return {code: added[f"<|{code}|>"] for code in LANGUAGES if f"<|{code}|>" in added}
