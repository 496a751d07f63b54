"""MetricX-23 and MetricX-24 (Juraska et al. 2023, 2024): mT5, read at one logit of one step."""

import json
from typing import Any

import torch
from torch import Tensor

from repass.errors import RepassError
from repass.learned.scorer import Input, JointScorer
from repass.models.pretrained.encoding import Tokens, encode
from repass.models.pretrained.hub import explained, resolve
from repass.models.pretrained.loading import load

_OUTPUT = 250089  # the token <extra_id_10>
_TOKENIZER = "google/mt5-xl"  # for every size; the models' own repositories have none
_WORST = 25


class MetricXScorer(JointScorer):
    def __init__(self, name: str, version: str, window: int | None, batch_tokens: int | None):
        folder = resolve(name)
        with explained(name, "its config.json cannot be used"):
            config = json.loads((folder / "config.json").read_bytes())
        if config.get("model_type") != "mt5" or config.get("vocab_size", 0) <= _OUTPUT:
            raise RepassError("is not MetricX-23 or MetricX-24, which are mT5 models.", name)
        own = any((folder / file).exists() for file in ("tokenizer.json", "spiece.model"))
        words = folder if own else resolve(_TOKENIZER, weights=False)
        window = window or (1536 if version == "24" else 1024)
        super().__init__(load(name, "seq2seq", window, batch_tokens, tokenizer_in=words))
        if version != "24":
            self.reference = "always" if version == "23" else "never"
        self.always_source, self._source_first = version != "23", version == "24"
        self._labels = encode(self.model, ["source:", "candidate:", "reference:"])
        # Read from the file, since transformers 5 says of every mT5 that it is tied.
        scale = config["d_model"] ** -0.5 if config.get("tie_word_embeddings") else 1.0
        self._output = self.model.network.lm_head.weight[_OUTPUT] * scale

    def _inputs(self, source: Tokens | None, text: Tokens, reference: Tokens | None) -> list[Input]:
        """Each text follows its label, and there is no end token."""
        texts = (source, text, reference)
        order = (0, 1, 2) if self._source_first else (1, 0, 2)
        given = [(self._labels[at], own) for at in order if (own := texts[at]) is not None]
        labels, parts = zip(*given, strict=True)
        return [Input((*labels, ()), parts)]

    def _forward(self, inputs: dict[str, Any]) -> Tensor:
        network, mask = self.model.network, inputs["attention_mask"]
        states: Tensor = network.decoder(
            input_ids=torch.zeros_like(mask[:, :1]),
            encoder_hidden_states=network.encoder(**inputs).last_hidden_state,
            encoder_attention_mask=mask,
            use_cache=False,
        ).last_hidden_state
        return torch.clamp(states[:, 0] @ self._output, 0, _WORST)
