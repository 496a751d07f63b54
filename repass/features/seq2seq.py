"""A translation's log probability under a pretrained encoder and decoder, in either direction."""

from typing import Literal

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.sides import SOURCE, side_form
from repass.errors import RepassError
from repass.features.base import Needs
from repass.features.pretrained import hypotheses, require_transformers
from repass.models.hardware import Precision
from repass.models.pretrained.hub import at_revision
from repass.models.pretrained.natural import natural


class Seq2Seq:
    """The log probability of a translation under a pretrained encoder and decoder.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        revision: A branch, tag or commit; by default the latest.
        direction: `channel` scores the source, given the hypothesis.
        prefix: Text before the input, such as `>>fra<<`.
        source_code: The model's code for the list's source language.
        target_code: The model's code for the hypotheses' language.
        raw: Do not detokenise or capitalise the text.
        language: For detokenising; by default the list's, or English.
        source_language: For detokenising the source; by default from `source_code`.
        window: The most tokens read at once; by default the model's.
        batch_tokens: Tokens in a batch; by default 1024, or 8192 on a GPU.
        precision: Of the matrix products; by default the hardware's fastest.
    """

    precision_by_hardware = True

    def __init__(
        self,
        model: str,
        *,
        revision: str | None = None,
        direction: Literal["direct", "channel"] = "direct",
        prefix: str = "",
        source_code: str | None = None,
        target_code: str | None = None,
        raw: bool = False,
        language: str | None = None,
        source_language: str | None = None,
        window: int | None = None,
        batch_tokens: int | None = None,
        precision: Precision = "float32",
    ) -> None:
        self.needs = Needs(source=True)
        self._channel, self._prefix, self._raw = direction == "channel", prefix.strip(), raw
        # The codes of NLLB, mBART and M2M100 start with the language: eng_Latn, en_XX, en.
        self._language = language or (target_code and target_code.partition("_")[0])
        self._source_language = source_language or (source_code and source_code.partition("_")[0])
        require_transformers("seq2seq")
        from repass.models.pretrained.seq2seq import Seq2SeqModel

        codes = (target_code, source_code) if self._channel else (source_code, target_code)
        self.model = Seq2SeqModel(at_revision(model, revision), codes, window, batch_tokens)
        self.model.head.speed_up(precision)

    def score(self, nbest: NBest) -> dict[str, Floats]:
        if nbest.source is None:
            raise RepassError("the feature 'seq2seq' needs the source text.")
        source = nbest.source
        if not self._raw:
            source = natural(source, side_form(nbest, SOURCE), self._source_language)
        inputs = [source[segment] for segment in nbest.segment_of.tolist()]
        outputs = hypotheses(nbest, self._raw, self._language)
        if self._channel:
            inputs, outputs = outputs, inputs
        if self._prefix:
            inputs = [f"{self._prefix} {text}".rstrip() for text in inputs]
        return {"seq2seq": self.model.score(inputs, outputs)}
