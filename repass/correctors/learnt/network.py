"""An encoder and decoder that is fine-tuned to rewrite texts, and kept whole in a model file."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, LogitsProcessorList

from repass.data.arrays import Ints
from repass.errors import RepassError
from repass.messages import withheld
from repass.models.modelfile import Arrays, expect
from repass.models.neural.products import has_bfloat16
from repass.models.pretrained.batches import by_length, pad
from repass.models.pretrained.encoding import Tokens, encode
from repass.models.pretrained.hub import quiet
from repass.models.pretrained.seq2seq import Seq2SeqModel
from repass.progress import progress

# No code and no pickle. An adapter's config would make the library fetch the model that it names.
_FILE = re.compile(r"file\.(?!adapter)([\w-]+\.(?:safetensors|[\w.]*json|model|spm|txt))")
_BATCH = 16  # pairs
_WARM_UP = 0.05  # of the steps


class Rewriter(Seq2SeqModel):
    def __init__(self, name: str) -> None:
        super().__init__(name, (None, None), None, None)
        self.spells = lru_cache(1 << 16)(self._spells)
        self._tokens: Ints = np.zeros(0, np.int64)  # those of the training pairs

    @classmethod
    def restore(cls, arrays: Arrays) -> "Rewriter":
        """Within `opening`. The files are loaded as a hub's are, so none of them can run code."""
        with TemporaryDirectory() as folder, withheld():
            for key, array in arrays.items():
                if file := _FILE.fullmatch(key):
                    array.tofile(Path(folder, file[1]))
            try:
                found = cls(folder)
            except RepassError as error:
                raise ValueError from error
        found.model = replace(found.model, name="the fine-tuned model")  # for messages
        found._tokens = tokens = np.array(arrays["tokens"], np.int64)
        expect(tokens.ndim == 1 and 0 <= tokens.min() <= tokens.max() < len(found.model.tokenizer))
        return found

    def to_arrays(self) -> dict[str, Any]:
        """Its files, with weights of 16 bits. It is of no more use afterwards."""
        with TemporaryDirectory() as folder, quiet():
            self.model.network.to(torch.bfloat16).save_pretrained(folder)
            self.model.tokenizer.save_pretrained(folder)
            files = {f"file.{path.name}": path for path in Path(folder).iterdir()}
            return {"tokens": self._tokens} | {
                k: np.fromfile(path, np.uint8) for k, path in files.items() if _FILE.fullmatch(k)
            }

    def _spells(self, word: str) -> bool:
        with self.model.scoring():
            [tokens] = encode(self.model, [word], target=True)
            return self.model.tokenizer.unk_token_id not in tokens and self._text(tokens) == word

    def _text(self, tokens: Sequence[int]) -> str:
        return str(self.model.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)).strip()

    def train(self, epochs: Sequence[Sequence[tuple[str, str]]], rate: float, seed: int) -> None:
        """On each epoch's inputs and outputs.

        For speed, the embeddings are frozen, there is no dropout, and the softmax has only the
        tokens of these pairs.
        """
        network, rng = self.model.network, np.random.default_rng(seed)
        batches = [batch for pairs in epochs for batch in self._batches(pairs, rng)]
        self._tokens = np.unique(
            [t for batch in batches for rows in batch for r in rows for t in r]
        )
        network.requires_grad_(True)
        for embeddings in (network.get_input_embeddings(), network.get_output_embeddings()):
            embeddings.requires_grad_(False)
        weights = [each for each in network.parameters() if each.requires_grad]
        optimizer = torch.optim.AdamW(weights, rate, (0.9, 0.98), weight_decay=0, fused=True)
        device, half = network.device.type, has_bfloat16(network.device)
        with quiet(), self.head.attached(), progress("Fine-tuning", len(batches)) as bar:
            for step, (inputs, outputs) in enumerate(batches):
                share = min((step + 1) / _WARM_UP, (len(batches) - step) / (1 - _WARM_UP))
                optimizer.param_groups[0]["lr"] = rate * min(share / len(batches), 1)
                with torch.autocast(device, torch.bfloat16, enabled=half):
                    loss = self._loss(inputs, outputs)
                if not math.isfinite(loss.item()):
                    raise RepassError("the fine-tuning diverged. Lower learning_rate.")
                loss.backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimizer.step()
                optimizer.zero_grad()
                bar.advance()
        network.requires_grad_(False)

    def _loss(self, inputs: Sequence[Tokens], outputs: Sequence[Tokens]) -> torch.Tensor:
        written = self.model.tensor(pad([each[:-1] for each in outputs]))
        given = {**self._given(inputs), "decoder_input_ids": written, "use_cache": False}
        wanted = pad([each[1:] for each in outputs], -1).ravel()
        places = np.flatnonzero(wanted >= 0)
        targets = self.model.tensor(np.searchsorted(self._tokens, wanted[places]))
        logits = self.head.among(given, places, self._tokens)
        return torch.nn.functional.cross_entropy(logits.float(), targets)

    def _batches(
        self, pairs: Sequence[tuple[str, str]], rng: np.random.Generator
    ) -> list[tuple[list[Tokens], list[Tokens]]]:
        """Each has pairs of about one length, so little is padding."""
        with self.model.scoring():
            inputs = self._encode_inputs([given for given, _ in pairs])
            outputs = encode(self.model, [wanted for _, wanted in pairs], target=True)
        outputs = [(self._start + each + self._end)[: self.model.window] for each in outputs]
        sizes = np.array([[*map(len, inputs)], [*map(len, outputs)]])
        sizes = sizes + 2 * rng.random(sizes.shape)
        order = np.lexsort((sizes[0], sizes[1] // 3)).tolist()
        groups = [order[at : at + _BATCH] for at in rng.permutation(range(0, len(order), _BATCH))]
        return [([inputs[at] for at in own], [outputs[at] for at in own]) for own in groups]

    def _given(self, inputs: Sequence[Tokens]) -> dict[str, torch.Tensor]:
        mask = pad([[1] * len(each) for each in inputs])
        return {
            "input_ids": self.model.tensor(pad(inputs)),
            "attention_mask": self.model.tensor(mask),
        }

    def rewrite(self, texts: Sequence[str]) -> list[str | None]:
        """Greedily, with the tokens of the training pairs and of the text itself.

        None where the input does not fit, or the output has no end or is not text.
        """
        model, found = self.model, list[str | None]([None] * len(texts))
        special, end = set(model.tokenizer.all_special_ids), self._end[-1]
        with model.scoring(), progress("Rewriting", len(texts)) as bar:
            # A checkpoint's own settings, such as a summariser's, would otherwise apply.
            model.network.generation_config = GenerationConfig(eos_token_id=end, pad_token_id=end)
            inputs = self._encode_inputs(texts)
            for batch in by_length(list(map(len, inputs)), model.batch_tokens):
                given = self._given([inputs[at] for at in batch])
                known = model.tensor(self._tokens).expand(len(batch), -1)
                only = partial(_only, torch.cat([known, given["input_ids"]], 1))
                outputs = model.network.generate(
                    **given,
                    logits_processor=LogitsProcessorList([only]),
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


def _only(tokens: torch.Tensor, written: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
    return torch.full_like(logits, -math.inf).scatter_(1, tokens, logits.gather(1, tokens))
