"""The library's beam search and sampling, from an encoder's states."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch
from transformers import GenerationMixin
from transformers.modeling_outputs import BaseModelOutput

from repass.models.neural.device import seeded
from repass.models.pretrained.batches import by_length, pad
from repass.models.pretrained.encoding import Tokens, encode
from repass.models.pretrained.hub import quiet
from repass.models.pretrained.loading import Pretrained
from repass.models.pretrained.seq2seq import Seq2SeqModel


def generate(
    model: Pretrained,
    states: torch.Tensor,
    mask: torch.Tensor | None,
    start: Sequence[int],
    limit: int,
    count: int,
    **sampling: float,
) -> list[list[list[int]]]:
    """For each input, `count` outputs of at most `limit` tokens after `start`, with their ends."""
    settings: dict[str, Any] = {"num_beams": count, "length_penalty": 1.0, "early_stopping": False}
    if sampling:
        settings = {"num_beams": 1, "top_k": 0, **sampling}
    # Whisper's own `generate` runs the whole search `count` times, and gives the same best.
    with warnings.catch_warnings(action="ignore"):
        rows = GenerationMixin.generate(
            model.network,
            encoder_outputs=BaseModelOutput(last_hidden_state=states),
            decoder_input_ids=model.tensor([start] * len(states)),
            max_new_tokens=min(limit, model.window - len(start)),
            num_return_sequences=count,
            do_sample=bool(sampling),
            return_dict_in_generate=False,
            **({} if mask is None else {"attention_mask": mask}),
            **settings,
        )[:, len(start) :].tolist()
    ends = model.network.generation_config.eos_token_id
    ends = set(ends) if isinstance(ends, list) else {ends}
    rows = [row[: next((at + 1 for at, t in enumerate(row) if t in ends), None)] for row in rows]
    return [rows[first : first + count] for first in range(0, len(rows), count)]


class Translator(Seq2SeqModel):
    """It starts from the tokens that scoring starts from, so the two agree."""

    def too_long(self, texts: Sequence[str]) -> list[bool]:
        room = self.model.window - len(self._input_start) - len(self._input_end)
        return [len(tokens) > room for tokens in encode(self.model, texts)]

    def lengths(self, outputs: Sequence[str]) -> list[int]:
        """How many tokens `score` counts in each."""
        return [len(each) + len(self._end) for each in encode(self.model, outputs, target=True)]

    def search(self, texts: Sequence[str], beam: int) -> list[list[str]]:
        inputs = self._encode_inputs(texts)
        found: dict[int, list[str]] = {}
        for batch in by_length([beam * len(each) for each in inputs], 2 * self.model.batch_tokens):
            found.update(zip(batch, self._outputs([inputs[at] for at in batch], beam), strict=True))
        return [found[at] for at in range(len(texts))]

    def sample(self, text: str, count: int, seed: int, **sampling: float) -> list[str]:
        with seeded(seed):
            return self._outputs(self._encode_inputs([text]), count, **sampling)[0]

    def _outputs(self, inputs: Sequence[Tokens], count: int, **sampling: float) -> list[list[str]]:
        model = self.model
        mask = model.tensor(pad([[1] * len(tokens) for tokens in inputs]))
        limit = 3 * mask.shape[1] + 20
        with quiet(), torch.inference_mode():
            states = torch.nn.utils.rnn.pad_sequence(self._read(inputs), batch_first=True)
            lists = generate(model, states, mask, self._start, limit, count, **sampling)
            decoded = [model.tokenizer.batch_decode(r, skip_special_tokens=True) for r in lists]
        return [[" ".join(text.split()) for text in texts] for texts in decoded]
