"""An encoder and decoder that is fine-tuned to rewrite texts, and kept whole in a model file."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig

from repass.errors import RepassError
from repass.messages import withheld
from repass.models.modelfile import Arrays
from repass.models.neural.device import seeded
from repass.models.pretrained.batches import by_length, pad
from repass.models.pretrained.encoding import Tokens, encode
from repass.models.pretrained.hub import quiet
from repass.models.pretrained.seq2seq import Seq2SeqModel
from repass.progress import progress

_FILE = re.compile(r"file\.([\w-]+\.(?:safetensors|safetensors\.index\.json|json|model|spm|txt))")
_BATCH = 16  # pairs
_WARM_UP = 0.05  # of the steps


class Rewriter(Seq2SeqModel):
    def __init__(self, name: str) -> None:
        super().__init__(name, (None, None), None, None)
        self.spells = lru_cache(1 << 16)(self._spells)

    @classmethod
    def restore(cls, arrays: Arrays) -> "Rewriter":
        """Within `opening`. The files are loaded as a hub's are, so none of them can run code."""
        with TemporaryDirectory() as folder, withheld():
            for key, array in arrays.items():
                if found := _FILE.fullmatch(key):
                    array.tofile(Path(folder, found[1]))
            try:
                return cls(folder)
            except RepassError as error:
                raise ValueError from error

    def to_arrays(self) -> dict[str, Any]:
        """Its files, with weights of 16 bits. It is of no more use afterwards."""
        with TemporaryDirectory() as folder, quiet():
            self.model.network.to(torch.bfloat16).save_pretrained(folder)
            self.model.tokenizer.save_pretrained(folder)
            files = {f"file.{path.name}": path for path in Path(folder).iterdir()}
            return {
                k: np.fromfile(path, np.uint8) for k, path in files.items() if _FILE.fullmatch(k)
            }

    def _spells(self, word: str) -> bool:
        with self.model.scoring():
            [tokens] = encode(self.model, [word], target=True)
            return self.model.tokenizer.unk_token_id not in tokens and self._text(tokens) == word

    def _text(self, tokens: Sequence[int]) -> str:
        return str(self.model.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)).strip()

    def train(self, epochs: Sequence[Sequence[tuple[str, str]]], rate: float, seed: int) -> None:
        """On each epoch's inputs and outputs. Frozen embeddings and no dropout save much time."""
        network, rng = self.model.network, np.random.default_rng(seed)
        batches = [batch for pairs in epochs for batch in self._batches(pairs, rng)]
        network.requires_grad_(True)
        for embeddings in (network.get_input_embeddings(), network.get_output_embeddings()):
            embeddings.requires_grad_(False)
        weights = [each for each in network.parameters() if each.requires_grad]
        optimizer = torch.optim.AdamW(weights, rate, (0.9, 0.98), weight_decay=0, fused=True)
        device = network.device.type
        half = (
            torch.cuda.is_bf16_supported(False)
            if device == "cuda"
            else torch.cpu._is_avx512_bf16_supported()
        )
        with seeded(seed), quiet(), progress("Fine-tuning", len(batches)) as bar:
            for step, (inputs, outputs) in enumerate(batches):
                share = min((step + 1) / _WARM_UP, (len(batches) - step) / (1 - _WARM_UP))
                optimizer.param_groups[0]["lr"] = rate * min(share / len(batches), 1)
                wanted = pad([each[1:] for each in outputs], -100)
                with torch.autocast(device, torch.bfloat16, enabled=half):
                    loss = network(
                        **self._given(inputs),
                        decoder_input_ids=self.model.tensor(pad([each[:-1] for each in outputs])),
                        labels=self.model.tensor(wanted),
                        use_cache=False,
                    ).loss
                if not math.isfinite(loss.item()):
                    raise RepassError("the fine-tuning diverged. Lower learning_rate.")
                loss.backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimizer.step()
                optimizer.zero_grad()
                bar.advance()
        network.requires_grad_(False)

    def _batches(
        self, pairs: Sequence[tuple[str, str]], rng: np.random.Generator
    ) -> list[tuple[list[Tokens], list[Tokens]]]:
        """Each has pairs of about one length, so little is padding."""
        with self.model.scoring():
            inputs = self._encode_inputs([given for given, _ in pairs])
            outputs = encode(self.model, [wanted for _, wanted in pairs], target=True)
        outputs = [(self._start + each + self._end)[: self.model.window] for each in outputs]
        sizes = np.array([len(a) + 2 * len(b) for a, b in zip(inputs, outputs, strict=True)])
        order = np.argsort(sizes + 6 * rng.random(len(sizes))).tolist()
        groups = [order[at : at + _BATCH] for at in rng.permutation(range(0, len(order), _BATCH))]
        return [([inputs[at] for at in own], [outputs[at] for at in own]) for own in groups]

    def _given(self, inputs: Sequence[Tokens]) -> dict[str, torch.Tensor]:
        mask = pad([[1] * len(each) for each in inputs])
        return {
            "input_ids": self.model.tensor(pad(inputs)),
            "attention_mask": self.model.tensor(mask),
        }

    def rewrite(self, texts: Sequence[str]) -> list[str | None]:
        """Greedily. None where the input does not fit, or the output has no end or is not text."""
        model, found = self.model, list[str | None]([None] * len(texts))
        special, end = set(model.tokenizer.all_special_ids), self._end[-1]
        with model.scoring(), progress("Rewriting", len(texts)) as bar:
            # A checkpoint's own settings, such as a summariser's, would otherwise apply.
            model.network.generation_config = GenerationConfig(eos_token_id=end, pad_token_id=end)
            inputs = self._encode_inputs(texts)
            for batch in by_length(list(map(len, inputs)), model.batch_tokens):
                outputs = model.network.generate(
                    **self._given([inputs[at] for at in batch]),
                    decoder_input_ids=model.tensor([self._start] * len(batch)),
                    decoder_start_token_id=self._start[0],
                    max_length=min(2 * len(inputs[batch[0]]) + 10, model.window),
                )
                for at, row in zip(batch, outputs[:, len(self._start) :].tolist(), strict=True):
                    whole = end in row and len(inputs[at]) < model.window
                    if whole and special.isdisjoint(tokens := row[: row.index(end)]):
                        found[at] = self._text(tokens)
                bar.advance(len(batch))
        return found
