"""A Hugging Face sequence-to-sequence model: Marian, NLLB, M2M100, mBART, T5 and their kin."""

import zlib
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from repass.data.nbest import NBest
from repass.decoders.pretrained import Hypothesis, PretrainedDecoder, as_nbest, require_extra
from repass.errors import RepassError, segment_name
from repass.plugins.options import require

if TYPE_CHECKING:
    from repass.decoders.generation import Translator


class Translate(PretrainedDecoder):
    """Translates with a Hugging Face model, such as Marian, NLLB or T5.

    Args:
        sample: Draw `nbest` samples instead of searching.
        temperature: The sampling temperature.
        top_p: Sample from this much of the probability.
        seed: The random seed.
        prefix: Text before the input, such as `>>fra<<`.
        source_code: The model's code for the list's source language.
        target_code: The model's code for the hypotheses' language.
    """

    def __init__(
        self,
        model: str,
        *,
        revision: str | None = None,
        nbest: int = 10,
        beam: int | None = None,
        sample: bool = False,
        temperature: float = 1.0,
        top_p: float = 1.0,
        seed: int = 1,
        prefix: str = "",
        source_code: str | None = None,
        target_code: str | None = None,
    ) -> None:
        super().__init__(model, revision, nbest, nbest if beam is None else beam)
        require(
            temperature > 0 and 0 < top_p <= 1, "temperature must be above 0, and top_p in (0, 1]."
        )
        require(sample or temperature == top_p == 1, "temperature and top_p need `sample`.")
        require(not sample or beam is None, "sampling has no beam. Set nbest alone.")
        require_extra("transformers", "translate")
        self._sampling = {"temperature": temperature, "top_p": top_p} if sample else None
        self._seed, self._prefix, self._codes = seed, prefix, (source_code, target_code)

    def decode(self, inputs: Mapping[str, str], weights: Mapping[str, float]) -> NBest:
        model = self._model
        texts = [f"{self._prefix.strip()} {text}".strip() for text in inputs.values()]
        for key, too_long in zip(inputs, model.too_long(texts), strict=True):
            if too_long:
                limit = f"the {model.model.window} tokens it reads"
                cause = f"{segment_name(key)} is longer than {limit}."
                raise RepassError(f"{cause} Cut it into sentences, as `split` does.", self._name)
        if self._sampling:  # a segment's samples do not depend on its neighbours
            seeds = [zlib.crc32(f"{self._seed} {text}".encode()) for text in texts]
            found = [
                model.sample(text, self._nbest, seed, **self._sampling)
                for text, seed in zip(texts, seeds, strict=True)
            ]
        else:
            found = model.search(texts, self._beam)
        given = [text for text, own in zip(texts, found, strict=True) for _ in own]
        outputs = [output for own in found for output in own]
        rows = map(Hypothesis, outputs, model.score(given, outputs), model.lengths(outputs))
        lists = [self._best([next(rows) for _ in own]) for own in found]
        nbest = as_nbest(lists, ("logprob", "tokens"))
        if not self._sampling:
            return nbest
        pairs = zip(map(Counter, found), lists, strict=True)
        return nbest.with_features({"draws": [drawn[h.text] for drawn, own in pairs for h in own]})

    @cached_property
    def _model(self) -> "Translator":
        from repass.decoders.generation import Translator

        return Translator(self._name, self._codes, None, None)
