"""Any Hugging Face classifier of two texts: a cross-encoder, or a model of entailment."""

from dataclasses import replace
from typing import Any

from torch import Tensor

from repass.errors import RepassError, some
from repass.learned.scorer import Input, JointScorer, pair_marks
from repass.models.pretrained.encoding import Tokens
from repass.models.pretrained.loading import load


class PairScorer(JointScorer):
    """The model's one output, or a label's probability in percent. The hypothesis comes second."""

    def __init__(self, name: str, label: str | None, window: int | None, batch_tokens: int | None):
        model = load(name, "classifier", window, batch_tokens)
        config = model.network.config
        super().__init__(replace(model, batch_tokens=1) if config.pad_token_id is None else model)
        self._marks = pair_marks(model)
        self.token_types = any(model.tokenizer("a", "a").get("token_type_ids", ()))
        labels = {str(own).lower(): at for at, own in config.id2label.items()}
        self._label = labels.get((label or "entailment").lower())
        if self._label is None and (label or len(labels) > 1):
            cause = f"has the labels {some(config.id2label.values(), 10)}."
            raise RepassError(f"{cause} Name the one for a good hypothesis in `label`.", name)

    def _inputs(self, source: Tokens | None, text: Tokens, reference: Tokens | None) -> list[Input]:
        return [Input(self._marks, (reference or source or (), text))]

    def _forward(self, inputs: dict[str, Any]) -> Tensor:
        logits: Tensor = self.model.network(**inputs).logits
        return logits[:, 0] if logits.shape[1] == 1 else 100 * logits.softmax(1)[:, self._label]
